#include "sim/study/run_timing.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>

namespace memwarp {
namespace {

/// What nearly fills L2 takes a few passes to settle, while its partitions sort out which lines each needs.
constexpr int kMaxWarmPasses = 3;
constexpr double kSettledShare = 0.002;

double dram_read_bytes(const std::vector<LaunchResult>& launches) {
  double bytes = 0;
  for (const LaunchResult& launch : launches) bytes += launch.traffic.l2_dram.read;
  return bytes;
}

void warn_of_denied_compression(const GpuConfig& config, RunResult& result) {
  std::set<std::string> denied;
  for (const LaunchResult& launch : result.launches) {
    for (const BufferResult& buffer : launch.buffers) {
      if (buffer.compression.requested && !buffer.compression.granted && buffer.allocated_bytes != 0)
        denied.insert(buffer.name);
    }
  }
  if (denied.empty()) return;
  const std::string names = join({denied.begin(), denied.end()});
  result.warnings.push_back(
      config.compression.granted
          ? fmt::format("the trace holds no data of {}, so compression cannot be evaluated there. Save it "
                        "with that memory compressible",
                        names)
          : fmt::format("{} does not grant compression, so it gains nothing for {}", config.name, names));
}

void warn_of_uncompressed_writes(const GpuConfig& config, RunResult& result) {
  if (config.compression.kernel_writes) return;
  std::set<std::string> written;
  for (const LaunchResult& launch : result.launches) {
    for (const BufferResult& buffer : launch.buffers) {
      if (buffer.compression.granted && buffer.traffic.logical.write != 0) written.insert(buffer.name);
    }
  }
  if (written.empty()) return;
  result.warnings.push_back(
      fmt::format("{} compresses only copies from the host, so what kernels write to {} stays uncompressed",
                  config.name, join({written.begin(), written.end()})));
}

}  // namespace

const LaunchResult& RunTiming::time(const LaunchInfo& launch, BlockSource& source, size_t launch_count) {
  const auto done = static_cast<double>(results_.size());
  SamplingOptions sampling{.exact = options_.exact};
  if (options_.progress) {
    sampling.progress = [&](double share) {
      const double of_pass = (done + share) / std::max<double>(static_cast<double>(launch_count), done + 1);
      options_.progress(((repeats_ ? 1 : 0) + of_pass) / (options_.warm ? 2 : 1));
    };
  }
  const size_t number = timed_launches_++;
  const bool is_known = kept_ != nullptr && number < kept_->size();
  LaunchCounts counts = is_known ? (*kept_)[number] : session_.launch(launch, source, sampling, repeats_);
  if (kept_ != nullptr && !is_known) kept_->push_back(counts);
  results_.push_back(analyse(session_.config_for(launch), launch, counts, options_.with_detail));
  if (options_.advise && counts.duration_ns > longest_[launch.kernel].second.duration_ns)
    longest_[launch.kernel] = {results_.size() - 1, std::move(counts)};
  return results_.back();
}

void RunTiming::finish(const std::vector<RecordedLaunch>& launches, RunResult& result) {
  const auto make_pass = [&] {
    results_.clear();
    longest_.clear();
    for (const RecordedLaunch& launch : launches) time(launch.info, *launch.open(), launches.size());
  };
  if (results_.empty()) make_pass();
  if (options_.on_first_pass) options_.on_first_pass(results_);
  repeats_ = true;
  const double cold_bytes = dram_read_bytes(results_);
  for (int pass = 0; options_.warm && options_.repeats && pass < kMaxWarmPasses; ++pass) {
    const double earlier_bytes = dram_read_bytes(results_);
    make_pass();
    const double bytes = dram_read_bytes(results_);
    if (bytes <= kSettledShare * cold_bytes || bytes > earlier_bytes / 2) break;
  }

  const GpuConfig& config = session_.config();
  result.gpu = config.name;
  result.warm = options_.warm;
  result.launches = std::move(results_);
  for (const LaunchResult& launch : result.launches) {
    const double gap_ns = &launch == result.launches.data() ? 0 : config.launch.gap_ns;
    result.time_us += launch.time_us + gap_ns / 1000;
    result.energy_j += launch.energy.total() + gap_ns * 1e-9 * config.energy.idle_watts;
  }
  warn_of_denied_compression(config, result);
  warn_of_uncompressed_writes(config, result);
  for (const auto& [kernel, longest] : longest_)
    std::ranges::move(advice_for(launches[longest.first], longest.second, launches.size() == 1),
                      std::back_inserter(result.advice));
  std::ranges::stable_sort(result.advice, std::greater<>(), &Advice::gain_us);
}

std::vector<Advice> RunTiming::take_advice(const RecordedLaunch* launch) {
  const auto timed = std::exchange(longest_, {});
  return launch == nullptr || timed.empty() ? std::vector<Advice>{}
                                            : advice_for(*launch, timed.begin()->second.second, false);
}

std::vector<Advice> RunTiming::advice_for(const RecordedLaunch& launch, const LaunchCounts& counts,
                                          bool is_alone) const {
  const auto time_alone = [&](const GpuConfig& config, const RecordedLaunch& one, const WhatIf& what_if) {
    RunResult alone;
    RunTiming(config, {.warm = options_.warm, .exact = options_.exact, .threads = options_.threads}, what_if)
        .finish({one}, alone);
    return 1000 * alone.time_us;
  };
  // Among other launches, a warm one finds a different L2 than it does alone.
  const auto duration_ns = [&] {
    return options_.warm && !is_alone ? time_alone(session_.config(), launch, {}) : counts.duration_ns;
  };
  return advise(session_.config(), launch, counts, {time_alone, duration_ns, options_.exact});
}

}  // namespace memwarp
