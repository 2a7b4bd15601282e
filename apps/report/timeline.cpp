#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "apps/report/reports.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

double sum(const Json& values) {
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [](double total, const Json& value) { return total + value.get<double>(); });
}

class Timeline {
 public:
  void add_run(const RunResult& run) {
    ++process_;
    named_slots_.clear();
    add_name("process_name", 0,
             fmt::format("{} on {} (simulated){}{}", run.workload, run.gpu, run.label.empty() ? "" : ": ",
                         run.label));
    add_name("thread_name", 0, "launches");
    double start_us = 0;
    for (const LaunchResult& launch : run.launches) {
      events.push_back(
          {{"ph", "X"},
           {"name", launch.kernel},
           {"pid", process_},
           {"tid", 0},
           {"ts", start_us},
           {"dur", launch.time_us},
           {"args", {{"bound", launch.bound.text}, {"extrapolated blocks", launch.skipped_blocks}}}});
      const double running_from = start_us + launch.detail.at("overhead_ns").get<double>() / 1000;
      add_blocks(launch, running_from);
      add_bandwidths(launch.detail.at("samples"), running_from);
      start_us += launch.time_us + launch.detail.at("gap_ns").get<double>() / 1000;
    }
  }

  Json events = Json::array();

 private:
  void add_name(const char* kind, int thread, const std::string& name) {
    events.push_back(
        {{"ph", "M"}, {"name", kind}, {"pid", process_}, {"tid", thread}, {"args", {{"name", name}}}});
  }

  void add_blocks(const LaunchResult& launch, double start_us) {
    // An SM has a track for each resident block.
    constexpr int kTracksPerSm = 256;
    const int sms = launch.detail.at("sms");
    for (const Json& block : launch.detail.at("blocks")) {
      const int block_slot = block[0];
      const int thread = 1 + block_slot % sms * kTracksPerSm + block_slot / sms;
      if (named_slots_.insert(block_slot).second)
        add_name("thread_name", thread, fmt::format("SM {} block {}", block_slot % sms, block_slot / sms));
      events.push_back({{"ph", "X"},
                        {"name", launch.kernel},
                        {"pid", process_},
                        {"tid", thread},
                        {"ts", start_us + block[1].get<double>() / 1000},
                        {"dur", (block[2].get<double>() - block[1].get<double>()) / 1000}});
    }
  }

  void add_bandwidths(const Json& samples, double start_us) {
    constexpr std::array kNames{"L2 GB/s", "DRAM read GB/s", "DRAM write GB/s"};
    std::array<double, kNames.size()> before{};
    double before_ns = 0;
    const auto add = [&](size_t counter, double rate) {
      events.push_back({{"ph", "C"},
                        {"name", kNames[counter]},
                        {"pid", process_},
                        {"ts", start_us + before_ns / 1000},
                        {"args", {{"value", rate}}}});
    };
    for (const Json& sample : samples) {
      const double written = sample["dram_written"];
      const std::array bytes{sum(sample["slices"]), sum(sample["channels"]) - written, written};
      for (size_t counter = 0; counter < bytes.size(); ++counter)
        add(counter,
            (bytes[counter] - before[counter]) / std::max(sample["time_ns"].get<double>() - before_ns, 1.0));
      before = bytes;
      before_ns = sample["time_ns"];
    }
    for (size_t counter = 0; counter < kNames.size(); ++counter) add(counter, 0);
  }

  int process_ = 0;
  std::set<int> named_slots_;
};

}  // namespace

std::string timeline_report(const std::vector<RunResult>& runs) {
  Timeline timeline;
  for (const RunResult& run : runs) timeline.add_run(run);
  return json_text({{"displayTimeUnit", "ns"}, {"traceEvents", std::move(timeline.events)}}, -1) + "\n";
}

}  // namespace memwarp
