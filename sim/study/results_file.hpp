#pragma once

#include <cstdint>
#include <vector>

#include "common/files.hpp"
#include "sim/study/run_result.hpp"

namespace memwarp {

/// Results as JSON, there and back. docs/commands.md lists the fields.
constexpr int kResultsSchema = 1;
constexpr uint64_t kMaxResultsBytes = uint64_t{1} << 30;

struct Results {
  std::vector<RunResult> runs;
  /// The other fields of the top level.
  nlohmann::ordered_json header = nlohmann::ordered_json::object();
};

/// The launches' detail is left out unless it is asked for.
nlohmann::ordered_json to_json(const RunResult& run, bool with_detail = false);
nlohmann::ordered_json to_json(const Results& results, bool with_detail = false);
/// `path` is for the errors.
Results parse_results(std::string_view text, const fs::path& path);
Results load_results(const fs::path& path);

}  // namespace memwarp
