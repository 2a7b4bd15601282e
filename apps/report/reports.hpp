#pragma once

#include "sim/study/results_file.hpp"

namespace memwarp {

/// One screen for each launch.
std::string text_report(const std::vector<RunResult>& runs);
/// One row for each run. add_speedups() must have seen them.
std::string comparison_report(const Results& results);
std::string json_report(const Results& results);
/// One page that needs no other file. `data` is what main.js takes.
std::string html_page(const nlohmann::ordered_json& data);
std::string html_report(const Results& results);
/// In the Trace Event format, which Perfetto opens. The launches need their detail.
std::string timeline_report(const std::vector<RunResult>& runs);
std::string llm_report(const std::vector<RunResult>& runs);
/// Empty if the run has none.
std::string hazards_text(const RunResult& run);
std::string advice_text(const RunResult& run);
std::string compression_comparison_text(const RunResult& run);
/// One row for each launch.
std::string csv_report(const std::vector<RunResult>& runs);

/// Such as "passed" or "passed, 2 hazards".
std::string verdict(const RunResult& run);
/// Each distinct reason why points of a sweep did not run, whole, with those points.
std::string errors_text(const Results& results);
/// How each work of a sweep differs from the first. Empty if all the points did the same.
std::string works_text(const std::vector<RunResult>& runs);
/// Whether some of its time is extrapolated.
bool is_sampled(const RunResult& run);
/// The names of the runs' figures, in the order in which they first occur.
std::vector<std::string> figure_names(const std::vector<RunResult>& runs);
std::string format_figure(std::string_view name, double value);
/// Such as "33.2 us".
std::string format_time(double microseconds);
/// Such as "30.1 to 36.6 us".
std::string format_interval(const TimeInterval& interval);
/// The run's range in that form, or "-" if it has none.
std::string range_cell(const RunResult& run);
std::string range_caveats_text(const std::vector<RunResult>& runs);
/// What a range means, where those of the runs come from, and their caveats.
std::string range_origins_text(const std::vector<RunResult>& runs);
/// Such as "within 5% in time, closer than the model can tell".
std::string tie_text(const RunResult& a, const RunResult& b);
/// Such as "8.12 mJ".
std::string format_energy(double joules);

}  // namespace memwarp
