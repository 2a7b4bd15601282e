#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/bulk_copy.hpp"
#include "traces/ptx/instructions/mma.hpp"
#include "traces/ptx/instructions/opcodes.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp::ptx {
namespace {

// Each warp of a group of four computes 16 rows. One node takes in its rows of A, and then one for each eight
// columns adds to its sums, which lie as in `mma.sync`.
constexpr int kRows = 16;
constexpr int kColumnsPerStep = 8;
constexpr int kDepthBytes = 32;

/// Of one operand. It is the operation's mode.
struct GroupForm {
  MmaElement element = MmaElement::kF16;
  bool transposed : 1 = false;  ///< Neighbours in memory are of one k.
  bool negated : 1 = false;
  bool half_sums : 1 = false;
  bool saturates : 1 = false;
  uint16_t first_column = 0;

  int element_bytes() const { return bits_of(element) / 8; }
  int depth() const { return kDepthBytes / element_bytes(); }
};

/// A matrix in shared memory, by the descriptor of the PTX ISA. It is made of cores of 8 rows by 16 bytes.
class SharedMatrix {
 public:
  SharedMatrix(const Op& op, const Warp& warp, int operand)
      : op_(&op), warp_(&warp), form_(std::bit_cast<GroupForm>(op.mode)) {
    const auto descriptor = read_lane<uint64_t>(warp.row(op, operand), 0);
    const auto field = [&](int shift) { return static_cast<uint32_t>((descriptor >> shift) & 0x3fff) * 16; };
    start_ = field(0);
    leading_ = field(16);
    stride_ = field(32);
    span_ = std::array{0, 128, 64, 32}[descriptor >> 62];
    pattern_start_ = static_cast<uint32_t>((descriptor >> 49) & 7) * 128;
  }

  /// Of one of the 16 pieces, of 16 bytes each, that hold eight rows from `first` on.
  uint32_t address_of(uint32_t first, int piece) const {
    const uint32_t offset = form_.transposed ? across(first, piece) : along(first + piece / 2, piece % 2);
    return swizzled(start_ + offset - pattern_start_, span_) + pattern_start_;
  }

  /// Eight rows from `first` on, as values[k * pitch + row].
  void read(uint32_t first, float* values, int pitch) const {
    const int bytes = form_.element_bytes();
    const int per_piece = 16 / bytes;
    for (int piece = 0; piece < 16; ++piece) {
      const std::byte* data = locate_range(*op_, *warp_, 0, Space::kShared, address_of(first, piece), 16, 16);
      std::array<uint32_t, 4> words;
      std::memcpy(&words, data, sizeof words);
      float* to = values + (form_.transposed ? piece * pitch : piece % 2 * per_piece * pitch + piece / 2);
      for (int index = 0; index < per_piece; ++index, to += form_.transposed ? 1 : pitch) {
        const float value = widen_element(form_.element, words[index * bytes / 4] >> (index * bytes % 4 * 8));
        *to = form_.negated ? -value : value;
      }
    }
  }

 private:
  uint32_t along(uint32_t row, uint32_t half) const {
    return row / 8 * stride_ + (span_ == 0 ? row % 8 * 16 + half * leading_ : row % 8 * span_ + half * 16);
  }
  uint32_t across(uint32_t row, uint32_t k) const {
    if (span_ == 0) return row / 8 * stride_ + k % 8 * 16 + k / 8 * leading_;
    return 2 * row % span_ + 2 * row / span_ * leading_ + k % 8 * span_ + k / 8 * stride_;
  }

