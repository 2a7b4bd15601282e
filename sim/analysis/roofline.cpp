#include "sim/analysis/roofline.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace memwarp {
namespace {

/// Operations per SM and cycle. A tensor core's depend on the types and the sparsity, so they are taken from
/// the launch.
std::pair<std::string, double> peak_of(OpClass op, const Totals::ClassCounts& counts, const SmConfig& sm) {
  if (op == OpClass::kGroupTensor)
    return {"tensor", counts.operations / counts.tensor_macs * sm.tensor.group_macs_per_cycle};
  if (counts.tensor_macs > 0)
    return {"tensor",
            counts.operations / counts.tensor_macs *
                (op == OpClass::kTensor ? sm.tensor.macs_per_cycle : sm.tensor.narrow_macs_per_cycle)};
  if (op == OpClass::kFp16) return {"fp16", 2 * sm.results_per_cycle.fp16};
  if (op == OpClass::kFp64) return {"fp64", 2 * sm.results_per_cycle.fp64};
  return {"fp32", 2 * sm.results_per_cycle.fp32};
}

/// Lanes that share their data get more from a wavefront than a word for each bank.
Roofline::Level l1_level(const GpuConfig& config, const Totals& totals) {
  const auto without_constants = [&](Counter counter) {
    return totals.sum(counter) - totals.sum(counter, {}, Space::kConstant);
  };
  const double bytes = without_constants(Counter::kLogicalBytes) -
                       totals.sum(Counter::kLogicalBytes, OpClass::kCopyIn) + totals.operand_bytes;
  const double bank_bytes = config.sm.banks().row_bytes();
  const double bulk_bytes = totals.sum(Counter::kLogicalBytes, OpClass::kBulkLoad) +
                            totals.sum(Counter::kLogicalBytes, OpClass::kBulkStore) + totals.operand_bytes;
  const double wavefronts = without_constants(Counter::kWavefronts) + bulk_bytes / bank_bytes;
  const double bytes_per_cycle = std::max(bank_bytes, wavefronts > 0 ? bytes / wavefronts : 0);
  return {std::round(bytes), bytes_per_cycle * config.sm.count * config.sm.clock_mhz / 1000};
}

/// Reads and writes have links of their own, and share the slices, so the roof is that of the launch's mix.
Roofline::Level l2_level(const GpuConfig& config, const Totals& totals) {
  const double written = totals.l2_write_sectors() * config.sector_bytes;
  const double bytes = totals.l2_read_sectors() * config.sector_bytes + written;
  const double writes = bytes > 0 ? written / bytes : 0;
  const double reads = 1 - writes;
  const CrossbarConfig& links = config.crossbar;
  const double cycles_per_byte = std::max(
      {(reads / config.l2.read_bytes_per_cycle + writes / config.l2.write_bytes_per_cycle) / config.l2.slices,
       std::max(reads, writes) / links.gpc_bytes_per_cycle / std::min(links.gpcs, config.sm.count),
       std::max(reads / links.sm_read_bytes_per_cycle, writes / links.sm_write_bytes_per_cycle) /
           (ceil_div(config.sm.count, links.sms_per_port) * links.sms_per_port)});
  return {std::round(bytes), config.l2.clock_mhz / 1000 / cycles_per_byte};
}

}  // namespace

Roofline roofline_of(const GpuConfig& config, const Totals& totals) {
  Roofline roofline;
  std::pair<OpClass, Totals::ClassCounts> busiest{OpClass::kFp32, {}};
  for (const auto& entry : totals.classes) {
    roofline.operations += entry.second.operations;
    if (entry.second.operations > busiest.second.operations) busiest = entry;
  }
  const double sm_gigacycles = config.sm.count * config.sm.clock_mhz / 1000;
  std::tie(roofline.pipe, roofline.peak_gop_per_s) = peak_of(busiest.first, busiest.second, config.sm);
  roofline.peak_gop_per_s *= sm_gigacycles;
  roofline.operations = std::round(roofline.operations);

  roofline.levels = {l1_level(config, totals), l2_level(config, totals),
                     Roofline::Level{std::round(totals.dram_bytes()), config.dram.peak_gb_per_s()}};
  return roofline;
}

}  // namespace memwarp
