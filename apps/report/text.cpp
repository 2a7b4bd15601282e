#include <fmt/core.h>

#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"
#include "sim/study/counter_notes.hpp"

namespace memwarp {
namespace {

std::string bytes_or_dash(double bytes) { return bytes == 0 ? "-" : format_bytes(bytes); }
std::string percent(double value) { return fmt::format("{:.0f}%", value); }
std::string count(double value) { return with_commas(static_cast<uint64_t>(value)); }

std::string shape(Dim3 size) {
  if (size.z != 1) return fmt::format("{} x {} x {}", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("{} x {}", size.x, size.y) : std::to_string(size.x);
}

std::string launch_summary(const RunResult& run, const LaunchResult& launch) {
  const double shared = launch.metric("launch__shared_mem_per_block_static") +
                        launch.metric("launch__shared_mem_per_block_dynamic");
  Table table("ll");
  table.add({"time", fmt::format("{}, bound by {}", format_time(launch.time_us), launch.bound.text)});
  if (const auto interval = run.interval_of(launch))
    table.add(
        {"range", fmt::format("{}, 9 times in 10; {}", format_interval(*interval), run.time_range->text)});
  if (launch.skipped_blocks != 0) {
    table.add(
        {"sampled",
         fmt::format(
             "{} of {} blocks were timed and the rest extrapolated, to about {:.1f}%. --exact times all",
             with_commas(launch.grid.count() - launch.skipped_blocks), with_commas(launch.grid.count()),
             100 * launch.time_error_us / launch.time_us)});
  } else if (launch.time_error_us != 0) {
    table.add({"sampled",
               fmt::format("no, but it finds in L2 what a sampled launch left, and is right to about {:.1f}%",
                           100 * launch.time_error_us / launch.time_us)});
  }
  table.add({"launch", fmt::format("{} blocks of {} threads, {} registers, {} of shared memory",
                                   shape(launch.grid), shape(launch.block),
                                   launch.metric("launch__registers_per_thread"), format_bytes(shared))});
  table.add(
      {"occupancy", fmt::format("{} achieved, {} possible (limited by {})",
                                percent(launch.metric("sm__warps_active.avg.pct_of_peak_sustained_active")),
                                percent(launch.metric("sm__maximum_warps_per_active_cycle_pct")),
                                launch.occupancy_limiter)});
  const Roofline& roofline = launch.roofline;
  const double gop_per_s = roofline.operations / launch.time_us / 1000;
  table.add(
      {"executed",
       fmt::format("{} warp instructions{}", count(launch.metric("smsp__inst_executed.sum")),
                   roofline.operations == 0
                       ? ""
                       : fmt::format("; {} Gop/s, {} of the {} peak", count(std::round(gop_per_s)),
                                     percent(100 * gop_per_s / roofline.peak_gop_per_s), roofline.pipe))});
  const Energy& energy = launch.energy;
  const auto share = [&](double joules) { return percent(100 * joules / energy.total()); };
  if (energy.total() > 0)
    table.add({"energy", fmt::format("{}, give or take {}: SM {}, L1 {}, L2 {}, DRAM {}, idle {}",
                                     format_energy(energy.total()), percent(100 * launch.energy_uncertainty),
                                     share(energy.sm), share(energy.l1), share(energy.l2), share(energy.dram),
                                     share(energy.idle))});
  return table.render(2);
}

std::string coalescing_note(const LaunchResult& launch) {
  std::vector<std::string> notes;
  for (const auto& [tag, noun] : {std::pair{"ld", "load"}, std::pair{"st", "store"}}) {
    const double requests =
        launch.metric(fmt::format("l1tex__t_requests_pipe_lsu_mem_global_op_{}.sum", tag));
    const double sectors = launch.metric(fmt::format("l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum", tag));
    if (requests > 0) notes.push_back(fmt::format("{:.1f} per {}", sectors / requests, noun));
  }
  return notes.empty() ? "" : "sectors: " + join(notes);
}

/// Nothing if the GPU has no L3.
std::optional<ReadWrite> l3_bytes(const LaunchResult& launch) {
  if (std::ranges::count(launch.metrics, "l3__bytes_read.sum", &MetricValues::value_type::first) == 0)
    return std::nullopt;
  const ReadWrite bytes{launch.metric("l3__bytes_read.sum"), launch.metric("l3__bytes_write.sum")};
  return bytes.read + bytes.write > 0 ? std::optional(bytes) : std::nullopt;
}

std::string level_table(const LaunchResult& launch) {
  Table table("lrrrrl");
  table.add({"traffic", "read", "written", "GB/s", "of roof"});
  const auto add = [&](const char* name, size_t level, ReadWrite bytes, const std::string& note) {
    const double rate = (bytes.read + bytes.write) / launch.time_us / 1000;
    table.add({name, bytes_or_dash(bytes.read), bytes_or_dash(bytes.write), count(std::round(rate)),
               percent(100 * rate / launch.roofline.levels[level].peak_gb_per_s), note});
  };
  if (launch.shared_bytes.read + launch.shared_bytes.write > 0) {
    double conflicts = 0;
    for (const auto& [name, value] : launch.metrics)
      conflicts += std::string_view(name).starts_with("l1tex__data_bank_conflicts") ? value : 0;
    add("kernel - shared (L)", 0, launch.shared_bytes, count(conflicts) + " bank conflicts");
  }
  add("kernel - L1 (L)", 0, launch.traffic.logical, coalescing_note(launch));
  add("L1 - L2 (P)", 1, launch.traffic.l1_l2,
      "L1 hit rate " + percent(launch.metric("l1tex__t_sector_hit_rate.pct")));
  const std::optional<ReadWrite> l3 = l3_bytes(launch);
  const std::string dirty =
      launch.dirty_bytes_left == 0
          ? ""
          : fmt::format("; {} is still dirty in {}",
                        format_bytes(static_cast<double>(launch.dirty_bytes_left)), l3 ? "L2 or L3" : "L2");
  const std::string l2_hits = "L2 hit rate " + percent(launch.metric("lts__t_sector_hit_rate.pct"));
  if (l3) {
    table.add({"L2 - L3 (P)", bytes_or_dash(l3->read), bytes_or_dash(l3->write),
               count(std::round((l3->read + l3->write) / launch.time_us / 1000)),
               percent(launch.metric("l3__throughput.avg.pct_of_peak_sustained_elapsed")), l2_hits});
    add("L3 - DRAM (P)", 2, launch.traffic.l2_dram,
        "L3 hit rate " + percent(launch.metric("l3__t_sector_op_read_hit_rate.pct")) + dirty);
  } else {
    add("L2 - DRAM (P)", 2, launch.traffic.l2_dram, l2_hits + dirty);
  }
  return table.render(2);
}

std::string compression_remark(const CompressionResult& compression) {
  if (!compression.granted) return "compression requested, not granted";
  if (compression.stored_share == 1) return "compression granted, but none of it is stored compressed";
  return fmt::format("compression granted: stored in {} of its sectors",
                     percent(100 * compression.stored_share));
}

std::string buffer_table(const LaunchResult& launch) {
  Table table("lrrrrrrrrl");
  table.add({"", "A", "L", "", "P, L1 - L2", "", l3_bytes(launch) ? "P, L3 - DRAM" : "P, L2 - DRAM", ""});
  table.add({"buffer", "allocated", "read", "written", "read", "written", "read", "written", "energy"});
  for (const auto& [name, allocated, traffic, compression, joules] : launch.buffers) {
    std::vector<std::string> row{name, format_bytes(static_cast<double>(allocated))};
    for (const ReadWrite& bytes : {traffic.logical, traffic.l1_l2, traffic.l2_dram})
      row.insert(row.end(), {bytes_or_dash(bytes.read), bytes_or_dash(bytes.write)});
    row.push_back(format_energy(joules));
    if (compression.requested) row.push_back(compression_remark(compression));
    table.add(std::move(row));
  }
  return table.render(2);
}

std::string error_text(double predicted, double measured) {
  if (measured == 0) return predicted == 0 ? "+0.0%" : "-";
  return fmt::format("{:+.1f}%", 100 * (predicted / measured - 1));
}

std::string profile_table(const LaunchResult& launch) {
  const auto figure = [](double value) {
    return value >= 1000 || value == std::floor(value) ? count(std::round(std::max(value, 0.0)))
                                                       : fmt::format("{:.2f}", value);
  };
  const std::map<std::string, std::string> notes = counter_notes(launch);
  std::vector<std::string> reasons;
  Table table("lrrrl");
  table.add({"metric", "predicted", "measured", "error"});
  for (const auto& [name, measured] : launch.measured) {
    std::vector<std::string> row{std::string(name), figure(launch.metric(name)), figure(measured),
                                 error_text(launch.metric(name), measured)};
    if (const auto note = notes.find(row.front()); note != notes.end()) {
      if (std::ranges::count(reasons, note->second) == 0) reasons.push_back(note->second);
      row.push_back(fmt::format("note {}", std::ranges::find(reasons, note->second) - reasons.begin() + 1));
    }
    table.add(std::move(row));
  }
  std::string text = table.render(2);
  for (int number = 1; const std::string& reason : reasons)
    text += fmt::format("\n{}", wrap(fmt::format("Note {}. {}", number++, reason), 2));
  return text;
}

std::string hardware_summary(const RunResult& run, const HardwareRun& hardware) {
  return fmt::format("with {} caches: predicted {}, measured {} on the {} by {} ({}){}\n",
                     run.warm ? "warm" : "cold", format_time(hardware.predicted_us),
                     format_time(hardware.time_us), hardware.device,
                     hardware.timed_by == "events" ? "CUDA events" : "the profiler",
                     error_text(hardware.predicted_us, hardware.time_us),
                     hardware.check == "none" ? "" : "; its output check " + hardware.check);
}

/// Of a few launches, all. Of many, each kernel's longest, with how many there are of it and their time.
struct ShownLaunch {
  const LaunchResult* launch;
  size_t count = 0;
  double total_us = 0;
};

std::vector<ShownLaunch> launches_to_show(const RunResult& run) {
  constexpr size_t kFew = 8;
  std::vector<ShownLaunch> shown;
  for (const LaunchResult& launch : run.launches) {
    auto same = std::ranges::find_if(shown, [&](const ShownLaunch& one) {
      return run.launches.size() > kFew && one.launch->kernel == launch.kernel;
    });
    if (same == shown.end()) same = shown.insert(same, {&launch});
    *same = {launch.time_us > same->launch->time_us ? &launch : same->launch, same->count + 1,
             same->total_us + launch.time_us};
  }
  return shown;
}

std::string heading(const RunResult& run) {
  std::string text =
      fmt::format("{} on {}, simulated with {} caches", run.workload, run.gpu, run.warm ? "warm" : "cold");
  if (!run.hazards.empty())
    text += fmt::format("; {} hazard{}, so on a GPU the result can be wrong", run.hazards.size(),
                        run.hazards.size() == 1 ? "" : "s");
  if (run.check == "passed" && !run.hazards.empty()) {
    text += ", though here the output was as expected";
  } else if (run.check != "none") {
    text += "; output check " + run.check;
  }
  std::vector<std::string> settings;
  for (const auto& item : run.parameters.items())
    settings.push_back(item.key() + "=" + plain_text(item.value()));
  std::vector<std::string> figures;
  figures.reserve(run.figures.size());
  for (const auto& [name, value] : run.figures) figures.push_back(name + " " + format_figure(name, value));
  return text + (figures.empty() ? "" : "; " + join(figures)) + "\n" +
         (settings.empty() ? "" : join(settings, " ") + "\n");
}

}  // namespace

std::string hazards_text(const RunResult& run) {
  std::string text;
  for (int number = 1; const Hazard& hazard : run.hazards)
    text += fmt::format("  {}. {} ({})\n{}", number++, hazard.places(), hazard.kind, wrap(hazard.text, 5));
  return text.empty() ? text : "hazards: on a GPU, the result can be wrong\n" + text;
}

std::string advice_text(const RunResult& run) {
  std::string text;
  for (int rank = 1; const Advice& advice : run.advice) {
    text += fmt::format("  {}. {}:{} ({}): {}\n{}", rank++, advice.path, advice.line, advice.kind,
                        advice.gain_us < 0.005 * run.time_us
                            ? "another limit hides its cost here"
                            : fmt::format("{} to gain, {} of the time", format_time(advice.gain_us),
                                          percent(100 * advice.gain_us / run.time_us)),
                        wrap(advice.text, 5));
  }
  return text.empty() ? text : "advice\n" + text;
}

std::string text_report(const std::vector<RunResult>& runs) {
  std::vector<std::string> parts;
  for (const RunResult& run : runs) {
    parts.push_back(heading(run));
    for (const auto& [longest, launches, total_us] : launches_to_show(run)) {
      const LaunchResult& launch = *longest;
      const std::string others = launches == 1 ? ""
                                               : fmt::format(": the longest of {} launches, which take {}",
                                                             launches, format_time(total_us));
      parts.push_back(fmt::format("kernel {}{}\n{}\n{}\n{}", launch.kernel, others,
                                  launch_summary(run, launch), level_table(launch), buffer_table(launch)));
      if (!launch.measured.empty()) parts.push_back(profile_table(launch));
    }
    if (run.hardware) parts.push_back(hardware_summary(run, *run.hardware));
    if (run.launches.size() > 1)
      parts.push_back(fmt::format("total {} (range {}), {}\n", format_time(run.time_us), range_cell(run),
                                  format_energy(run.energy_j)));
    for (const std::string& part : {compression_comparison_text(run), advice_text(run), hazards_text(run)}) {
      if (!part.empty()) parts.push_back(part);
    }
  }
  return printable(
      join(parts, "\n") + range_caveats_text(runs) +
      "A: bytes allocated. L: bytes that the kernel asked for. P: bytes that crossed the boundary.\n");
}

}  // namespace memwarp
