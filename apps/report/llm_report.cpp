#include <fmt/format.h>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "apps/report/reports.hpp"
#include "apps/report/table.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

std::string rate(double tokens_per_s) {
  return tokens_per_s >= 100 ? with_commas(std::llround(tokens_per_s)) : fmt::format("{:.3g}", tokens_per_s);
}

std::string footprint_table(const RunResult& run) {
  Table table("lrrrr");
  table.add({"footprint", "total", "GPU", "host", "SSD"});
  for (const auto& [key, name] :
       {std::pair{"weights", "weights"},
        {"kv_cache", run.figure("state_bytes") > 0 ? "KV cache and states" : "KV cache"}}) {
    std::vector<std::string> row{name, ""};
    double total = 0;
    for (const double bytes : run.findings["placement"][key]) {
      row.push_back(bytes == 0 ? "-" : format_bytes(bytes));
      total += bytes;
    }
    row[1] = format_bytes(total);
    table.add(std::move(row));
  }
  return table.render(2);
}

std::string step_table(const Json& decode, const Json& prefill) {
  Table table("lrr");
  const auto add = [&](const std::string& name, auto cell) {
    table.add({name, cell(decode), cell(prefill)});
  };
  table.add({"", "decode", "prefill"});
  add("tokens per second", [](const Json& step) { return rate(step["tokens_per_s"]); });
  if (decode["streamed_bytes"] != 0) {
    add("  with prefetch", [](const Json& step) { return rate(step["tokens_per_s_with_prefetch"]); });
    add("  without", [](const Json& step) { return rate(step["tokens_per_s_without_prefetch"]); });
    add("streamed in a step", [](const Json& step) { return format_bytes(step["streamed_bytes"]); });
  }
  add("energy per token", [](const Json& step) { return format_energy(step["joules_per_token"]); });
  add("tokens in a step", [](const Json& step) { return with_commas(step["tokens"]); });
  add("launches in a step", [](const Json& step) { return with_commas(step["launches"]); });
  add("DRAM bytes in a step", [](const Json& step) { return format_bytes(step["dram_bytes"]); });
  add("time of a step", [](const Json& step) { return format_time(step["step_us"]); });
  for (const auto& group : decode["time_us"].items())
    add("  " + group.key(), [&](const Json& step) {
      return fmt::format("{:.1f}%",
                         100 * step["time_us"].value(group.key(), 0.0) / step["step_us"].get<double>());
    });
  return table.render(2);
}

std::string decode_range(const RunResult& run) {
  const TimeInterval& step = run.time_range->whole;
  const double tokens_us = *run.figure("decode_tokens_per_s") * run.time_us;
  return fmt::format("  range of decode: {} a step, {} to {} tokens per second\n", format_interval(step),
                     rate(tokens_us / step.high_us), rate(tokens_us / step.low_us));
}

/// Such as ": 86% int4, 14% fp16". Empty if all are in one.
std::string formats_text(const RunResult& run) {
  std::vector<std::string> shares;
  for (const auto& item : run.findings["formats"].items()) {
    if (item.value() >= 0.005)
      shares.push_back(fmt::format("{:.0f}% {}", 100 * item.value().get<double>(), item.key()));
  }
  return shares.size() > 1 ? ": " + join(shares) : "";
}

std::string fit_text(const RunResult& run) {
  const Json& placement = run.findings["placement"];
  std::vector<std::string> beyond;
  for (const auto& [key, name] : {std::pair{"host", "host"}, {"ssd", "SSD"}}) {
    if (const double bytes =
            placement["weights"][key].get<double>() + placement["kv_cache"][key].get<double>();
        bytes > 0)
      beyond.push_back(fmt::format("{} on the {}", format_bytes(bytes), name));
  }
  return beyond.empty() ? "yes" : "no: " + join(beyond);
}

std::string comparison_text(const std::vector<RunResult>& runs) {
  constexpr double kLongestBar = 40;
  double fastest = 0;
  for (const RunResult& run : runs) fastest = std::max(fastest, *run.figure("decode_tokens_per_s"));
  Table table("llrrrrrl");
  Table chart("llrl");
  table.add({"GPU", "case", "weights", "KV cache", "decode", "prefill", "a token", "fits the GPU"});
  for (const RunResult& run : runs) {
    const double decode = *run.figure("decode_tokens_per_s");
    const std::string label = run.label.empty() ? plain_text(run.parameters["format"]) : run.label;
    table.add({run.gpu, label, format_bytes(*run.figure("weight_bytes")),
               format_bytes(*run.figure("kv_cache_bytes") + *run.figure("state_bytes")), rate(decode),
               rate(*run.figure("prefill_tokens_per_s")), format_energy(*run.figure("joules_per_token")),
               fit_text(run)});
    chart.add({run.gpu, label, rate(decode),
               std::string(std::lround(std::ceil(kLongestBar * decode / fastest)), '#')});
  }
  return fmt::format(
      "{}, from simulated kernels. Decode and prefill are in tokens per second.\n{}\nDecode\n{}",
      runs.front().workload, table.render(2), chart.render(2));
}

}  // namespace

std::string llm_report(const std::vector<RunResult>& runs) {
  std::vector<std::string> parts;
  for (const RunResult& run : runs) {
    if (!run.label.empty() && runs.size() > 1) continue;
    std::vector<std::string> settings;
    for (const auto& item : run.parameters.items())
      settings.push_back(item.key() + "=" + plain_text(item.value()));
    parts.push_back(fmt::format(
        "{} on {}, from simulated kernels\n{}\n{:.3g} billion parameters, {:.2f} bits each{}\n\n{}\n{}",
        run.workload, run.gpu, join(settings, " "), *run.figure("parameter_count") / 1e9,
        *run.figure("bits_per_weight"), formats_text(run), footprint_table(run),
        step_table(run.findings["decode"], run.findings["prefill"])));
    parts.push_back(decode_range(run));
  }
  if (runs.size() > 1) parts.push_back(comparison_text(runs));
  parts.push_back(range_origins_text(runs));
  return printable(join(parts, "\n"));
}

}  // namespace memwarp
