#include "hwmodels/config/limits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace memwarp {
namespace {

using Given = const GpuConfig&;

uint64_t lines_per_slice(Given c) { return c.l2.size / c.l2.slices / c.line_bytes; }

/// Lines that do not make up a whole set are lost.
bool fills_sets(Given c, uint64_t ways) {
  constexpr uint64_t kMostLostPercent = 2;
  return 100 * (lines_per_slice(c) % ways) <= kMostLostPercent * lines_per_slice(c);
}

void take_nearest_ways(GpuConfig& c) {
  for (int distance = 1; !fills_sets(c, c.l2.ways); ++distance) {
    for (const int ways : {c.l2.ways + distance, c.l2.ways - distance}) {
      if (fills_sets(c, ways) && !fills_sets(c, c.l2.ways)) c.l2.ways = ways;
    }
  }
}

double nearest_ratio(Given c, double ratio) {
  const double sectors = 1.0 * c.compression.unit_bytes / c.sector_bytes;
  return sectors / std::max(std::round(sectors / ratio), 1.0);
}

/// The slack lets 1.3 stand for 4:3.
bool has_whole_ratios(Given c) {
  return std::ranges::all_of(c.compression.ratios, [&](double ratio) {
    return std::abs(nearest_ratio(c, ratio) / ratio - 1) < 0.03;
  });
}

void take_nearest_ratios(GpuConfig& c) {
  std::vector<double>& ratios = c.compression.ratios;
  for (double& ratio : ratios) ratio = nearest_ratio(c, ratio);
  ratios.erase(std::ranges::unique(ratios).begin(), ratios.end());
}

/// Each bank is open for half of the time at least.
double longest_bank_refresh_ns(Given c) { return c.dram.refresh_interval_ns * c.dram.banks / 2; }

void take_narrower_channels(GpuConfig& c) {
  constexpr int kNarrowestBits = 8;
  if (const int bits = std::gcd(c.dram.bus_bits, c.dram.channel_bits); bits >= kNarrowestBits)
    c.dram.channel_bits = bits;
}

// clang-format off
constexpr std::array kLimits = std::to_array<ConfigLimit>({
    {"sector_bytes", "not exceed", "line_bytes", [](Given c) { return c.sector_bytes <= c.line_bytes; }},
    {"compression.unit_bytes", "not exceed", "line_bytes", [](Given c) { return c.compression.unit_bytes <= c.line_bytes; }},
    {"compression.unit_bytes", "be at least", "sector_bytes", [](Given c) { return c.compression.unit_bytes >= c.sector_bytes; }},
    {"compression.ratios", "each leave a whole count of the sectors in", "compression.unit_bytes", has_whole_ratios, take_nearest_ratios},
    {"sm.shared_size", "not exceed", "l1.size", [](Given c) { return c.sm.shared_size <= c.l1.size; }},
    {"l1.ways", "not exceed the lines in", "l1.size",
     [](Given c) { return uint64_t{1} * c.l1.ways * c.line_bytes <= c.l1.size; },
     [](GpuConfig& c) { c.l1.ways = static_cast<int>(c.l1.size / c.line_bytes); }},

    {"crossbar.gpcs", "not exceed", "sm.count",
     [](Given c) { return c.crossbar.gpcs <= c.sm.count; },
     [](GpuConfig& c) { c.crossbar.gpcs = c.sm.count; }},
    {"crossbar.latency_spread_cycles", "not exceed twice", "crossbar.latency_cycles",
     [](Given c) { return c.crossbar.latency_spread_cycles <= 2 * c.crossbar.latency_cycles; },
     [](GpuConfig& c) { c.crossbar.latency_spread_cycles = 2 * c.crossbar.latency_cycles; }},

    {"l2.slices", "be at least", "l2.partitions", [](Given c) { return c.l2.slices >= c.l2.partitions; }},
    {"l2.size", "give a line to each of", "l2.slices", [](Given c) { return lines_per_slice(c) > 0; }},
    {"l2.ways", "divide, to within 2%, each slice's lines of", "l2.size",
     [](Given c) { return fills_sets(c, c.l2.ways); }, take_nearest_ways},
    {"l2.fetch_bytes", "not exceed", "line_bytes",
     [](Given c) { return c.l2.fetch_bytes <= c.line_bytes; },
     [](GpuConfig& c) { c.l2.fetch_bytes = c.line_bytes; }},
    {"l2.interleave_bytes", "be at least", "line_bytes",
     [](Given c) { return c.l2.interleave_bytes >= c.line_bytes; },
     [](GpuConfig& c) { c.l2.interleave_bytes = c.line_bytes; }},
    {"l2.partition_mask", "have no bit below", "line_bytes", [](Given c) { return c.l2.partition_mask % c.line_bytes == 0; }},
    {"compression.metadata_cache_size", "be 0, or give a sector to each of", "l2.slices",
     [](Given c) { return c.compression.metadata_cache_size == 0 ||
                          c.compression.metadata_cache_size >= uint64_t{1} * c.l2.slices * c.sector_bytes; },
     [](GpuConfig& c) { c.compression.metadata_cache_size = 0; }},

    {"l3.size", "be 0, or give 50 sets to each channel of", "dram.bus_bits",
     [](Given c) { return c.l3.size == 0 || c.l3.size / c.dram.channels() / c.line_bytes >= 50U * c.l3.ways; }},

    {"dram.channel_bits", "divide", "dram.bus_bits",
     [](Given c) { return c.dram.bus_bits % c.dram.channel_bits == 0; }, take_narrower_channels},
    {"dram.interleave_bytes", "be at least", "line_bytes",
     [](Given c) { return c.dram.interleave_bytes >= c.line_bytes; },
     [](GpuConfig& c) { c.dram.interleave_bytes = c.line_bytes; }},
    {"dram.interleave_bytes", "not exceed", "dram.row_bytes",
     [](Given c) { return c.dram.interleave_bytes <= c.dram.row_bytes; },
     [](GpuConfig& c) { c.dram.interleave_bytes = c.dram.row_bytes; }},
    {"dram.bank_groups", "not exceed", "dram.banks", [](Given c) { return c.dram.bank_groups <= c.dram.banks; }},
    {"dram.bank_refresh_ns", "not exceed half of dram.banks times", "dram.refresh_interval_ns",
     [](Given c) { return c.dram.bank_refresh_ns <= longest_bank_refresh_ns(c); },
     [](GpuConfig& c) { c.dram.bank_refresh_ns = longest_bank_refresh_ns(c); }},
});
// clang-format on

}  // namespace

std::span<const ConfigLimit> config_limits() { return kLimits; }

}  // namespace memwarp
