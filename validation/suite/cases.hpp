#pragma once

#include <optional>

#include "validation/profile.hpp"

/// The suite: launches of whole kernels, with what a real GPU made of each.
namespace memwarp {

/// The suite whose cases test one mechanism each. Configs are fitted to it, so it is no test of them.
constexpr std::string_view kProbeSuite = "probes";
constexpr std::array kSuiteTables{"times.csv", "counters.csv", "energy.csv"};

/// One row of times.csv, with its rows of the other tables.
struct SuiteCase {
  struct BoardPower {
    double watts = 0;
    double pass_us = 0;  ///< While the power was measured.
  };

  std::string gpu;  ///< Empty if the table does not say.
  std::string id;
  std::string suite;
  std::string family;
  std::string arguments;  ///< Of `memwarp run`.
  std::string place;      ///< Its file and line.
  fs::path own_kernels;   ///< The folder whose files go before the project's kernels. Empty if there is none.
  double cold_us = 0;     ///< The profiler's durations of its launches.
  double warm_us = 0;     ///< A pass among back-to-back ones, gaps included.
  std::vector<ProfiledLaunch> launches;
  std::optional<BoardPower> power;
};

/// Empty lists choose everything.
struct CaseChoice {
  std::vector<std::string> suites;
  std::vector<std::string> families;
  std::vector<std::string> ids;
  bool quick = false;  ///< Only the cases of quick.txt.

  bool narrows() const { return quick || !suites.empty() || !families.empty() || !ids.empty(); }
};

/// The H100's, which come with the project.
std::vector<SuiteCase> builtin_cases();
/// None if the folder has no times.csv.
std::vector<SuiteCase> load_cases(const fs::path& folder);
/// A name that no case has is an error.
std::vector<SuiteCase> choose_cases(std::vector<SuiteCase> cases, const CaseChoice& choice);

/// The text of times.csv, and of counters.csv.
std::string format_times(const std::vector<SuiteCase>& cases);
std::string format_counters(const std::vector<SuiteCase>& cases);

}  // namespace memwarp
