#include "traces/ptx/execute/warp_runner.hpp"

#include <fmt/core.h>

#include <vector>
#include "common/interrupt.hpp"
#include "common/text.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"

namespace memwarp::ptx {
namespace {

template <class T>
void restore_lanes(std::byte* row, const std::byte* saved, LaneMask lanes) {
  for (T lane = 0; lane < kWarpSize; ++lane) {
    const T keep = -((T{lanes} >> lane) & 1);
    write_lane<T>(row, lane, (read_lane<T>(saved, lane) & keep) | (read_lane<T>(row, lane) & ~keep));
  }
}

void run_keeping_inactive_lanes(const Op& op, Warp& warp) {
  alignas(64) std::array<std::array<std::byte, size_t{2} * kRowBytes>, kMaxOutputs> saved;
  const auto is_wide = [&](int output) { return ((op.wide_outputs >> output) & 1) != 0; };
  for (int output = 0; output < op.outputs; ++output) {
    std::memcpy(saved[output].data(), warp.row(op, output), kRowBytes);
    if (is_wide(output)) std::memcpy(&saved[output][kRowBytes], warp.row(op, output) + kRowBytes, kRowBytes);
  }
  op.run(op, warp);
  for (int output = 0; output < op.outputs; ++output) {
    if (is_wide(output)) {
      restore_lanes<uint64_t>(warp.row(op, output), saved[output].data(), ~warp.lanes);
    } else {
      restore_lanes<uint32_t>(warp.row(op, output), saved[output].data(), ~warp.lanes);
    }
  }
}

/// Returns the lanes that take the block's branch.
LaneMask run_block(const CodeBlock& block, Warp& warp, LaneMask lanes) {
  if (block.run) warp.stream.begin_run(*block.run, lanes);
  const StreamWriter::Mark start = warp.stream.mark();
  warp.lanes = lanes;
  const std::span<const Op> ops = warp.block->addresses_only ? block.address_ops : block.ops;
  if (lanes == warp.live && !block.has_guards) {
    for (const Op& op : ops) op.run(op, warp);
  } else {
    for (const Op& op : ops) {
      warp.lanes = lanes;
      if (op.guard != kNoRow)
        warp.lanes &= true_lanes(warp.registers + op.guard) ^ (op.guard_negated ? kAllLanes : 0);
      if (op.keeps_inactive_lanes && warp.lanes != warp.live) {
        run_keeping_inactive_lanes(op, warp);
      } else {
        op.run(op, warp);
      }
    }
  }
  if (!block.access_order.empty()) warp.stream.reorder_accesses(start, block.access_order);
  return block.exit == CodeBlock::Exit::kBranch ? lanes & true_lanes(warp.registers + block.selector) : 0;
}

}  // namespace

void WarpRunner::start(const Program& program, LaneMask lanes) {
  program_ = &program;
  warp_.live = lanes;
  warp_.votes_cast = {};
  warp_.stream.clear();
  paths_.assign(1, {program.entry, lanes, Path::State::kReady});
  waiting_at_barrier_.reset();
  polling_lanes_ = 0;
  polls_.clear();
  sightings_.clear();
  loop_watch_.clear();
  at_warp_barriers_ = 0;
  warp_.cooperation = {};
}

WarpRunner::Stop WarpRunner::run(uint64_t max_steps, bool others_go_on) {
  is_waiting_ = false;
  // A lane that spins on a lock may be waiting for another of the same warp.
  while (!is_waiting_ || others_go_on || warp_.cooperation.observed.by_atomic) {
    // While lanes wait at a warp's barrier, the others go a block at a time, so that they cannot overtake
    // them.
    uint32_t limit = at_warp_barriers_ == 0 || release_from_warp_barriers() ? kNoBlock : 0;
    auto lowest = paths_.end();
    for (auto path = paths_.begin(); path != paths_.end(); ++path) {
      if (path->state != Path::State::kReady) continue;
      if (lowest != paths_.end()) limit = std::min(limit, std::max(lowest->block, path->block));
      if (lowest == paths_.end() || path->block < lowest->block) lowest = path;
    }
    if (lowest == paths_.end()) break;
    const Path path = *lowest;
    paths_.erase(lowest);
    follow(path, limit, max_steps);
  }

  Stop stop = paths_.empty() ? Stop::kEnded : Stop::kAtBarrier;
  for (Path& path : paths_) {
    if (path.state != Path::State::kYielded) continue;
    path.state = Path::State::kReady;
    stop = Stop::kYielded;
  }
  return stop;
}

/// Runs a path until it splits, stops, or gets as far as the block `limit`, where another path waits.
void WarpRunner::follow(Path path, uint32_t limit, uint64_t max_steps) {
  static const auto run_vectorised = Vectorised<&run_block>::select();
  do {
    const CodeBlock& block = program_->blocks[path.block];
    count_steps(path, max_steps);
    if (block.works) {
      polls_.clear();
      path.trail.work = path.block;
    }
    if (block.exit == CodeBlock::Exit::kBranch) path.trail.branch = path.block;
    const LaneMask taken = run_vectorised(block, warp_, path.lanes);
    switch (block.exit) {
      case CodeBlock::Exit::kEnd:
        if (warp_.watch != nullptr) warp_.watch->exit(path.lanes, path.trail);
        warp_.live &= ~path.lanes;
        return warp_.cooperation.count_cluster_arrival(warp_.live);
      case CodeBlock::Exit::kTable:
        return split_by_table(block, path);
      case CodeBlock::Exit::kBarrier:
        return reach_barrier(block, path);
      case CodeBlock::Exit::kWarpBarrier:
        if (!passes_warp_barrier(block, path)) return;
        break;
      default:
        break;
    }
    if (taken != 0 && taken != path.lanes) {
      polls_.clear();
      add_path(path.to(block.taken, taken));
      return add_path(path.to(block.next, path.lanes & ~taken));
    }
    const bool yields = block.polls && (undo_if_repeated(block, path.lanes) || has_polled_enough(path.lanes));
    path.block = taken != 0 ? block.taken : block.next;
    if (yields) return add_path(path.to(path.block, path.lanes, Path::State::kYielded));
  } while (path.block < limit);
  add_path(path);
}

inline void WarpRunner::count_steps(const Path& path, uint64_t max_steps) {
  const CodeBlock& block = program_->blocks[path.block];
  warp_.block->steps += block.steps;
  steps_ += block.steps;
  if (loop_watch_.is_at(path.block) && loop_watch_.has_come_round(*program_, warp_, path.lanes)) [[unlikely]]
    raise_fault(warp_, std::countr_zero(path.lanes), block.source,
                "step limit: this loop never ends, for all that steers it has come back to what it was");
  if (warp_.block->steps > warp_.block->next_checkup_steps) [[unlikely]]
    check_up(path, max_steps);
}

/// Now and then, looks for reasons to give up.
void WarpRunner::check_up(const Path& path, uint64_t max_steps) {
  constexpr uint64_t kCheckupSteps = 1 << 14;
  // An endless gather would fill a disk long before it had run its steps.
  constexpr uint64_t kLeastTraceLimitBytes = 128 << 20;
  BlockState& block = *warp_.block;
  block.next_checkup_steps = std::min(block.steps + kCheckupSteps, max_steps);
  throw_if_interrupted();
  const auto give_up = [&](const std::string& deed) {
    raise_fault(warp_, std::countr_zero(path.lanes), program_->blocks[path.block].source,
                fmt::format("step limit: the block has {} without ending. If this is no endless loop, raise "
                            "--max-steps",
                            deed));
  };
  if (block.steps > max_steps) give_up(fmt::format("run {} warp instructions", with_commas(max_steps)));
  if (block.steps < kCheckupSteps) return;
  uint64_t trace_bytes = 0;
  for (const Warp* warp : block.cluster->warps)
    trace_bytes += warp->block == &block ? warp->stream.packed_bytes() : 0;
  if (trace_bytes > std::max(max_steps, kLeastTraceLimitBytes))
    give_up(fmt::format("made {} MiB of trace", trace_bytes >> 20));
  if (path.lanes == warp_.live) loop_watch_.look(*program_, warp_, path.block);
}

void WarpRunner::add_path(const Path& path) {
  for (Path& other : paths_) {
    if (other.block != path.block || other.state != path.state) continue;
    other.lanes |= path.lanes;
    other.awaited |= path.awaited;
    if (other.trail.work == kNoBlock) other.trail.work = path.trail.work;
    return;
  }
  paths_.push_back(path);
}

void WarpRunner::split_by_table(const CodeBlock& block, const Path& path) {
  for_each_bit(path.lanes, [&](int lane) {
    const auto index = read_lane<uint32_t>(warp_.registers + block.selector, lane);
    if (index >= block.table.size() || block.table[index] == kNoBlock) {
      raise_fault(warp_, lane, block.source, "an indirect call or branch has no valid target");
    }
    add_path(path.to(block.table[index], 1U << lane));
  });
}

void WarpRunner::reach_barrier(const CodeBlock& block, const Path& path) {
  if (waiting_at_barrier_.value_or(warp_.barrier.id) != warp_.barrier.id) {
    raise_fault(
        warp_, std::countr_zero(path.lanes), block.source,
        fmt::format("deadlock: it waits at barrier {} while others of its warp wait at barrier {} ({})",
                    warp_.barrier.id, *waiting_at_barrier_, describe_source(warp_, barrier_source_)));
  }
  if (warp_.watch != nullptr && warp_.barrier.id < kClusterBarrier && warp_.barrier.warps == 0)
    warp_.watch->reach_barrier(path.lanes, path.block, warp_.barrier_is_aligned);
  polls_.clear();
  waiting_at_barrier_ = warp_.barrier.id;
  barrier_source_ = block.source;
  add_path({block.next, path.lanes, Path::State::kAtBarrier});
}

void WarpRunner::pass_barrier() {
  waiting_at_barrier_.reset();
  for (Path& path : paths_) path.state = Path::State::kReady;
}

/// Lanes that contend with each other leave a loop one by one. When none does, they wait for someone else.
bool WarpRunner::has_polled_enough(LaneMask lanes) {
  constexpr int kPatience = 4;
  polls_repeated_ = polling_lanes_ == lanes ? polls_repeated_ + 1 : 0;
  polling_lanes_ = lanes;
  if (polls_repeated_ < kPatience) return false;
  polls_repeated_ = 0;
  polls_.clear();
  // Lanes that keep seeing something new are getting on, and the rest of their warp must not overtake them.
  constexpr size_t kMostSightings = 1024;
  if (sightings_.size() == kMostSightings) sightings_.clear();
  is_waiting_ = sightings_.insert(warp_.cooperation.observed.digest).second;
  return true;
}

/// A round that did nothing but read the same again is taken out of the trace: how many such rounds there are
/// depends only on the order in which the host runs the warps.
bool WarpRunner::undo_if_repeated(const CodeBlock& block, LaneMask lanes) {
  Cooperation& own = warp_.cooperation;
  std::vector<GridFlag*>& signalled = own.flags_signalled;
  if (!polls_.empty() && polls_.back().lanes != lanes) polls_.clear();
  if (polls_.empty()) signalled.clear();
  const auto earlier = std::ranges::find(polls_, &block, &Poll::block);
  const bool repeats = earlier != polls_.end() && earlier->observed.count != own.observed.count &&
                       earlier->observed.digest == own.observed.digest;
  if (repeats && warp_.stream.rewind(earlier->mark)) {
    warp_.block->steps -= steps_ - earlier->steps;
    for (; signalled.size() > earlier->flags_signalled; signalled.pop_back())
      --signalled.back()->signals.sent;
  }
  if (repeats && own.observed.global_address != 0)
    (*warp_.block->grid_flags)[own.observed.global_address].is_awaited = true;
  polls_.erase(repeats ? polls_.begin() : earlier, polls_.end());
  polls_.push_back({&block, lanes, own.observed, warp_.stream.mark(), steps_, signalled.size()});
  if (!repeats) return false;
  polls_repeated_ = 0;
  barrier_source_ = block.source;
  return is_waiting_ = true;
}

}  // namespace memwarp::ptx
