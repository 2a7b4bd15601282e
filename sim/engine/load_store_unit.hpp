#pragma once

#include "hwmodels/sm/mio.hpp"
#include "sim/engine/demand_counter.hpp"
#include "sim/engine/memory_system.hpp"

namespace memwarp {

/// One SM's way to memory: the MIO, shared memory and L1, and its requests in flight to L2.
class LoadStoreUnit {
 public:
  struct Issued {
    Time queued;    ///< When the warp can go on.
    Time ready;     ///< When the result is there, if no fill is awaited.
    int waits = 0;  ///< How many fills will name the reader.
  };
  struct Origin {
    int scheduler;
    uint32_t instruction;
    uint64_t local_memory;  ///< Where the warp's own starts.
    uint32_t reader;
    DemandCounter* counter;  ///< Null if the block has been counted.
  };

  LoadStoreUnit(Context& context, MemorySystem& memory, FillTable& fills, int sm, uint64_t carveout_bytes);

  /// Whether the SM has as many requests in flight as it may, so that an access of this kind must wait.
  bool is_full(bool for_writes) const {
    return in_flight_[for_writes ? 1 : 0] >= limits_[for_writes ? 1 : 0];
  }
  void on_answer(const LineRequest& request) {
    --in_flight_[request.kind == LineRequest::Kind::kRead ? 0 : 1];
  }

  Issued access(Time now, const Origin& origin, const stream::Access& access);
  Issued shuffle(Time now, int scheduler);
  /// A part of a bulk copy. `ready` is when the accelerator has dealt with it.
  Issued copy_in_bulk(Time now, const Origin& origin, const stream::Access& access);
  /// For a `wgmma`. Returns when the bytes have been read.
  Time read_operands(Time now, uint32_t bytes);

  /// For the host's cache: the sets of an access that is to come, or once they are there, its lines.
  void prefetch(const stream::Access& access, bool has_sets) const;

  Time busy() const { return mio_.stage_busy(); }

 private:
  /// Returns how many fills the reader waits for.
  int access_lines(Time departure, const Origin& origin, Space space, uint64_t base,
                   const AccessPattern& pattern);
  /// Looks a line up in L1 and sends on what must go to L2. Returns how many fills the reader waits for.
  int access_line(Time departure, const Instruction& instruction, uint32_t reader, LineRequest& request,
                  const ByteMask& bytes);

  Context* context_;
  MemorySystem* memory_;
  FillTable* fills_;
  uint16_t sm_;
  Mio mio_;
  L1Cache l1_;
  Server tma_;
  Server cluster_link_;
  std::array<Time, 4> latency_by_space_;
  int shuffle_wavefronts_;
  std::array<int, 2> in_flight_{};
  std::array<int, 2> limits_;
};

}  // namespace memwarp
