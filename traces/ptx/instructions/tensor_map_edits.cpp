#include <fmt/format.h>
#include <array>
#include <cstring>

#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/write_journal.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/memory_barrier.hpp"
#include "traces/ptx/instructions/opcodes.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp::ptx {
namespace {

/// The first four name an axis.
enum class MapField : uint8_t {
  kBox,
  kSize,
  kStride,
  kElementStride,
  kAddress,
  kRank,
  kElementType,
  kInterleave,
  kSwizzle,
  kFill
};

/// The operation's mode.
struct MapEdit {
  MapField field = MapField::kBox;
  Space space = Space::kGeneric;
  uint16_t axis = 0;
};

/// Returns whether the value can be simulated.
bool set_field(TensorMap& map, MapEdit edit, uint64_t value) {
  // PTX numbers the types otherwise than the driver does.
  constexpr std::array<uint8_t, 13> kBytesOfType{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  switch (edit.field) {
    case MapField::kBox:
      map.box[edit.axis] = static_cast<uint16_t>(std::min<uint64_t>(value, UINT16_MAX));
      return true;
    case MapField::kSize:
      map.sizes[edit.axis] = value;
      return true;
    case MapField::kStride:
      if (edit.axis < map.stride_bytes.size()) map.stride_bytes[edit.axis] = value;
      return true;
    case MapField::kElementStride:
      return value == 1;
    case MapField::kAddress:
      map.address = value;
      return true;
    case MapField::kRank:
      map.rank = static_cast<uint8_t>(value + 1);
      return value < TensorMap::kMaxRank;
    case MapField::kElementType:
      map.element_bytes = kBytesOfType[value % kBytesOfType.size()];
      return value < kBytesOfType.size();
    case MapField::kSwizzle:
      map.swizzle_bytes = TensorMap::swizzle_bytes_of(value % 4);
      return value < 4;
    case MapField::kFill:
      map.fills_with_nan = static_cast<uint8_t>(value);
      return true;
    default:
      return value == 0;
  }
}

std::byte* map_at(const Op& op, Warp& warp, int lane, size_t operand, Space space) {
  // The journal holds only what is traced.
  if (warp.block->journal != nullptr) throw WriteJournal::Conflict{};
  return locate_range(op, warp, lane, space, read_lane<uint64_t>(warp.row(op, operand), lane),
                      TensorMap::kEncodedBytes, TensorMap::kAlignment);
}

void replace_field(const Op& op, Warp& warp) {
  const auto edit = std::bit_cast<MapEdit>(op.mode);
  for_each_bit(warp.lanes, [&](int lane) {
    std::byte* bytes = map_at(op, warp, lane, 0, edit.space);
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), bytes, sizeof map);
    // A kernel may build a map up from zeros.
    map.magic = TensorMap::kMagic;
    const auto value = read_lane<uint64_t>(warp.row(op, 1), lane);
    if (!set_field(map, edit, value))
      raise_fault(warp, lane, op.source,
                  fmt::format("tensormap.replace: {} is out of range, or asks for interleaving or an element "
                              "stride, which are not supported",
                              value));
    std::memcpy(bytes, &map, sizeof map);
  });
}

void publish_map(const Op& op, Warp& warp) {
  if (warp.lanes == 0) return;
  const int lane = std::countr_zero(warp.lanes);
  std::memcpy(map_at(op, warp, lane, 0, Space::kGlobal), map_at(op, warp, lane, 1, Space::kShared),
              TensorMap::kEncodedBytes);
}

Reg widened(Decoder& d, Reg value) {
  return d.info(value).is_wide() ? value : resize(d, value, Type::kU32, Type::kU64);
}

Reg map_address(Decoder& d, size_t operand, Space space) {
  return widened(
      d, space == Space::kShared ? shared_address(d, operand) : whole_address(d, d.address(operand, space)));
}

void decode_tensor_map(Decoder& d) {
  Node node{.cost = cost_of(OpClass::kInteger), .effect = Effect::kOrdered, .writes_untraced = true};
  if (d.has("cp_fenceproxy")) {
    while (d.choose({"global", "shared::cta", "tensormap::generic", "release", "cta", "cluster", "gpu", "sys",
                     "sync", "aligned"})) {
    }
    node.handler = publish_map;
    node.inputs = {map_address(d, 0, Space::kGlobal), map_address(d, 1, Space::kShared)};
  } else {
    if (!d.has("replace") || !d.has("tile") || !d.has("b1024")) d.unsupported();
    MapEdit edit{static_cast<MapField>(d.choose_one({"box_dim", "global_dim", "global_stride",
                                                     "element_stride", "global_address", "rank", "elemtype",
                                                     "interleave_layout", "swizzle_mode", "fill_mode"})),
                 take_space(d)};
    const bool has_axis = edit.field < MapField::kAddress;
    if (has_axis && d.immediate(1) >= TensorMap::kMaxRank) d.unsupported("a tensor has five axes at most");
    edit.axis = static_cast<uint16_t>(has_axis ? d.immediate(1) : 0);
    node.handler = replace_field;
    node.mode = std::bit_cast<uint32_t>(edit);
    node.inputs = {map_address(d, 0, edit.space), widened(d, d.input(has_axis ? 2 : 1, d.type()))};
  }
  d.emit(std::move(node));
}

}  // namespace

std::vector<Opcode> tensor_map_opcodes() { return {{"tensormap", decode_tensor_map}}; }

}  // namespace memwarp::ptx
