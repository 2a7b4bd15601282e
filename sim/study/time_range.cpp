#include "sim/study/time_range.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <optional>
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
constexpr double kChangedConfigWidening = 1.5;

const TimeErrors& nearest_errors(const GpuConfig& config) {
  return *std::ranges::max_element(shipped_time_errors(), {}, [&](const TimeErrors& errors) {
    return std::tuple(errors.gpu == config.name, errors.architecture == config.architecture(),
                      errors.kernels);
  });
}

/// Such as "its l2.size was changed". Nothing for a built-in GPU as it is shipped.
std::optional<std::string> change_of(const GpuConfig& config) {
  if (std::ranges::count(builtin_gpu_names(), config.name) == 0) return "it is a config of your own";
  const GpuConfig shipped = load_gpu(config.name);
  const auto changed = std::ranges::find_if(config_keys(), [&](const ConfigKey& key) {
    return !key.name.starts_with("energy.") && key.text(config) != key.text(shipped);
  });
  if (changed == config_keys().end()) return std::nullopt;
  return fmt::format("its config was changed, first in {}", changed->name);
}

std::string origin_text(const GpuConfig& config, const TimeErrors& errors,
                        const std::optional<std::string>& change, double widening) {
  if (widening == 1)
    return fmt::format("The {} was measured: the range is from the errors on {} real kernels.", errors.gpu,
                       errors.kernels);
  return fmt::format(
      "No real kernel was measured on this {}{}. It inherits the errors of the {} on {} kernels, taken "
      "{:.3g} "
      "times as wide.",
      config.name, change ? ", for " + *change : "", errors.gpu, errors.kernels, widening);
}

std::string unmeasured_parts(const RunResult& run, const Margins& margins, bool is_same_chip) {
  std::set<std::string> remarks;
  for (const LaunchResult& launch : run.launches) {
    if (launch.roofline.pipe == "tensor" && !is_same_chip)
      remarks.insert(
          " A time that this architecture's tensor cores decide was never compared with hardware: their rate "
          "is the data sheet's.");
    if (!margins.by_bound.contains(bound_class(launch)))
      remarks.insert(fmt::format(" No measured kernel had the bound '{}', so it gets the widest range.",
                                 bound_class(launch)));
  }
  return join({remarks.begin(), remarks.end()}, "");
}

}  // namespace

TimeRange time_range_of(const RunResult& run, const GpuConfig& config) {
  const TimeErrors& errors = nearest_errors(config);
  const Margins& margins = run.warm ? errors.warm : errors.cold;
  const std::optional<std::string> change = change_of(config);
  const bool is_measured = errors.gpu == config.name;
  const bool is_same_chip = errors.architecture == config.architecture();
  const double inheritance = is_same_chip ? kSameArchitectureWidening : kOtherArchitectureWidening;
  const double widening = (is_measured ? 1 : inheritance) * (change ? kChangedConfigWidening : 1);
  const auto around = [&](double time_us, double margin) {
    return TimeInterval{time_us / (1 + widening * margin), time_us * (1 + widening * margin)};
  };

  TimeRange range{.whole = around(run.time_us, run.launches.empty() ? margins.overall : 0),
                  .basis = change        ? "changed"
                           : is_measured ? "measured"
                                         : "inherited",
                  .errors_of = errors.gpu,
                  .tie_share = errors.tie_share};
  for (const LaunchResult& launch : run.launches) {
    const TimeInterval& own =
        range.launches.emplace_back(around(launch.time_us, margins.of(bound_class(launch))));
    // A run's launches are much alike, so their errors add up and do not cancel.
    range.whole.low_us += own.low_us - launch.time_us;
    range.whole.high_us += own.high_us - launch.time_us;
  }
  range.text = origin_text(config, errors, change, widening) + unmeasured_parts(run, margins, is_same_chip);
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
