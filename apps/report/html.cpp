#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "apps/report/assets.hpp"
#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "traces/file/json_text.hpp"
#include "traces/ptx/compile/compiled_files.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t kMaxShownSourceBytes = 1 << 20;
/// A page of a large sweep holds the launches of only this many runs.
constexpr size_t kMaxDetailedRuns = 64;

std::string asset(std::string_view name) {
  return std::string(*find_embedded(embedded_report_assets(), name));
}

/// A path may come from a #line, from PTX, or from someone else's trace or report, and so may name any file.
std::optional<std::string> source_of(const std::string& path) {
  constexpr std::string_view kBuiltIn = "kernels/";
  if (!ptx::was_compiled(path)) {
    const auto text = path.starts_with(kBuiltIn)
                          ? find_embedded(embedded_kernels(), path.substr(kBuiltIn.size()))
                          : std::nullopt;
    return text ? std::optional(std::string(*text)) : std::nullopt;
  }
  const std::set<std::string> kinds{".cu", ".cuh", ".h", ".hpp", ".inl", ".ptx"};
  if (!kinds.contains(lower_case(fs::path(path).extension().string()))) return std::nullopt;
  try {
    return read_text_file(path, kMaxShownSourceBytes);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string html_page(const Json& data) {
  std::string escaped;
  for (const char letter : json_text(data, -1)) escaped += letter == '<' ? "\\u003c" : std::string(1, letter);
  std::string scripts;
  for (const char* name : {"elements.js", "charts.js", "warp.js", "memory_chart.js", "source.js", "launch.js",
                           "sweep.js", "model.js", "validation.js", "main.js"})
    scripts += asset(name);
  std::string page = asset("report.html");
  // The user's text goes in last, so that nothing in it is taken for a place to fill.
  for (const auto& [place, text] :
       {std::pair<std::string_view, std::string>{"/* style */", asset("report.css")},
        {"/* scripts */", scripts},
        {"\"data goes here\"", escaped}})
    page.replace(page.find(place), place.size(), text);
  return page;
}

std::string html_report(const Results& results) {
  Json data = to_json(Results{{}, results.header});
  std::set<std::string> paths;
  for (const RunResult& run : results.runs) {
    Json& json = data["runs"].emplace_back(to_json(run, true));
    json["dram_bytes"] = run.dram_bytes();
    json["footprint_bytes"] = run.footprint_bytes();
    json["sampled"] = is_sampled(run);
    if (data["runs"].size() > kMaxDetailedRuns && !run.launches.empty()) {
      json["launches"].clear();
      json["launches_left_out"] = true;
    }
    for (Json& launch : json["launches"]) {
      if (launch["detail"].is_object()) launch["detail"].erase("blocks");
      for (const Json& line : launch["lines"]) paths.insert(line["path"].get<std::string>());
    }
  }
  data["sources"] = Json::object();
  for (const std::string& path : paths) {
    if (const auto text = source_of(path)) data["sources"][path] = *text;
  }
  return html_page(data);
}

}  // namespace memwarp
