#include "apps/report/compression_report.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "common/csv.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

std::string ratio_name(double ratio) { return fmt::format("{:.3g}:1", ratio); }

}  // namespace

std::string compression_comparison_text(const RunResult& run) {
  if (!run.findings.contains("compression_comparison")) return "";
  const Json& found = run.findings["compression_comparison"];
  Table cases("lrrrrr");
  cases.add({"", "P, L1 - L2", "P, L2 - DRAM", "time", "speed-up", "energy"});
  for (const auto& [key, name] : {std::pair{"without", "without compression"},
                                  {"with", "with it, as configured"},
                                  {"pessimistic", "pessimistic"},
                                  {"optimistic", "optimistic"}}) {
    const Json& one = found.at(key);
    cases.add({name, format_bytes(one.at("l1_l2_bytes")), format_bytes(one.at("dram_bytes")),
               format_time(one.at("time_us")), fmt::format("{:.2f}x", one.at("speedup").get<double>()),
               format_energy(one.at("energy_j"))});
  }
  Table bytes("lr");
  for (const auto& [key, name] : {std::pair{"requested", "sectors that the kernel touched"},
                                  {"saved_by_cache_reuse", "less what the caches save without compression"},
                                  {"saved_by_compression", "less what compression saves in each transfer"},
                                  {"saved_by_further_reuse", "less the further reuse that it brings"},
                                  {"added_by_metadata", "plus its metadata"},
                                  {"moved", "moved to and from DRAM"}}) {
    const double value = found.at("dram_bytes").at(key);
    bytes.add({name, (value < 0 ? "-" : "") + format_bytes(std::abs(value))});
  }
  return fmt::format(
      "compression, on the same trace and data. The shipped algorithm is measured on Hopper, and assumed "
      "elsewhere\n{}\n{}",
      cases.render(2), bytes.render(2));
}

std::string compressibility_text(const Compressibility& result, bool exact) {
  Table table("llrl" + std::string(result.ratios.size() + 1, 'r'));
  std::vector<std::string> header{"tensor", "type", "bytes", "algorithm"};
  std::ranges::transform(result.ratios, std::back_inserter(header), ratio_name);
  header.emplace_back("stored");
  table.add(header);
  bool sampled = false;
  for (const Compressibility::Row& row : result.rows) {
    std::vector<std::string> cells{"", "", "", row.algorithm};
    if (row.algorithm == result.rows.front().algorithm)
      cells = {row.tensor, row.type, format_bytes(static_cast<double>(row.bytes)), row.algorithm};
    std::ranges::transform(row.shares, std::back_inserter(cells), share_as_percent);
    cells.push_back(share_as_percent(row.stored_share));
    table.add(std::move(cells));
    sampled = sampled || (!exact && row.bytes > kSampledUnits * result.unit_bytes);
  }
  return printable(fmt::format(
      "The share of {}-byte units at each ratio. A tensor's first row is the GPU's own algorithms.\nThe "
      "shipped "
      "one is measured on Hopper, and assumed elsewhere.\n\n{}{}",
      result.unit_bytes, table.render(),
      sampled ? fmt::format("\nLarge tensors are judged by {} of their units; --exact takes all.\n",
                            with_commas(kSampledUnits))
              : ""));
}

std::string compressibility_json(const Compressibility& result) {
  Json tensors = Json::array();
  for (const Compressibility::Row& row : result.rows) {
    if (row.algorithm == result.rows.front().algorithm)
      tensors.push_back({{"name", row.tensor}, {"type", row.type}, {"bytes", row.bytes}});
    tensors.back()["algorithms"][row.algorithm] = {{"shares", row.shares},
                                                   {"stored_share", row.stored_share}};
  }
  return json_text({{"schema", kResultsSchema},
                    {"unit_bytes", result.unit_bytes},
                    {"ratios", result.ratios},
                    {"warnings", result.warnings},
                    {"tensors", tensors}}) +
         "\n";
}

std::string compressibility_csv(const Compressibility& result) {
  std::vector<std::string> header{"tensor", "type", "bytes", "algorithm", "stored_share"};
  for (const double ratio : result.ratios) header.push_back(fmt::format("share_at_{:.3g}", ratio));
  std::string text = csv_line(header);
  for (const Compressibility::Row& row : result.rows) {
    std::vector<std::string> cells{row.tensor, row.type, std::to_string(row.bytes), row.algorithm,
                                   fmt::format("{}", row.stored_share)};
    for (const double share : row.shares) cells.push_back(fmt::format("{}", share));
    text += csv_line(cells);
  }
  return text;
}

}  // namespace memwarp
