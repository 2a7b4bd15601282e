#include "sim/sampling/scale_model.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {
namespace {

constexpr int kFewestWholeSms = 48;
constexpr uint64_t kFewestBlocks = 32;

}  // namespace

std::optional<ScaleModel> ScaleModel::of(const GpuConfig& whole, const LaunchInfo& launch, double share) {
  if (share >= 1 || launch.blocks_cooperate() || launch.grid.count() < kFewestBlocks) return std::nullopt;
  // In a quarter, each partition keeps a GPC, two slices and two channels, of not much less than their real
  // size.
  const double fewest = 0.8 * whole.l2.partitions / kQuarter;
  if (whole.sm.count < kFewestWholeSms || whole.crossbar.gpcs < fewest || whole.l2.slices < 2 * fewest ||
      whole.dram.channels() < 2 * fewest)
    return std::nullopt;
  return ScaleModel(whole, share);
}

ScaleModel::ScaleModel(const GpuConfig& whole, double share) : config_(whole), whole_sms_(whole.sm.count) {
  config_.sm.count = static_cast<int>(std::lround(whole.sm.count * share));
  share = 1.0 * config_.sm.count / whole.sm.count;
  // A count is whole, so what rounding does to it is made up for in the rate of each.
  const auto shrink = [&](int& count, int multiple) {
    const double exact = count * share;
    count = std::max(static_cast<int>(std::lround(exact / multiple)), 1) * multiple;
    return exact / count;
  };
  const auto shrink_size = [&](uint64_t& bytes) { bytes = bytes * config_.sm.count / whole_sms_; };
  config_.crossbar.gpc_bytes_per_cycle *= shrink(config_.crossbar.gpcs, config_.l2.partitions);
  config_.crossbar.bridge_bytes_per_cycle *= share;
  const double slice_rate = shrink(config_.l2.slices, config_.l2.partitions);
  config_.l2.read_bytes_per_cycle *= slice_rate;
  config_.l2.write_bytes_per_cycle *= slice_rate;
  shrink_size(config_.l2.size);
  const double channel_rate = shrink(config_.dram.bus_bits, config_.dram.channel_bits);
  config_.dram.data_rate_gbps *= channel_rate;
  config_.l3.bytes_per_cycle *= channel_rate;
  shrink_size(config_.l3.size);
  shrink_size(config_.compression.metadata_cache_size);
  config_.launch.block_interval_ns /= share;
  config_.launch.page_walk_ns /= share;
  config_.launch.warm_page_walk_ns /= share;
  for (auto* pages : {&config_.launch.max_page_walks, &config_.launch.kept_pages})
    *pages = static_cast<int>(std::lround(*pages * share));
  config_.energy.idle_watts *= share;
}

LaunchInfo ScaleModel::part_of(LaunchInfo launch) const {
  launch.grid = {static_cast<uint32_t>(ceil_div(launch.grid.count() * config_.sm.count, whole_sms_))};
  launch.persisting.bytes = launch.persisting.bytes * config_.sm.count / whole_sms_;
  return launch;
}

}  // namespace memwarp
