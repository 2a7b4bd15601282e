#pragma once

#include "traces/ptx/execute/program.hpp"
#include "traces/ptx/execute/warp.hpp"

namespace memwarp::ptx {

/// Follows the control flow of one warp, whose lanes may be at different places in the program.
class WarpRunner {
 public:
  enum class Stop : uint8_t { kEnded, kAtBarrier, kYielded };

  explicit WarpRunner(Warp warp) : warp_(std::move(warp)) {}

  void start(const Program& program, LaneMask lanes);
  /// Runs until every lane has ended or reached a barrier, or until the warp polls in vain.
  Stop run(uint64_t max_steps);
  void pass_barrier();

  Warp& warp() { return warp_; }
  /// Where the warp last reached a barrier.
  SourceLine barrier_source() const { return barrier_source_; }

 private:
  struct Path {
    enum class State : uint8_t { kReady, kYielded, kAtBarrier };
    uint32_t block;
    LaneMask lanes;
    State state;
  };

  void follow(Path path, uint32_t limit, uint64_t max_steps);
  void add_path(uint32_t block, LaneMask lanes, Path::State state = Path::State::kReady);
  void split_by_table(const CodeBlock& block, LaneMask lanes);
  void reach_barrier(const CodeBlock& block, LaneMask lanes);
  bool polls_in_vain(LaneMask lanes);

  const Program* program_ = nullptr;
  Warp warp_;
  std::vector<Path> paths_;
  std::optional<uint32_t> waiting_at_barrier_;
  SourceLine barrier_source_;
  LaneMask polling_lanes_ = 0;
  int polls_repeated_ = 0;
};

}  // namespace memwarp::ptx
