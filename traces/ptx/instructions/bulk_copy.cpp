#include "traces/ptx/instructions/bulk_copy.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/memory_barrier.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp::ptx {
namespace {

/// A copy's inputs. A plain one has its size where a tensor's has its first coordinate.
enum Input : uint8_t { kShared, kSource, kBarrierInput, kMulticast, kSize };

/// The operation's mode.
struct BulkForm {
  bool stores = false;          ///< From shared to global memory.
  bool within_cluster = false;  ///< From shared to shared memory.
  uint16_t rank = 0;            ///< Zero if it is no tensor.
};

/// One lane's copy, in pieces of 16 bytes.
class Copy {
 public:
  Copy(const Op& op, Warp& warp, int lane)
      : op_(&op), warp_(&warp), lane_(lane), form_(std::bit_cast<BulkForm>(op.mode)) {
    const uint32_t blocks = input(kMulticast);
    if (blocks == 0) targets_.push_back(input(kShared) >> kRankShift << kRankShift);
    for_each_bit(blocks, [&](int rank) { targets_.push_back((rank + 1) << kRankShift); });
  }

  void run() {
    if (warp_->watch != nullptr) start_watching();
    form_.rank == 0 ? copy_range() : copy_box();
    flush();
    for (WarpWatch::Pieces& pieces : watched_) pieces.flush();
    if (form_.stores)
      return warp_->stream.add_semaphore(warp_->block->cluster->signal(warp_->cooperation.bulk_stores.open),
                                         true);
    for (const uint32_t target : targets_)
      complete_bytes(*op_, *warp_, lane_, barrier_of(target), moved_bytes_);
  }

 private:
  uint32_t input(int index) const { return read_lane<uint32_t>(warp_->row(*op_, index), lane_); }
  uint32_t offset_of(int index) const { return input(index) & low_bits(kRankShift); }
  uint64_t source() const { return read_lane<uint64_t>(warp_->row(*op_, kSource), lane_); }
  std::byte* locate(Space space, uint64_t address, uint64_t bytes,
                    uint8_t alignment = kBulkPieceBytes) const {
    return locate_range(*op_, *warp_, lane_, space, address, bytes, alignment);
  }
  [[noreturn]] void fail(std::string_view cause) const { raise_fault(*warp_, lane_, op_->source, cause); }
  [[noreturn]] void fail_misaligned(const std::string& rule) const {
    raise_fault(*warp_, lane_, op_->source, "misaligned: " + rule, KernelFault::Kind::kMisaligned);
  }

  uint32_t barrier_of(uint32_t target) const {
    return with_rank(*warp_,
                     input(kMulticast) == 0 ? input(kBarrierInput) : target | offset_of(kBarrierInput));
  }

  void start_watching() {
    WarpWatch& watch = *warp_->watch;
    const auto add = [&](Use use, uint32_t agent) {
      watched_.emplace_back(watch, *op_, 1U << lane_, use, agent);
    };
    for (const uint32_t target : targets_)
      form_.stores ? add(Use::kRead, watch.agent_of(GroupKind::kBulkStores))
                   : add(Use::kWrite, watch.agent_of(barrier_of(target)));
    add(form_.stores ? Use::kWrite : Use::kRead,
        form_.within_cluster ? watch.agent_of(barrier_of(targets_.front())) : 0);
  }

  void watch_piece(uint32_t offset, uint64_t far, const std::byte* data, uint64_t valid) {
    bool changes = warp_->block->addresses_only;
    for (size_t index = 0; index < targets_.size(); ++index) {
      const std::byte* near = locate(Space::kShared, targets_[index] | offset, kBulkPieceBytes);
      changes = changes || (valid != 0 && std::memcmp(near, data, valid) != 0);
      if (valid == kBulkPieceBytes || !form_.stores)
        watched_[index].add(nullptr, targets_[index] | offset, kBulkPieceBytes, changes);
    }
    if (valid != 0)
      watched_.back().add(form_.within_cluster ? nullptr : warp_->block->recent_buffer, far,
                          static_cast<uint32_t>(valid), changes);
  }

  void flush() {
    if (pieces_ != 0)
      warp_->stream.add_access(Space::kGlobal, static_cast<LaneMask>(low_bits(std::exchange(pieces_, 0))),
                               addresses_, true);
  }

  /// Only the first `valid` bytes exist at the far end. In a load, the others are `filler`.
  void move_piece(uint32_t offset, uint64_t far, uint64_t valid, int filler = 0) {
    moved_bytes_ += kBulkPieceBytes;
    std::byte* data =
        valid == 0 ? nullptr : locate(form_.within_cluster ? Space::kShared : Space::kGlobal, far, valid);
    if (valid != 0 && !form_.within_cluster) addresses_[pieces_++] = far;
    if (pieces_ == kWarpSize) flush();
    if (!watched_.empty()) watch_piece(offset, far, data, valid);
    if (warp_->block->addresses_only) return;
    for (const uint32_t target : targets_) {
      std::byte* near = locate(Space::kShared, target | offset, kBulkPieceBytes);
      if (valid != 0) std::memmove(form_.stores ? data : near, form_.stores ? near : data, valid);
      if (!form_.stores) std::memset(near + valid, filler, kBulkPieceBytes - valid);
    }
  }

  void copy_range() {
    if (input(kSize) % kBulkPieceBytes != 0) fail_misaligned("a bulk copy's size must be a multiple of 16");
    for (uint32_t done = 0; done < input(kSize); done += kBulkPieceBytes)
      move_piece(offset_of(kShared) + done, source() + done, kBulkPieceBytes);
  }

