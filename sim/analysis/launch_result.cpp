#include "sim/analysis/launch_result.hpp"

#include <fmt/core.h>

#include "common/error.hpp"
#include "sim/analysis/detail.hpp"
#include "sim/analysis/energy_events.hpp"
#include "sim/analysis/metrics.hpp"

namespace memwarp {
namespace {

MetricValues evaluate(const MetricInputs& inputs, bool for_line) {
  MetricValues values;
  for (const Metric& metric : all_metrics()) {
    if (for_line && metric.scope != Metric::Scope::kLineToo) continue;
    // Sampling can leave a fraction in a count.
    const double value = metric.compute(inputs);
    values.emplace_back(metric.name,
                        metric.unit.empty() || metric.unit == "bytes" ? std::round(value) : value);
  }
  return values;
}

/// An atomic both reads and writes.
ReadWrite logical_bytes(const Totals& totals, Space space) {
  const auto bytes = [&](OpClass op) { return totals.sum(Counter::kLogicalBytes, op, space); };
  return {std::round(bytes(OpClass::kLoad) + bytes(OpClass::kBulkLoad) + bytes(OpClass::kAtomic)),
          std::round(bytes(OpClass::kStore) + bytes(OpClass::kBulkStore) + bytes(OpClass::kAtomic) +
                     bytes(OpClass::kCopyIn))};
}

/// What a bulk copy loads from global memory it writes to shared memory, and the other way round.
ReadWrite shared_bytes(const Totals& totals) {
  const ReadWrite by_lanes = logical_bytes(totals, Space::kShared);
  const auto in_bulk = [&](OpClass op) { return totals.sum(Counter::kLogicalBytes, op, Space::kGlobal); };
  return {by_lanes.read + std::round(in_bulk(OpClass::kBulkStore) + totals.operand_bytes),
          by_lanes.write + std::round(in_bulk(OpClass::kBulkLoad))};
}

Traffic traffic_of(const Totals& totals, int sector_bytes) {
  const ReadWrite global = logical_bytes(totals, Space::kGlobal);
  const ReadWrite local = logical_bytes(totals, Space::kLocal);
  const auto whole = [&](Counter counter) { return std::round(totals.sum(counter)); };
  return {{global.read + local.read, global.write + local.write},
          {std::round(totals.l2_read_sectors()) * sector_bytes,
           std::round(totals.l2_write_sectors()) * sector_bytes},
          {whole(Counter::kDramReadBytes), whole(Counter::kDramWriteBytes)}};
}

std::vector<BufferResult> buffer_results(const GpuConfig& config, const LaunchInfo& launch,
                                         const LaunchCounts& counts, const LaunchTotals& totals) {
  std::vector<BufferResult> results;
  const auto add = [&](const std::string& name, uint64_t bytes, Space space, uint32_t index,
                       bool even_if_untouched) {
    const auto found = totals.by_buffer.find({space, index});
    if (found == totals.by_buffer.end() && !even_if_untouched) return;
    const Totals own = found == totals.by_buffer.end() ? Totals{} : found->second;
    const auto share = counts.stored_shares.find(index);
    const bool granted = share != counts.stored_shares.end();
    results.push_back(
        {name,
         bytes,
         traffic_of(own, config.sector_bytes),
         {index != Site::kNone && launch.buffers[index].compressible, granted, granted ? share->second : 1,
          std::round(own.sum(Counter::kDramSavedBytes)), std::round(own.sum(Counter::kMetadataBytes))},
         energy_of(config, own, 0).total()});
  };
  for (uint32_t index = 0; index < launch.buffers.size(); ++index) {
    const BufferInfo& buffer = launch.buffers[index];
    const bool made_by_compiler = buffer.name.starts_with('$') || buffer.name.starts_with("__");
    add(buffer.name, buffer.bytes, Space::kGlobal, index, !made_by_compiler);
  }
  const uint64_t resident_blocks =
      std::min(uint64_t{1} * counts.occupancy.blocks * config.sm.count, launch.grid.count());
  add("(local memory)", resident_blocks * launch.warps_per_block() * kWarpSize * launch.local_bytes,
      Space::kLocal, Site::kNone, false);
  add("(in no buffer)", 0, Space::kGlobal, Site::kNone, false);
  return results;
}

}  // namespace

double LaunchResult::metric(std::string_view name) const {
  for (const auto& [key, value] : metrics) {
    if (key == name) return value;
  }
  throw InputError("the result has no metric named '{}'", name);
}

LaunchResult analyse(const GpuConfig& config, const LaunchInfo& launch, const LaunchCounts& counts,
                     bool with_detail) {
  const LaunchTotals totals = add_up(launch, counts);
  LaunchResult result{.kernel = launch.kernel,
                      .grid = launch.grid,
                      .block = launch.block,
                      .time_us = counts.duration_ns / 1000,
                      .time_error_us = counts.duration_error_ns / 1000,
                      .skipped_blocks = counts.skipped_blocks,
                      .bound = find_bound(counts, totals.all),
                      .occupancy_limiter = std::string(counts.occupancy.limiter),
                      .dirty_bytes_left = counts.dirty_bytes_left,
                      .metrics = evaluate({config, launch, counts, totals.all}, false),
                      .traffic = traffic_of(totals.all, config.sector_bytes),
                      .shared_bytes = shared_bytes(totals.all),
                      .buffers = buffer_results(config, launch, counts, totals),
                      .energy = energy_of(config, totals.all, counts.duration_ns),
                      .energy_uncertainty = config.energy.uncertainty,
                      .roofline = roofline_of(config, totals.all)};
  if (with_detail) result.detail = launch_detail(config, launch, counts, totals);
  for (const auto& [source, line_totals] : totals.by_line) {
    result.lines.push_back(
        {launch.code.files[source.file], source.line, evaluate({config, launch, counts, line_totals}, true)});
  }
  return result;
}

}  // namespace memwarp
