#include "sim/analysis/detail.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "sim/analysis/metrics.hpp"
#include "sim/analysis/warp_view.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

Json busy_shares(const LaunchCounts& counts) {
  Json shares = Json::object();
  for (const auto& [name, unit] :
       {std::pair{"issue", Busy::kIssue}, {"l1", Busy::kL1}, {"l2", Busy::kL2}, {"dram", Busy::kDram}})
    shares[name] = counts.tally.busy[unit] / (counts.duration_ns * kTimePerNs);
  const Figures<Busy>& busy = counts.tally.busy;
  shares["crossbar_read"] =
      std::max(busy[Busy::kL2ToGpc], busy[Busy::kGpcToSm]) / (counts.duration_ns * kTimePerNs);
  shares["crossbar_write"] =
      std::max(busy[Busy::kGpcToL2], busy[Busy::kSmToGpc]) / (counts.duration_ns * kTimePerNs);
  return shares;
}

/// One for each memory instruction and buffer, with each distinct pattern among its samples.
Json accesses(const GpuConfig& config, const LaunchInfo& launch, const LaunchCounts& counts) {
  std::map<Site, Json> found;
  for (size_t index = 0; index < counts.sites.size(); ++index) {
    const Site& site = counts.sites[index];
    if (counts.samples[index].empty() || site.space == Space::kConstant) continue;
    const Instruction& instruction = launch.code.instructions[site.instruction];
    Json views = Json::array();
    for (const WarpAccess& sample : counts.samples[index]) {
      Json view = warp_view(sample, site.space, config);
      const auto is_alike = [&](const Json& other) {
        return other["sectors"] == view["sectors"] && other["wavefronts"] == view["wavefronts"];
      };
      if (std::none_of(views.begin(), views.end(), is_alike)) views.push_back(std::move(view));
    }
    found[site] = {{"path", launch.code.files[instruction.source.file]},
                   {"line", instruction.source.line},
                   {"operation", operation_name(instruction.op)},
                   {"target", target_name(launch, site, counts.samples[index].front())},
                   {"requests", std::round(counts.tally.sites[index][Counter::kRequests])},
                   {"views", views}};
  }
  Json list = Json::array();
  for (auto& [site, json] : found) list.push_back(std::move(json));
  return list;
}

}  // namespace

const BufferInfo* shared_variable_of(const LaunchInfo& launch, const WarpAccess& sample) {
  const auto found = std::ranges::find_if(launch.shared_variables, [&](const BufferInfo& variable) {
    return sample.address[std::countr_zero(sample.lanes)] - variable.address < variable.bytes;
  });
  return found == launch.shared_variables.end() ? nullptr : &*found;
}

std::string target_name(const LaunchInfo& launch, const Site& site, const WarpAccess& sample) {
  if (site.buffer != Site::kNone) return launch.buffers[site.buffer].name;
  const BufferInfo* variable = site.space == Space::kShared ? shared_variable_of(launch, sample) : nullptr;
  return variable != nullptr ? variable->name : fmt::format("{} memory", space_name(site.space));
}

Json launch_detail(const GpuConfig& config, const LaunchInfo& launch, const LaunchCounts& counts,
                   const LaunchTotals& totals) {
  Json detail{{"busy", busy_shares(counts)},    {"accesses", accesses(config, launch, counts)},
              {"sms", config.sm.count},         {"overhead_ns", counts.overhead_ns},
              {"gap_ns", config.launch.gap_ns}, {"line_stall_shares", Json::array()},
              {"samples", Json::array()},       {"blocks", Json::array()}};
  const auto warp_time = [](const Totals& part) {
    return std::accumulate(part.warp_time.values.begin(), part.warp_time.values.end(), 0.0);
  };
  for (const auto& [source, line] : totals.by_line)
    detail["line_stall_shares"].push_back(warp_time(line) / std::max(warp_time(totals.all), 1.0));
  for (const Activity::Traffic& sample : counts.activity.samples)
    detail["samples"].push_back({{"time_ns", sample.time_ns},
                                 {"slices", sample.slices},
                                 {"channels", sample.channels},
                                 {"dram_written", sample.dram_written}});
  for (const Activity::Block& block : counts.activity.blocks)
    detail["blocks"].push_back({block.block_slot, block.start_ns, block.end_ns});
  return detail;
}

const char* operation_name(OpClass op) {
  if (op == OpClass::kAtomic) return "atomic";
  return op == OpClass::kLoad || op == OpClass::kBulkLoad ? "load" : "store";
}

}  // namespace memwarp
