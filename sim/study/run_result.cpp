#include "sim/study/run_result.hpp"

#include <algorithm>

namespace memwarp {

std::optional<double> RunResult::figure(std::string_view name) const {
  if (name == "time_us") return time_us;
  if (name == "energy_j") return energy_j;
  if (name == "hazard_count" && hazards_searched) return hazards.size();
  if (name == "footprint_bytes" || (name == "weight_bytes" && weight_bytes)) return footprint_bytes();
  const auto found = std::ranges::find(figures, name, &RunFigures::value_type::first);
  return found == figures.end() ? std::nullopt : std::optional(found->second);
}

std::optional<TimeInterval> RunResult::interval_of(const LaunchResult& launch) const {
  if (!time_range || time_range->launches.size() != launches.size()) return std::nullopt;
  return time_range->launches[&launch - launches.data()];
}

double RunResult::launches_time_us() const {
  double total_us = 0;
  for (const LaunchResult& launch : launches) total_us += launch.time_us;
  return total_us;
}

double RunResult::dirty_bytes_left() const {
  double bytes = 0;
  for (const LaunchResult& launch : launches)
    bytes = (warm ? 0 : bytes) + static_cast<double>(launch.dirty_bytes_left);
  return bytes;
}

double RunResult::dram_bytes() const {
  // A model's step is added up from kernels that it does not list.
  if (launches.empty()) return figure("dram_bytes").value_or(0);
  double bytes = 0;
  for (const LaunchResult& launch : launches)
    bytes += launch.traffic.l2_dram.read + launch.traffic.l2_dram.write;
  return bytes;
}

double RunResult::footprint_bytes() const {
  if (weight_bytes || launches.empty()) return static_cast<double>(weight_bytes.value_or(0));
  double bytes = 0;
  for (const BufferResult& buffer : launches.back().buffers)
    bytes += static_cast<double>(buffer.allocated_bytes);
  return bytes;
}

}  // namespace memwarp
