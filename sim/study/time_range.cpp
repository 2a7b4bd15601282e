#include "sim/study/time_range.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/time_errors.hpp"

namespace memwarp {
namespace {

// No measurement gives these factors on the margins. They are judgements.
constexpr double kSameArchitectureWidening = 1.25;
constexpr double kOtherArchitectureWidening = 2;
constexpr double kOtherVendorWidening = 4;
constexpr double kChangedConfigWidening = 1.5;

const TimeErrors& nearest_errors(const GpuConfig& config) {
  return *std::ranges::max_element(shipped_time_errors(), {}, [&](const TimeErrors& errors) {
    return std::tuple(errors.gpu == config.name, errors.architecture == config.architecture(),
                      errors.kernels);
  });
}

/// Whether it is anything but a built-in GPU as it is shipped. Energies do not bear on the time.
bool is_changed(const GpuConfig& config) {
  return std::ranges::count(builtin_gpu_names(), config.name) == 0 ||
         config_values(config, false) != config_values(load_gpu(config.name), false);
}

std::string origin_text(const GpuConfig& config, const TimeErrors& errors, bool changed, double widening) {
  if (widening == 1)
    return fmt::format("from the errors on {} kernels measured on the {}", errors.kernels, errors.gpu);
  return fmt::format("{} {} was not measured, and inherits the {}'s errors, {:.3g} times as wide",
                     changed ? "this changed" : "the", changed ? "config" : config.name, errors.gpu,
                     widening);
}

std::vector<std::string> range_caveats(const RunResult& run, const GpuConfig& config, const Margins& margins,
                                       bool is_same_chip) {
  std::set<std::string> caveats;
  if (!config.runs_cuda)
    caveats.insert(
        fmt::format("This is a what-if, and is not validated: the {} does not run CUDA. NVIDIA's "
                    "instructions are timed on its lines, banks and caches.",
                    config.name));
  for (const LaunchResult& launch : run.launches) {
    if (launch.roofline.pipe == "tensor" && !is_same_chip)
      caveats.insert(
          "A time that this architecture's tensor cores decide was never compared with hardware: their rate "
          "is the data sheet's.");
    if (!margins.by_bound.contains(bound_class(launch)))
      caveats.insert(fmt::format("No measured kernel had the bound '{}', so it gets the widest range.",
                                 bound_class(launch)));
  }
  return {caveats.begin(), caveats.end()};
}

}  // namespace

TimeRange time_range_of(const RunResult& run, const GpuConfig& config) {
  const TimeErrors& errors = nearest_errors(config);
  const Margins& margins = run.warm ? errors.warm : errors.cold;
  const bool changed = is_changed(config);
  const bool is_measured = errors.gpu == config.name;
  const bool is_same_chip = config.runs_cuda && errors.architecture == config.architecture();
  const double inheritance = is_same_chip       ? kSameArchitectureWidening
                             : config.runs_cuda ? kOtherArchitectureWidening
                                                : kOtherVendorWidening;
  const double widening = (is_measured ? 1 : inheritance) * (changed ? kChangedConfigWidening : 1);
  const auto around = [&](double time_us, double margin) {
    return TimeInterval{time_us / (1 + widening * margin), time_us * (1 + widening * margin)};
  };

  TimeRange range{.whole = around(run.time_us, run.launches.empty() ? margins.overall : 0),
                  .basis = changed       ? "changed"
                           : is_measured ? "measured"
                                         : "inherited",
                  .errors_of = errors.gpu,
                  .tie_share = errors.tie_share,
                  .text = origin_text(config, errors, changed, widening),
                  .caveats = range_caveats(run, config, margins, is_same_chip)};
  for (const LaunchResult& launch : run.launches) {
    const TimeInterval& own =
        range.launches.emplace_back(around(launch.time_us, margins.of(bound_class(launch))));
    // A run's launches are much alike, so their errors add up and do not cancel.
    range.whole.low_us += own.low_us - launch.time_us;
    range.whole.high_us += own.high_us - launch.time_us;
  }
  return range;
}

double tie_share(const RunResult& a, const RunResult& b) {
  const auto of = [](const RunResult& run) { return run.time_range ? run.time_range->tie_share : 0; };
  return std::max({of(a), of(b), kNoiseShare});
}

bool times_tie(const RunResult& a, const RunResult& b, double ties) {
  double doubt_us = ties * tie_share(a, b) * std::min(a.time_us, b.time_us);
  for (const RunResult* run : {&a, &b}) {
    for (const LaunchResult& launch : run->launches) doubt_us += launch.time_error_us;
  }
  return std::abs(a.time_us - b.time_us) <= doubt_us;
}

}  // namespace memwarp
