#include "sim/study/host_link.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "common/text.hpp"

namespace memwarp {
namespace {

constexpr std::string_view kAnyState = "_per_issue_active.ratio";
constexpr std::string_view kMemoryState = "long_scoreboard_per_issue_active.ratio";

void take_from_dram_metrics(MetricValues& metrics, ReadWrite bytes) {
  for (auto& [name, value] : metrics) {
    if (name == "dram__bytes_read.sum") value = std::max(std::round(value - bytes.read), 0.0);
    if (name == "dram__bytes_write.sum") value = std::max(std::round(value - bytes.write), 0.0);
  }
}

/// The lines share the bytes as they share the buffer's accesses.
void take_from_lines(const LinkUse::HostBuffer& host, ReadWrite bytes, std::vector<LineResult>& lines) {
  ReadWrite lanes;
  for (const auto& line : host.lines) lanes = {lanes.read + line.lanes.read, lanes.write + line.lanes.write};
  for (const auto& own : host.lines) {
    const auto line = std::ranges::find_if(
        lines, [&](const LineResult& one) { return one.line == own.line && one.path == own.path; });
    if (line == lines.end()) continue;
    take_from_dram_metrics(line->metrics, {bytes.read * own.lanes.read / std::max(lanes.read, 1.0),
                                           bytes.write * own.lanes.write / std::max(lanes.write, 1.0)});
  }
}

void take_from_dram(const LinkUse::HostBuffer& host, BufferResult& buffer, LaunchResult& launch) {
  ReadWrite& own = buffer.traffic.l2_dram;
  ReadWrite& all = launch.traffic.l2_dram;
  const double dirty_bytes = host.host_share * std::max(buffer.traffic.l1_l2.write - own.write, 0.0);
  launch.dirty_bytes_left -= std::min(launch.dirty_bytes_left, static_cast<uint64_t>(dirty_bytes));
  const ReadWrite bytes{std::round(host.host_share * own.read), std::round(host.host_share * own.write)};
  const double share = std::min((bytes.read + bytes.write) / std::max(all.read + all.write, 1.0), 1.0);
  for (ReadWrite* traffic : {&own, &all})
    *traffic = {std::max(traffic->read - bytes.read, 0.0), std::max(traffic->write - bytes.write, 0.0)};
  take_from_dram_metrics(launch.metrics, bytes);
  take_from_lines(host, bytes, launch.lines);
  launch.roofline.levels.back().bytes = all.read + all.write;
  buffer.energy_j = std::max(buffer.energy_j - share * launch.energy.dram, 0.0);
  launch.energy.dram *= 1 - share;
  for (auto& [name, value] : launch.metrics) {
    if (name.starts_with("dram__throughput")) value *= 1 - share;
  }
  if (!launch.detail.is_null())
    launch.detail["busy"]["dram"] = launch.detail["busy"].value("dram", 0.0) * (1 - share);
}

/// The warps' cycles for each instruction, in the states whose metrics end so.
double stall_cycles(const LaunchResult& launch, std::string_view suffix) {
  double cycles = 0;
  for (const auto& [name, value] : launch.metrics) cycles += name.ends_with(suffix) ? value : 0;
  return cycles;
}

/// The warps spend the added time waiting for memory.
void lengthen(LaunchResult& launch, double time_us, double overhead_us) {
  const double factor = time_us / launch.time_us;
  const double running_factor = (time_us - overhead_us) / std::max(launch.time_us - overhead_us, 1e-3);
  const double cycles_per_issue = stall_cycles(launch, kAnyState);
  for (auto& [name, value] : launch.metrics) {
    if (name == "gpu__time_duration.sum") value = 1000 * time_us;
    if (name == "sm__cycles_elapsed.max") value = std::round(value * factor);
    if (name.ends_with("pct_of_peak_sustained_elapsed")) value /= factor;
    if (name.ends_with(kMemoryState)) value += cycles_per_issue * (running_factor - 1);
  }
  launch.energy.idle *= factor;
  launch.time_us = time_us;
  if (launch.detail.is_null()) return;
  for (auto& share : launch.detail["busy"]) share = share.get<double>() / factor;
  for (auto& sample : launch.detail["samples"])
    sample["time_ns"] = sample["time_ns"].get<double>() * running_factor;
  for (auto& block : launch.detail["blocks"])
    block = {block[0], block[1].get<double>() * running_factor, block[2].get<double>() * running_factor};
}

/// The warps make as many trips to memory, one after another, as fit in their waits for it.
double added_latency_us(const GpuConfig& config, const LaunchResult& launch, double host_read_bytes) {
  const double all_cycles = stall_cycles(launch, kAnyState);
  const double memory_cycles = stall_cycles(launch, kMemoryState);
  if (host_read_bytes == 0 || memory_cycles == 0) return 0;
  const double trip_ns = 1000 * config.l2_round_trip_cycles() / config.sm.clock_mhz +
                         config.dram.controller_ns + config.dram.activate_ns + config.dram.read_ns;
  const double waiting_us = (launch.time_us - config.launch.overhead_ns / 1000) * memory_cycles / all_cycles;
  return waiting_us * std::min(host_read_bytes / launch.traffic.l1_l2.read, 1.0) *
         config.host_link_latency_ns / trip_ns;
}

}  // namespace

double link_time_us(const GpuConfig& config, double bytes) {
  return bytes / config.host_link_gb_per_s / 1000;
}

LinkEffect add_host_link(const GpuConfig& config, const LinkUse& use, LaunchResult& launch) {
  ReadWrite direct;
  for (const LinkUse::HostBuffer& host : use.buffers) {
    const auto buffer = std::ranges::find(launch.buffers, host.name, &BufferResult::name);
    if (buffer == launch.buffers.end()) continue;
    direct.read += host.host_share * buffer->traffic.l1_l2.read;
    direct.write += host.host_share * buffer->traffic.l1_l2.write;
    take_from_dram(host, *buffer, launch);
  }
  const auto migrated = static_cast<double>(use.migrated_bytes);
  const double overhead_us = config.launch.overhead_ns / 1000;
  const double direct_us = link_time_us(config, std::max(direct.read, direct.write));
  const double latency_us = added_latency_us(config, launch, direct.read);
  const bool limits_kernel = overhead_us + direct_us > launch.time_us || latency_us > launch.time_us;
  const double link_us = link_time_us(config, migrated) + direct_us;
  const double time_us =
      std::max(launch.time_us + latency_us, overhead_us + direct_us) + link_time_us(config, migrated);

  std::vector<std::string> parts;
  for (const auto& [bytes, what] :
       {std::pair{direct.read, "read from host memory"}, std::pair{direct.write, "written to host memory"},
        std::pair{migrated, "of managed memory brought to the GPU"}}) {
    if (bytes > 0) parts.push_back(fmt::format("{} {}", format_bytes(bytes), what));
  }
  const std::string load = fmt::format("{:.0f}% busy: {}", 100 * link_us / time_us, join(parts));
  if (link_us > time_us / 2 || (limits_kernel && link_us > overhead_us)) {
    launch.bound = {"host_link", fmt::format("the link to the host ({})", load)};
  } else if (limits_kernel && latency_us > overhead_us) {
    launch.bound = {"host_link", fmt::format("the latency of the link to the host ({})", load)};
  } else if (link_us >= time_us / 100) {
    launch.bound.text += fmt::format(", apart from the link to the host ({})", load);
  }
  if (time_us > launch.time_us) lengthen(launch, time_us, overhead_us);
  return {std::round(direct.read + direct.write + migrated), limits_kernel};
}

}  // namespace memwarp
