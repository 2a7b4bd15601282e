#pragma once

#include <array>
#include <map>

#include "validation/suite/cases.hpp"
#include "validation/validate.hpp"

namespace memwarp {

/// A figure that cases are compared in.
struct Quantity {
  const char* name;
  const char* title;
  const char* metric = nullptr;  ///< The counter that is added up over the launches, if it is one.
  /// Up to this, a measurement is mostly of the launch itself, or of what L2 happened to keep.
  double floor = 0;

  bool is_time() const { return std::string_view(name).ends_with("_us"); }
};

constexpr Quantity kColdTime{"cold_us", "time, cold"};
constexpr Quantity kWarmTime{"warm_us", "time, warm"};
constexpr Quantity kBoardEnergy{"energy_j", "energy"};
constexpr std::array kQuantities = std::to_array<Quantity>({
    kColdTime,
    kWarmTime,
    {"instructions", "instructions", "smsp__inst_executed.sum"},
    {"l2_read_sectors", "L2 reads", "lts__t_sectors_srcunit_tex_op_read.sum", 1000},
    {"l2_write_sectors", "L2 writes", "lts__t_sectors_srcunit_tex_op_write.sum", 1000},
    {"dram_read_bytes", "DRAM reads over 1 MB", "dram__bytes_read.sum", 1e6},
    {"dram_write_bytes", "DRAM writes over 8 MB", "dram__bytes_write.sum", 8e6},
    kBoardEnergy,
});

constexpr std::string_view kStallMetricPrefix = "smsp__average_warps_issue_stalled_";

struct Prediction {
  double predicted = 0;
  double measured = 0;

  /// Signed, as a share of the measurement.
  double error() const { return predicted / measured - 1; }
};

/// A case beside its simulation.
struct CaseResult {
  std::string gpu;  ///< The config that made the prediction.
  int architecture = 0;
  std::string id;
  std::string suite;
  std::string family;
  std::string error;  ///< Why it could not be simulated. It then has no figures.
  /// By the quantity's name. Both times are there, and the others if they were measured.
  std::map<std::string, Prediction> figures;
  std::string cold_bound;  ///< bound_class() of the longest launch.
  std::string warm_bound;
  std::string predicted_stall;  ///< The largest, in the launch that took the GPU longest.
  std::string measured_stall;   ///< Empty if stalls were not measured.

  bool is_probe() const { return suite == kProbeSuite; }
};

using ConfiguredCase = std::pair<const GpuConfig*, const SuiteCase*>;

/// Checks every case's arguments before it simulates any.
std::vector<CaseResult> simulate_cases(const std::vector<ConfiguredCase>& cases, const Workers& workers);

nlohmann::ordered_json case_results_json(const std::vector<CaseResult>& results);
/// From the `cases` of a report that `validate --json` wrote.
std::vector<CaseResult> load_case_results(const fs::path& path);

}  // namespace memwarp
