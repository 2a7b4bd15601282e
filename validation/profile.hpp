#pragma once

#include <map>

#include "sim/study/run.hpp"

namespace memwarp {

/// One launch in a profile from Nsight Compute. The values are in base units.
struct ProfiledLaunch {
  std::string kernel;
  std::map<std::string, double, std::less<>> metrics;
};

constexpr uint64_t kMaxProfileBytes = 1 << 28;
constexpr std::string_view kDurationMetric = "gpu__time_duration.sum";

/// The raw or the details page of `ncu --csv`, with whatever else the profiled program printed before it.
std::vector<ProfiledLaunch> parse_profile(std::string_view text, const std::string& file);
/// Such a file, or a .ncu-rep, which needs Nsight Compute to read it.
std::vector<ProfiledLaunch> load_profile(const fs::path& path);
/// Nsight Compute's command: MEMWARP_NCU if that is set, or else on PATH or in the toolkit. Empty if there is
/// none.
fs::path find_ncu();
/// Runs this program with `arguments` under Nsight Compute, which flushes the caches before each launch.
std::vector<ProfiledLaunch> profile_this_program(const std::vector<std::string>& arguments,
                                                 const std::vector<std::string>& metrics);

/// Gives each launch the figures of the next profiled launch of the same kernel.
void attach_profile(const std::vector<ProfiledLaunch>& profile, const std::string& file, RunResult& run);

}  // namespace memwarp
