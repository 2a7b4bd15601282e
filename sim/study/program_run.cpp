#include "sim/study/program_run.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>

#include "common/interrupt.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/identity.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/stream/block_store.hpp"

namespace memwarp {
namespace {

/// With more buffers than this, a launch is timed with only those that it touches.
constexpr size_t kFewBuffers = 32;
/// A launch of so few warps gains nothing from being timed while it runs.
constexpr uint64_t kFewWarps = 1024;

/// All that a saved trace of the launch would hold.
std::string trace_identity(LaunchInfo info, const TraceSurvey& survey) {
  info.buffers = survey.touched_buffers();
  return identity_of(info, survey.digest()[0], survey.digest()[1]);
}

void erase_untouched_buffers(LaunchResult& launch) {
  std::erase_if(launch.buffers, [](const BufferResult& buffer) {
    return buffer.traffic.logical.read + buffer.traffic.logical.write + buffer.traffic.l2_dram.write == 0;
  });
  launch.buffers.shrink_to_fit();
}

}  // namespace

ProgramRun::ProgramRun(ProgramRequest request)
    : request_(std::move(request)),
      config_(load_gpu(request_.gpu, request_.settings)),
      memory_(config_.dram.size, true),
      timing_(config_, request_.options),
      recording_{.facts = {.workload = request_.name, .hazards_searched = request_.options.find_hazards}},
      launcher_(memory_, timing_, request_.options, recording_, false),
      journal_(request_.results) {
  publish();
}

void ProgramRun::warn(const std::string& text) {
  if (std::ranges::count(recording_.facts.warnings, text) != 0) return;
  recording_.facts.warnings.push_back(text);
  publish();
}

void ProgramRun::publish(RunResult news, const std::string& identity) {
  const auto since = [](const auto& all, size_t& published) {
    return std::vector(all.begin() + static_cast<ptrdiff_t>(std::exchange(published, all.size())), all.end());
  };
  news.warnings = since(recording_.facts.warnings, published_warnings_);
  news.hazards = since(recording_.facts.hazards, published_hazards_);
  if (link_bytes_ > 0) news.figures.emplace_back("host_link_bytes", link_bytes_);
  journal_.add(std::move(news), census_, identity);
  census_.kernels.clear();
}

bool ProgramRun::matches(const ptx::CompiledKernel& kernel) {
  if (launched_.insert(kernel.name).second) census_.kernels.insert(kernel.name);
  return kernel.name.find(request_.kernel) != std::string::npos ||
         ptx::source_name(kernel.function->name).find(request_.kernel) != std::string::npos;
}

bool ProgramRun::is_chosen(const ptx::CompiledKernel& kernel) {
  const uint64_t number = census_.matching;
  const bool is_matching = matches(kernel);
  census_.matching += is_matching ? 1 : 0;
  if (!is_matching || (!request_.launches.empty() && !request_.launches.contains(number))) {
    warn("some launches ran without being timed, and take no time between the program's events");
    return false;
  }
  if (++timed_launches_ <= ProgramRequest::kMaxTimedLaunches) return true;
  census_.passed_limit = true;
  warn(fmt::format(
      "only the first {} launches were timed. The rest ran, and are missing from the report and from "
      "the program's events. Choose launches with --kernel and --launches",
      with_commas(ProgramRequest::kMaxTimedLaunches)));
  return false;
}

void ProgramRun::launch(const ptx::CompiledKernel& kernel, ptx::LoadedModule& module,
                        const ptx::LaunchRequest& request) {
  const auto launch = std::make_shared<ptx::KernelLaunch>(
      kernel, module, memory_, request,
      ptx::ExecutionOptions{.max_steps = request_.options.max_steps,
                            .printf_output = stdout,
                            .threads = request_.options.threads,
                            .find_hazards = request_.options.find_hazards});
  require_occupancy(config_, launch->info());
  follow_host();
  try {
    is_chosen(kernel) ? run_timed(launch, request) : run_untimed(*launch);
  } catch (const KernelFault&) {
    launcher_.take_launches();
    launcher_.add_findings(*launch);
    throw;
  } catch (const Interrupted&) {
    launcher_.take_launches();
    throw;
  }
  managed_.pass_over_faults();
}

void ProgramRun::run_untimed(ptx::KernelLaunch& launch) {
  TraceSurvey survey(launch.info().code, memory_);
  for (uint64_t left = launch.info().grid.count(); left > 0; --left) {
    const BlockTrace block = launch.blocks().next();
    if (!managed_.is_empty()) survey.add(block);
  }
  follow_launch(launch.info().code, survey);
  launcher_.add_findings(launch);
  if (!census_.kernels.empty() || recording_.facts.warnings.size() > published_warnings_ ||
      recording_.facts.hazards.size() > published_hazards_)
    publish();
}

void ProgramRun::run_timed(const std::shared_ptr<ptx::KernelLaunch>& launch,
                           const ptx::LaunchRequest& request) {
  const LaunchInfo& info = launch->info();
  const bool can_repeat = !request_.options.warm && request_.options.trace_path.empty();
  // An equal call is likely to make an equal trace, and no more than likely.
  const bool may_repeat = can_repeat && (!calls_.insert(identity_of(info.kernel, request)).second ||
                                         info.grid.count() * info.warps_per_block() <= kFewWarps);
  TraceSurvey survey(info.code, memory_);
  std::optional<LaunchResult> result;
  const auto store = std::make_shared<BlockStore>(info.warps_per_block());
  if (may_repeat || info.buffers.size() > kFewBuffers) {
    for (uint64_t left = info.grid.count(); left > 0; --left) {
      const BlockTrace block = launch->blocks().next();
      survey.add(block);
      store->add(block);
    }
    launcher_.add_findings(*launch);
  } else {
    result = launcher_.run(launch, true, 1, [&](const BlockTrace& block) { survey.add(block); });
  }

  const std::string identity = can_repeat ? trace_identity(info, survey) : "";
  if (const auto known = known_.find(identity); known != known_.end()) {
    result = known->second;
  } else {
    if (!result) {
      RecordedLaunch stored{info, [store] { return store->open(); }};
      if (info.buffers.size() > kFewBuffers) stored.info.buffers = survey.touched_buffers();
      result = launcher_.time_stored(std::move(stored));
    }
    erase_untouched_buffers(*result);
    if (can_repeat) known_[identity] = *result;
  }

  const LinkUse link = follow_launch(info.code, survey);
  const LinkEffect effect = add_host_link(config_, link, *result);
  link_bytes_ += effect.bytes;
  spend(config_.launch.gap_ns / 1000 + result->time_us);
  RunResult news{.launches = {std::move(*result)}};
  // Advice is priced without the link, so it says nothing of a kernel that waits for that.
  for (const RecordedLaunch& recorded : launcher_.take_launches())
    news.advice = timing_.take_advice(!effect.limits_kernel && advised_.insert(info.kernel).second ? &recorded
                                                                                                   : nullptr);
  publish(std::move(news), link.is_empty() ? identity : "");
}

LinkUse ProgramRun::follow_launch(const KernelCode& code, const TraceSurvey& survey) {
  LinkUse link;
  for (const auto& [address, use] : survey.uses()) {
    const Buffer& buffer = *memory_.overlapping(address);
    if (buffer.kind == MemoryKind::kDevice) continue;
    const ManagedMemory::Reach reach = buffer.kind == MemoryKind::kManaged
                                           ? managed_.follow_launch(address, use)
                                           : ManagedMemory::Reach{.host_share = 1};
    link.migrated_bytes += reach.moved_bytes;
    if (reach.host_share == 0) continue;
    LinkUse::HostBuffer& host = link.buffers.emplace_back(LinkUse::HostBuffer{buffer.name, reach.host_share});
    for (const auto& [source, lanes] : use.lanes)
      host.lines.push_back({code.files[source.file], source.line, ReadWrite{lanes[0], lanes[1]}});
  }
  return link;
}

void ProgramRun::note_refused_launch(const ptx::CompiledKernel& kernel, const std::string& reason) {
  const bool is_first = matches(kernel) && ++census_.refused == 1;
  warn(reason);
  if (is_first) publish();
}

void ProgramRun::note_fault(const std::string& text) {
  has_faulted_ = true;
  publish({.error = text, .faulted = true});
}

void ProgramRun::finish() {
  if (!has_faulted_) launcher_.finish(config_.architecture());
  census_.has_exited = true;
  publish();
}

}  // namespace memwarp
