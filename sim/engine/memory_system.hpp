#pragma once

#include "common/prefetch.hpp"
#include "hwmodels/l2/l2_cache.hpp"
#include "hwmodels/l2/slice_port.hpp"
#include "sim/engine/compressed_dram.hpp"

namespace memwarp {

inline Retention retention_of(CacheHint hint) {
  if (hint == CacheHint::kEvictFirst) return Retention::kEvictFirst;
  return hint == CacheHint::kEvictLast ? Retention::kEvictLast : Retention::kNormal;
}

/// What an SM asks of L2 for one line.
struct LineRequest {
  enum class Kind : uint8_t {
    kRead,
    kWrite,
    kAtomic,
    kFetch,  ///< Made by a slice that missed, to DRAM or to the line's home partition.
  };

  uint64_t line = 0;
  SectorMask sectors = 0;
  SectorMask complete = 0;  ///< Of a write.
  uint32_t site = 0;
  PoolId fill = kNoItem;  ///< The asker's fill, which the answer completes.
  uint16_t sm = 0;
  uint16_t prefetch_bytes = 0;
  uint8_t atomic_depth = 0;  ///< How many lanes update one address.
  Retention retention = Retention::kNormal;
  Kind kind = Kind::kRead;
};

inline LineRequest::Kind request_kind(OpClass op) {
  if (op == OpClass::kAtomic) return LineRequest::Kind::kAtomic;
  return op == OpClass::kLoad || op == OpClass::kBulkLoad ? LineRequest::Kind::kRead
                                                          : LineRequest::Kind::kWrite;
}

/// What instruction `number` asks of one line, in an access whose lines count from `base`.
inline LineRequest line_request(Context& context, uint32_t number, Space space, uint64_t base,
                                const LineAccess& line, uint16_t sm) {
  const Instruction& instruction = context.launch->code.instructions[number];
  const int line_shift = context.geometry.line_shift();
  const uint64_t address = base + (line.line << line_shift);
  return {.line = address >> line_shift,
          .sectors = line.sectors,
          .complete = line.complete,
          .site = context.site_of_line(number, space, address),
          .sm = sm,
          .prefetch_bytes = instruction.memory.prefetch_bytes,
          .retention = retention_of(instruction.memory.l2),
          .kind = request_kind(instruction.op)};
}

/// Everything past L1: the crossbar, L2 and DRAM. Each request comes back as a kAtSm event.
class MemorySystem {
 public:
  /// `serial` tells this launch's dirty lines from those of earlier ones.
  MemorySystem(Context& context, L2Cache& l2, uint32_t serial);

  /// `bytes` is read only for a write that does not cover its sectors.
  void send(Time departure, const LineRequest& request, const ByteMask& bytes);
  /// Does to L2's contents what the requests would, at once, and counts only their misses and DRAM's bytes.
  /// Returns those. Some dozens at a time let the host fetch their tags side by side.
  int pass_through(std::span<const std::pair<LineRequest, ByteMask>> requests);
  /// Ends the request that a kAtSm event names.
  LineRequest receive(PoolId id);

  void on_hop(Time now, PoolId id) { travel(now, id, true); }
  void on_slice(Time now, PoolId id);
  void on_fill(Time now, PoolId id);
  void on_metadata(Time now, PoolId fill) { compressed_dram_->on_metadata(now, fill); }
  DramSystem& dram() { return dram_; }

  /// For the host's cache. Each depth follows one more of the links from an event's packet.
  void prefetch(const Event& event, int depth) const {
    const Packet& packet = packets_[event.subject];
    if (depth == 0) {
      prefetch_address(&packet);
    } else if (event.kind == EventKind::kAtSlice) {
      const TagArray& tags = l2_->slice(packet.slice);
      depth == 1 ? tags.prefetch_set(packet.set_index) : tags.prefetch_line(packet.set_index, packet.line);
    } else if (event.kind == EventKind::kFill) {
      depth == 1 ? l2_->fills().prefetch(packet.fill)
                 : prefetch_address(&packets_[l2_->fills().prefetch_line(packet.fill)]);
    }
  }
  const LineRequest& peek(PoolId id) const { return packets_[id]; }

  void report_busy(Figures<Busy>& busy) const;

 private:
  struct alignas(64) Packet : LineRequest {
    uint64_t set_index = 0;
    Time ready = 0;      ///< When the slice has dealt with it, if no fill is awaited.
    uint16_t route = 0;  ///< Its next link, as a position among the crossbar's routes.
    uint16_t slice = 0;
    PoolId bytes = kNoItem;
    uint16_t payload_bytes = 0;
    uint8_t hops_left = 0;
    uint8_t waits = 0;
    uint8_t partition = 0;
    bool crossed = false;
    bool decompresses = false;
    EventKind on_arrival = EventKind::kAtSlice;
  };

  int bytes_of(SectorMask sectors) const { return count_sectors(sectors) * context_->geometry.sector_bytes; }
  L2Access access_of(const Packet& packet) const {
    const bool persists = packet.line - first_persisting_line_ < persisting_lines_ &&
                          l2_->map().home(packet.line) == packet.partition;
    return {{packet.slice, packet.set_index},
            packet.line,
            packet.sectors,
            persists ? Retention::kEvictLast : packet.retention};
  }
  std::optional<CompressedLine> compressed(uint64_t line) const {
    return context_->compressed == nullptr ? std::nullopt : context_->compressed->find(line);
  }
  /// Those of a packet's data as it leaves a slice.
  int answer_sectors(const Packet& packet) const;
  /// Evicts what no longer fits beside the packet's line, and returns when that is out.
  Time make_room(Time now, const Packet& packet);
  int pass_one_through(const LineRequest& request, const ByteMask& bytes);
  void address(Packet& packet, int partition);
  void start(Time departure, PoolId id, Crossbar::Route route, int payload_bytes, EventKind on_arrival);
  void travel(Time time, PoolId id, bool is_now);
  void send_home(Time departure, PoolId id, int payload_bytes);
  void read(Time now, PoolId id);
  void write(Time now, PoolId id);
  void answer(Time time, PoolId id);
  uint32_t site_of(const Writeback& writeback);
  Time write_back(Time now, const Writeback& writeback);

  Context* context_;
  L2Cache* l2_;
  uint32_t writer_tag_;
  Crossbar crossbar_;
  DramSystem dram_;
  std::optional<CompressedDram> compressed_dram_;
  std::vector<SlicePort> slices_;
  Time slice_latency_;

  Time bridge_latency_;
  Time decompression_latency_;
  double read_time_per_byte_;
  double write_time_per_byte_;
  uint64_t first_persisting_line_;
  uint64_t persisting_lines_;  ///< As much of the launch's window as the set-aside holds.
  uint32_t requests_ = 0;
  Pool<Packet> packets_;
  Pool<ByteMask> byte_masks_;
};

}  // namespace memwarp