  void copy_box() {
    constexpr uint32_t kBoxAlignment = 128;
    TensorMap map;
    std::memcpy(static_cast<void*>(&map),
                locate(Space::kGeneric, source(), TensorMap::kEncodedBytes, TensorMap::kAlignment),
                sizeof map);
    if (!map.fault().empty()) fail(fmt::format("a bad tensor map: {}", map.fault()));
    if (map.rank != form_.rank)
      fail(fmt::format("the tensor map has {} dimensions, and the copy {}", map.rank, form_.rank));
    const int64_t first_byte = int64_t{static_cast<int32_t>(input(kSize))} * map.element_bytes;
    if (offset_of(kShared) % kBoxAlignment != 0 || first_byte % kBulkPieceBytes != 0)
      fail_misaligned("a box starts at a multiple of 128 bytes in shared memory, and of 16 in its tensor");

    const uint32_t row_bytes = map.box[0] * map.element_bytes;
    const auto tensor_row_bytes = static_cast<int64_t>(map.sizes[0] * map.element_bytes);
    uint64_t rows = 1;
    for (uint32_t axis = 1; axis < map.rank; ++axis) rows *= map.box[axis];
    locate(Space::kShared, offset_of(kShared), rows * row_bytes);
    for (uint32_t row = 0; row < rows; ++row) {
      const std::optional<uint64_t> start = row_address(map, row);
      for (uint32_t done = 0; done < row_bytes; done += kBulkPieceBytes) {
        const int64_t byte = first_byte + done;
        const int64_t valid =
            start && byte >= 0 ? std::clamp<int64_t>(tensor_row_bytes - byte, 0, kBulkPieceBytes) : 0;
        const uint32_t offset =
            offset_of(kShared) + row * std::max<uint32_t>(row_bytes, map.swizzle_bytes) + done;
        move_piece(swizzled(offset, map.swizzle_bytes), start.value_or(0) + byte, valid,
                   map.fills_with_nan != 0 ? 0xff : 0);
      }
    }
  }

  /// Empty if that row of the box lies outside the tensor.
  std::optional<uint64_t> row_address(const TensorMap& map, uint32_t row) const {
    uint64_t address = map.address;
    for (int axis = 1; axis < map.rank; row /= map.box[axis++]) {
      const auto index =
          static_cast<uint64_t>(int64_t{static_cast<int32_t>(input(kSize + axis))} + row % map.box[axis]);
      if (index >= map.sizes[axis]) return std::nullopt;
      address += index * map.stride_bytes[axis - 1];
    }
    return address;
  }

  const Op* op_;
  Warp* warp_;
  int lane_;
  BulkForm form_;
  std::vector<uint32_t> targets_;           ///< Where the shared memory of each block that takes part starts.
  std::vector<WarpWatch::Pieces> watched_;  ///< For each target, and then for the far end.
  LaneAddresses addresses_{};
  int pieces_ = 0;
  int64_t moved_bytes_ = 0;
};

void copy(const Op& op, Warp& warp) {
  for_each_bit(warp.lanes, [&](int lane) { Copy(op, warp, lane).run(); });
  warp.stream.add_semaphore({});
}

void decode_bulk_transfer(Decoder& d) {
  BulkForm form;
  if (d.has("tensor")) form.rank = static_cast<uint16_t>(1 + d.choose_one({"1d", "2d", "3d", "4d", "5d"}));
  d.has("tile");
  form.stores = take_space(d) == Space::kGlobal;
  form.within_cluster = take_space(d) == Space::kShared && !form.stores;
  if (!d.has(form.stores ? "bulk_group" : "mbarrier::complete_tx::bytes")) d.unsupported();
  if (form.within_cluster) d.warn("a bulk copy between blocks is not timed");

  const size_t far = form.stores ? 0 : 1;
  const size_t barrier = form.rank == 0 ? 3 : 2;
  const Reg none = d.constant(0, Type::kU32);
  Node node{
      .handler = copy,
      .inputs = {shared_address(d, 1 - far), kNoReg, form.stores ? none : shared_address(d, barrier), none},
      .cost = cost_of(form.stores ? OpClass::kBulkStore : OpClass::kBulkLoad),
      .mode = std::bit_cast<uint32_t>(form),
      .effect = Effect::kOrdered,
      .memory = {.l1 = CacheHint::kBypass}};
  if (d.has("multicast::cluster"))
    node.inputs[kMulticast] = resize(d, d.input(barrier + 1, Type::kU16), Type::kU16, Type::kU32);
  if (form.rank == 0) {
    const Reg address = whole_address(d, d.address(far, Space::kGlobal));
    node.inputs[kSource] = d.info(address).is_wide() ? address : resize(d, address, Type::kU32, Type::kU64);
    node.inputs.push_back(d.input(2, Type::kU32));
  } else {
    const std::vector<Operand>& parts = d.operand(far).parts;
    if (parts.size() != 2 || parts[1].parts.size() != form.rank)
      d.unsupported("expected a tensor map and its coordinates");
    node.inputs[kSource] = d.input(parts[0], Type::kU64);
    for (const Operand& coordinate : parts[1].parts) node.inputs.push_back(d.input(coordinate, Type::kS32));
  }
  take_cache_hints(d, node);
  d.emit(std::move(node));
}

}  // namespace

void decode_bulk_copy(Decoder& d) {
  const auto control = d.choose({"commit_group", "wait_group"});
  if (!control) return decode_bulk_transfer(d);
  d.has("read");
  emit_group_control<&Cooperation::bulk_stores, GroupKind::kBulkStores>(d, *control == 0);
}

}  // namespace memwarp::ptx