  const Op* op_;
  const Warp* warp_;
  GroupForm form_;
  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t span_;
  uint32_t pattern_start_;
};

/// Tells the search for hazards of an operand in shared memory. B's form has its end as its first column.
template <bool IsB>
void watch_operand(const Op& op, Warp& warp) {
  if (warp.watch == nullptr || warp.lanes == 0) return;
  const uint32_t first = IsB ? 0 : warp.first_thread / kWarpSize % 4 * kRows;
  const uint32_t end = IsB ? std::bit_cast<GroupForm>(op.mode).first_column : first + kRows;
  const SharedMatrix matrix(op, warp, 0);
  WarpWatch::Pieces pieces(*warp.watch, op, warp.lanes, Use::kRead,
                           warp.watch->agent_of(GroupKind::kProducts));
  for (uint32_t row = first; row < end; row += 8) {
    for (int piece = 0; piece < 16; ++piece) {
      const uint32_t address = matrix.address_of(row, piece);
      if (address + uint64_t{16} <= warp.block->shared.size()) pieces.add(nullptr, address, 16, false);
    }
  }
  pieces.flush();
}

template <bool FromRegisters>
void take_a(const Op& op, Warp& warp) {
  require_whole_warp(op, warp);
  if (warp.lanes == 0) return;
  const auto form = std::bit_cast<GroupForm>(op.mode);
  std::vector<float>& a = warp.block->product_operand;
  a.resize(size_t{kRows} * kDepthBytes);
  if constexpr (FromRegisters) {
    const int per_register = 4 / form.element_bytes();
    for (int k = 0; k < form.depth(); ++k) {
      for (int row = 0; row < kRows; ++row) {
        const auto word = read_lane<uint32_t>(warp.row(op, k / (4 * per_register) * 2 + row / 8),
                                              row % 8 * 4 + k / per_register % 4);
        a[k * kRows + row] = widen_element(form.element, word >> (k % per_register * bits_of(form.element))) *
                             (form.negated ? -1.0F : 1.0F);
      }
    }
  } else {
    const SharedMatrix matrix(op, warp, 0);
    for (const int row : {0, 8}) matrix.read(warp.first_thread / kWarpSize % 4 * kRows + row, &a[row], kRows);
  }
}

/// Products of 8-bit integers are exact in a float.
uint32_t add_to_sum(const GroupForm& form, uint32_t sum, float product) {
  if (form.element < MmaElement::kS8) return std::bit_cast<uint32_t>(std::bit_cast<float>(sum) + product);
  const int64_t total = int64_t{static_cast<int32_t>(sum)} + static_cast<int64_t>(product);
  return static_cast<uint32_t>(form.saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total);
}

/// The inputs are the sums, B's descriptor, and whether the sums count.
void multiply_in_group(const Op& op, Warp& warp) {
  if (warp.lanes == 0) return;
  const auto form = std::bit_cast<GroupForm>(op.mode);
  std::array<float, size_t{kDepthBytes} * kColumnsPerStep> b;
  SharedMatrix(op, warp, 2 * op.outputs).read(form.first_column, b.data(), kColumnsPerStep);
  const float* a = warp.block->product_operand.data();
  std::array<float, size_t{kRows} * kColumnsPerStep> products{};
  for (int k = 0; k < form.depth(); ++k) {
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < kColumnsPerStep; ++column)
        products[row * kColumnsPerStep + column] += a[k * kRows + row] * b[k * kColumnsPerStep + column];
    }
  }
  const uint32_t keep = -read_lane<uint32_t>(warp.row(op, 2 * op.outputs + 1), 0);
  for (int index = 0; index < op.outputs; ++index) {
    const float* pairs = &products[(form.half_sums ? index : index / 2) * size_t{2} * kWarpSize];
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t sum = read_lane<uint32_t>(warp.row(op, op.outputs + index), lane) & keep;
      write_lane<uint32_t>(warp.row(op, index), lane,
                           form.half_sums ? F16::narrow(pairs[2 * lane] + F16::widen(sum)) |
                                                F16::narrow(pairs[2 * lane + 1] + F16::widen(sum >> 16)) << 16
                                          : add_to_sum(form, sum, pairs[2 * lane + index % 2]));
    }
  }
}

/// The mode is the warp's share of the bytes that come from shared memory.
void record_product(const Op& op, Warp& warp) {
  warp.stream.add_semaphore(
      {warp.lanes == 0 ? 0 : warp.block->cluster->signal(warp.cooperation.products.open).counter, op.mode});
}

uint32_t take_columns(Decoder& d, int depth) {
  constexpr uint32_t kMaxColumns = 256;
  for (uint32_t columns = kColumnsPerStep; columns <= kMaxColumns; columns += kColumnsPerStep) {
    if (d.has(fmt::format("m64n{}k{}", columns, depth))) return columns;
  }
  d.unsupported();
}

