#include "sim/analysis/energy_events.hpp"

#include <map>

namespace memwarp {
namespace {

void count_arithmetic(const Totals& totals, EnergyEvents& events) {
  InstructionEnergies& count = events.instructions;
  const std::map<OpClass, double*> kinds{{OpClass::kFp16, &count.fp16},
                                         {OpClass::kFp32, &count.fp32},
                                         {OpClass::kIntegerMultiply, &count.fp32},
                                         {OpClass::kFp64, &count.fp64},
                                         {OpClass::kShuffle, &count.shared}};
  for (const auto& [op, counts] : totals.classes) {
    events.tensor_macs += counts.tensor_macs;
    if (is_issued(op) && !has_addresses(op) && counts.tensor_macs == 0)
      *(kinds.contains(op) ? kinds.at(op) : &count.integer) += counts.warp_instructions;
  }
}

}  // namespace

Energy energy_of(const GpuConfig& config, const Totals& totals, double duration_ns) {
  using enum Counter;
  const double sector_bytes = config.sector_bytes;
  EnergyEvents events{
      .shared_wavefronts = totals.sum(kWavefronts, {}, Space::kShared),
      .l1_bytes = totals.sum(kSectors) * sector_bytes,
      .l2 = {totals.sum(kL2Requests), totals.l2_read_sectors() * sector_bytes,
             totals.l2_write_sectors() * sector_bytes},
      .dram = {totals.sum(kDramReads), totals.sum(kDramReadBytes), totals.sum(kDramWriteBytes)},
      .row_activations = totals.sum(kRowActivations),
      .seconds = duration_ns * 1e-9};
  events.instructions.global =
      totals.sum(kRequests, {}, Space::kGlobal) + totals.sum(kRequests, {}, Space::kLocal);
  events.instructions.shared =
      totals.sum(kRequests) - events.instructions.global - totals.sum(kRequests, OpClass::kCopyIn);
  count_arithmetic(totals, events);
  return energy_of(events, config.energy, config.dram.row_bytes);
}

}  // namespace memwarp
