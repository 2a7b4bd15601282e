#include "traces/ptx/hazards/findings.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "common/text.hpp"
#include "traces/coordinates.hpp"

namespace memwarp::ptx {
namespace {

std::string_view cure_for_race(const Witness& a, const Witness& b, const LaunchInfo& launch) {
  const uint64_t cluster = launch.cluster.count();
  if (b.lane == Witness::kForgotten || a.actor.block / cluster != b.actor.block / cluster)
    return "Blocks run in any order. Use atomics, a second launch, or __threadfence() and then a flag";
  if (a.actor.block != b.actor.block) return "They need the cluster's barrier or an mbarrier between them";
  return a.actor.warp == b.actor.warp
             ? "The lanes of a warp need not run in step. They need __syncwarp() or __syncthreads() between "
               "them"
             : "They need __syncthreads() or another barrier between them, or atomics";
}

}  // namespace

std::string Findings::thread(const Witness& witness) const {
  if (witness.lane == Witness::kForgotten) return "a thread of a much earlier block";
  return fmt::format("thread {} of block {}",
                     coordinates(launch_->block.position(witness.actor.warp * kWarpSize + witness.lane)),
                     coordinates(launch_->block_position(witness.actor.block)));
}

std::string Findings::place(SourceLine line) const {
  return fmt::format("{}:{}", launch_->code.files[line.file], line.line);
}

std::string Findings::describe(WatchedByte location) const {
  if (location.buffer != nullptr)
    return fmt::format("byte {} of buffer '{}'", with_commas(location.address - location.buffer->address),
                       location.buffer->name);
  for (const BufferInfo& variable : launch_->shared_variables) {
    if (location.address - variable.address < variable.bytes)
      return fmt::format("byte {} of shared '{}'", with_commas(location.address - variable.address),
                         variable.name);
  }
  return "the padding between two shared arrays";
}

void Findings::add(std::string_view kind, SourceLine line, std::optional<SourceLine> other,
                   const std::string& text) {
  if (hazards_.size() == kMaxHazards) return;
  const std::vector<std::string>& files = launch_->code.files;
  add_hazard(hazards_, {.kind = std::string(kind),
                        .kernel = launch_->kernel,
                        .path = files[line.file],
                        .line = line.line,
                        .other_path = other ? files[other->file] : "",
                        .other_line = other ? other->line : 0,
                        .text = fmt::format("In '{}', {}.", launch_->kernel, text)});
}

bool Findings::is_in_a_conflict(SourceLine line) const {
  return std::ranges::any_of(conflicts_,
                             [&](const auto& pair) { return pair.first == line || pair.second == line; });
}

void Findings::add_conflict(const Conflict& conflict) {
  const auto& [later, earlier, location, lacks_wait] = conflict;
  if (!conflicts_.insert(std::minmax(later.witness.source, earlier.witness.source)).second) return;
  const auto deed = [&](const Party& party, std::string_view object) {
    return fmt::format("{} {} {}{} at {}", thread(party.witness), party.verb, object,
                       party.is_asynchronous ? " asynchronously" : "", place(party.witness.source));
  };
  add(lacks_wait ? "missing_wait" : "race", later.witness.source, earlier.witness.source,
      fmt::format("{}, and {}. Nothing orders the two. {}", deed(later, describe(location)),
                  deed(earlier, "it"),
                  lacks_wait ? "A wait for the one to end must come before the other starts"
                             : cure_for_race(later.witness, earlier.witness, *launch_)));
}

void Findings::add_early_use_of_barrier(const Witness& user, const Witness& maker) {
  if (!conflicts_.insert(std::minmax(user.source, maker.source)).second) return;
  add("race", user.source, maker.source,
      fmt::format(
          "{} uses an mbarrier at {}, which {} initialises at {}. Nothing orders the two. They need a "
          "barrier between them",
          thread(user), place(user.source), thread(maker), place(maker.source)));
}

void Findings::add_access_to_ended_block(const Witness& visitor, uint32_t block) {
  add("race", visitor.source, std::nullopt,
      fmt::format(
          "{} uses the shared memory of block {} at {}, and that block may have exited by then. It must "
          "wait at the cluster's barrier before it ends",
          thread(visitor), coordinates(launch_->block_position(block)), place(visitor.source)));
}

void Findings::add_early_use_of_product(const Witness& user, SourceLine product) {
  // One missing wait exposes every sum of the product.
  if (!faulty_lines_.emplace("missing_wait", product).second) return;
  add("missing_wait", user.source, product,
      fmt::format(
          "{} uses a sum at {} that its wgmma at {} may not have finished. It needs wgmma.commit_group "
          "and wgmma.wait_group first",
          thread(user), place(user.source), place(product)));
}

void Findings::add_unwritten_read(const Witness& load, uint64_t address) {
  add("uninitialized", load.source, std::nullopt,
      fmt::format("{} reads {} at {}, which nothing has written. On a GPU, shared "
                  "memory starts with whatever an earlier block left there",
                  thread(load), describe({nullptr, address}), place(load.source)));
}

void Findings::add_overrun(const Witness& culprit, std::string_view verb, const BufferInfo& meant,
                           uint64_t address) {
  if (!faulty_lines_.emplace("array_overrun", culprit.source).second) return;
  add("array_overrun", culprit.source, std::nullopt,
      fmt::format("{} {} byte {} of shared '{}' at {}, but that has {} bytes. Here it gets {}",
                  thread(culprit), verb, static_cast<int64_t>(address - meant.address), meant.name,
                  place(culprit.source), with_commas(meant.bytes), describe({nullptr, address})));
}

void Findings::add_divergent_barrier(const Witness& waiter, const Witness& other, bool is_at_a_barrier) {
  if (!faulty_lines_.emplace("divergent_barrier", waiter.source).second) return;
  add("divergent_barrier", waiter.source, other.source,
      fmt::format(
          "{} waits at the barrier at {}, while {} {} {}. All threads of a block must reach the same barrier",
          thread(waiter), place(waiter.source), thread(other),
          is_at_a_barrier ? "waits at the one at" : "passes it by, and is last at", place(other.source)));
}

}  // namespace memwarp::ptx