void decode_group_product(Decoder& d) {
  const bool half_sums = d.choose_one({"f16", "f32", "s32"}) == 0;
  GroupForm a{take_element(d)};
  GroupForm b{.element = take_element(d), .half_sums = half_sums, .saturates = d.has("satfinite")};
  if (a.element > MmaElement::kU8 || bits_of(a.element) != bits_of(b.element)) d.unsupported();
  const uint32_t columns = take_columns(d, a.depth());
  const bool from_registers = d.parts(1).size() == 4;
  const size_t per_node = half_sums ? 2 : 4;
  if (d.parts(0).size() != columns / kColumnsPerStep * per_node) d.unsupported();
  if (d.operand_count() > 4) {
    a.negated = d.immediate(4) != 1;
    b.negated = d.immediate(5) != 1;
  }
  if (d.operand_count() > 6 && a.element_bytes() == 2) {
    a.transposed = !from_registers && d.immediate(6) != 0;
    b.transposed = d.immediate(d.operand_count() - 1) != 0;
  }

  Node first{.handler = from_registers ? take_a<true> : take_a<false>,
             .mode = std::bit_cast<uint32_t>(a),
             .effect = Effect::kPinned};
  for (const Operand& part : d.parts(1))
    first.inputs.push_back(d.input(part, from_registers ? Type::kB32 : Type::kB64));
  const Reg descriptor = d.input(2, Type::kB64);
  const Reg keeps_sums = d.input(3, Type::kPred);
  b.first_column = static_cast<uint16_t>(columns);
  if (!from_registers)
    d.emit({.handler = watch_operand<false>,
            .inputs = first.inputs,
            .mode = first.mode,
            .effect = Effect::kOrdered});
  d.emit({.handler = watch_operand<true>,
          .inputs = {descriptor},
          .mode = std::bit_cast<uint32_t>(b),
          .effect = Effect::kOrdered});
  d.emit(std::move(first));
  for (uint32_t column = 0; column < columns; column += kColumnsPerStep) {
    b.first_column = static_cast<uint16_t>(column);
    Node node{.handler = Vectorised<&multiply_in_group>::select(),
              .mode = std::bit_cast<uint32_t>(b),
              .effect = Effect::kPinned,
              .reads_untraced = true,
              .makes_sums = true};
    for (const Operand& sum : d.parts(0).subspan(column / kColumnsPerStep * per_node, per_node)) {
      node.outputs.push_back(d.output(sum, Type::kB32));
      node.inputs.push_back(d.input(sum, Type::kB32));
    }
    node.inputs.insert(node.inputs.end(), {descriptor, keeps_sums});
    d.emit(std::move(node));
  }
  d.emit({.handler = record_product,
          .cost = cost_of(OpClass::kGroupTensor),
          .mode = (columns / 4 + (from_registers ? 0 : kRows)) * kDepthBytes,
          .effect = Effect::kOrdered,
          .memory = {Space::kShared},
          .parameter = kRows * columns * kDepthBytes / 2,
          .operations = static_cast<uint16_t>(columns * a.depth())});
}

void decode_group_instruction(Decoder& d) {
  if (d.mentions("sp")) d.unsupported("sparse products run through mma.sp only");
  d.has("sync");
  d.has("aligned");
  enum Action : uint8_t { kProduct, kProductFence, kCommit, kWait };
  const uint32_t action = d.choose_one({"mma_async", "fence", "commit_group", "wait_group"});
  if (action == kProduct) return decode_group_product(d);
  if (action == kWait) {
    // Programs rely on a product's being over for the whole group, and then overwrite its operands.
    d.emit({.handler =
                [](const Op& op, Warp& warp) {
                  warp.barrier = {kProductBarrier};
                  warp.cooperation.products_left_pending = op.mode;
                },
            .mode = static_cast<uint32_t>(d.immediate(0)),
            .effect = Effect::kOrdered});
    d.end_block({.exit = Block::Exit::kBarrier}, {}, {});
  }
  if (action != kProductFence)
    return emit_group_control<&Cooperation::products, GroupKind::kProducts>(d, action == kCommit);
  d.emit({.cost = cost_of(OpClass::kIntegerAdd), .effect = Effect::kOrdered});
}

}  // namespace

std::vector<Opcode> wgmma_opcodes() { return {{"wgmma", decode_group_instruction}}; }

}  // namespace memwarp::ptx
