#pragma once

#include "sim/sampling/timed_gpu.hpp"
#include "traces/stream/stream_reader.hpp"

namespace memwarp {

/// Blocks that would be resident together, each with a block slot.
struct Wave {
  std::vector<BlockTrace> blocks;
  std::vector<uint32_t> slots;
  std::vector<bool> reaches_l2;  ///< For each line of each access, in WaveWalk's order.
};

/// Goes through a wave in about the order in which a GPU would: in each round, every warp runs up to and
/// including its next accesses to L1. Warps are numbered through the wave.
class WaveWalk {
 public:
  struct Warp {
    uint32_t number;
    uint16_t sm;
    uint64_t local_memory;
  };

  explicit WaveWalk(const TimedGpu& gpu) : gpu_(&gpu) {
    const KernelCode& code = gpu.launch->code;
    for (const Run& run : code.runs) {
      std::vector<uint32_t>& accesses = accesses_of_run_.emplace_back();
      for (uint32_t index = run.first; index < run.first + run.count; ++index) {
        if (has_addresses(code.instructions[index].op)) accesses.push_back(index);
      }
    }
  }

  /// The visitor has on_run(warp, item), on_barrier(warp), on_access(warp, instruction, access) for accesses
  /// with lanes, on_turn(warps that are left) and on_round().
  template <class Visitor>
  void walk(const Wave& wave, Visitor& visitor) {
    const uint32_t per_block = gpu_->launch->warps_per_block();
    readers_.resize(std::max(readers_.size(), wave.blocks.size() * per_block));
    for (uint32_t block = 0; block < wave.blocks.size(); ++block) {
      const uint32_t slot = wave.slots[block];
      for (uint32_t index = 0; index < per_block; ++index) {
        readers_[block * per_block + index].open(wave.blocks[block], index);
        running_.push_back({block * per_block + index, static_cast<uint16_t>(slot % gpu_->config->sm.count),
                            local_memory_of(*gpu_->launch, slot, index)});
      }
    }
    while (!running_.empty()) {
      size_t kept = 0;
      for (size_t index = 0; index < running_.size(); ++index) {
        if (index + kWarpsAhead < running_.size())
          readers_[running_[index + kWarpsAhead].number].preload_next();
        visitor.on_turn(running_.size());
        if (take_turn(running_[index], visitor)) running_[kept++] = running_[index];
      }
      running_.resize(kept);
      visitor.on_round();
    }
  }

 private:
  static constexpr size_t kWarpsAhead = 2;

  /// Returns whether the warp has more to do.
  template <class Visitor>
  bool take_turn(const Warp& warp, Visitor& visitor) {
    StreamReader& reader = readers_[warp.number];
    for (bool has_asked = false; !has_asked && reader.has_item();) {
      if (reader.at_barrier()) {
        reader.barrier();
        visitor.on_barrier(warp);
        continue;
      }
      const StreamReader::RunItem item = reader.run();
      visitor.on_run(warp, item);
      for (const uint32_t instruction : accesses_of_run_[item.run]) {
        for (bool more = true; more;) {
          const stream::Access access = reader.access();
          more = access.continues;
          if (access.lanes == 0) continue;
          has_asked = has_asked || is_cached(access.space);
          visitor.on_access(warp, instruction, access);
        }
      }
    }
    return reader.has_item();
  }

  const TimedGpu* gpu_;
  std::vector<std::vector<uint32_t>> accesses_of_run_;
  std::vector<StreamReader> readers_;
  std::vector<Warp> running_;
};

/// A visitor of WaveWalk may leave out what it inherits from this.
struct WaveVisitor {
  static void on_barrier(const WaveWalk::Warp& /*warp*/) {}
  static void on_turn(size_t /*warps*/) {}
  static void on_round() {}
};

}  // namespace memwarp
