#include "sim/study/program_journal.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <utility>

#include "common/error.hpp"
#include "sim/study/results_file.hpp"
#include "sim/study/time_range.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

constexpr const char* kStopFile = "stop";
constexpr size_t kStopBytes = 4096;

template <class Census, class Visit>
void for_each_count(Census& census, Visit visit) {
  visit("matching", census.matching);
  visit("refused", census.refused);
  visit("passed_limit", census.passed_limit);
  visit("has_exited", census.has_exited);
}

void create_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directory(folder, error);
  if (error) throw InputError("{}: cannot be created: {}", folder.string(), error.message());
}

std::set<fs::path> sorted_files(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

void add_news(RunResult news, ProcessRun& process, std::vector<LaunchResult>& launches) {
  RunResult& run = process.run;
  const nlohmann::ordered_json& note = news.findings.at("census");
  for (const auto& kernel : note.at("kernels")) process.census.kernels.insert(kernel.get<std::string>());
  for_each_count(process.census, [&](const char* name, auto& count) { note.at(name).get_to(count); });
  if (note.contains("repeats")) launches.push_back(LaunchResult(launches.at(note["repeats"].get<size_t>())));
  std::ranges::move(news.launches, std::back_inserter(launches));
  std::ranges::move(news.warnings, std::back_inserter(run.warnings));
  std::ranges::move(news.advice, std::back_inserter(run.advice));
  for (Hazard& hazard : news.hazards) add_hazard(run.hazards, std::move(hazard));
  run.figures = news.figures;
  if (!news.faulted) return;
  run.error = news.error;
  run.faulted = true;
}

}  // namespace

void JournalWriter::add(RunResult news, const LaunchCensus& census, const std::string& identity) {
  // A fork starts a journal of its own.
  if (process_ != getpid()) {
    *this = JournalWriter(results_);
    process_ = getpid();
    file_ = results_ /
            fmt::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), process_);
  }
  nlohmann::ordered_json& note = news.findings["census"];
  note["kernels"] = census.kernels;
  for_each_count(census, [&](const char* name, const auto& count) { note[name] = count; });
  const size_t launch = std::exchange(launches_, launches_ + news.launches.size());
  if (!identity.empty() && !written_.try_emplace(identity, launch).second) {
    note["repeats"] = written_[identity];
    news.launches.clear();
  }
  const std::string entry = json_text(to_json(Results{{std::move(news)}}, true), -1) + "\n";
  // The program may close any file that is left open.
  std::ofstream file(file_, std::ios::app | std::ios::binary);
  if (!(file << entry).flush())
    throw InputError("{}: cannot be written: {}", file_.string(), std::strerror(errno));
}

bool JournalWriter::note_stop(const fs::path& results, const std::string& reason) {
  const FileHandle file(std::fopen((results / kStopFile).c_str(), "r+be"));
  return file && pwrite(fileno(file.get()), reason.c_str(), reason.size() + 1, 0) > 0;
}

void create_journals(const fs::path& results) {
  create_folder(results);
  write_file(results / kStopFile, std::string(kStopBytes, '\0'));
}

std::string read_stop_reason(const fs::path& results) {
  const std::string text = read_text_file(results / kStopFile, kMaxResultsBytes);
  return text.substr(0, text.find('\0'));
}

std::vector<ProcessRun> read_journals(const ProgramRequest& request, const GpuConfig& config) {
  std::vector<ProcessRun> processes;
  for (const fs::path& path : sorted_files(request.results)) {
    if (path.filename() == kStopFile) continue;
    ProcessRun& process = processes.emplace_back(
        ProcessRun{RunResult{.workload = request.name, .hazards_searched = request.options.find_hazards}});
    for (const auto& [key, value] : request.settings) process.run.parameters["gpu." + key] = value;
    std::vector<LaunchResult> launches;
    // A process that was killed may have left a line unfinished.
    std::ifstream file(path, std::ios::binary);
    for (std::string entry; std::getline(file, entry).good();)
      add_news(std::move(parse_results(entry, path).runs.at(0)), process, launches);
    RunTiming timing(config, {.warm = request.options.warm, .repeats = false});
    for (LaunchResult& launch : launches) timing.add(std::move(launch));
    timing.finish({}, process.run);
    process.run.time_range = time_range_of(process.run, config);
  }
  return processes;
}

}  // namespace memwarp
