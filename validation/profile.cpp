#include "validation/profile.hpp"

#include <cstdlib>

#include "common/csv.hpp"
#include "common/error.hpp"
#include "common/process.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/compile/toolkit.hpp"
#include "validation/profile_numbers.hpp"

namespace memwarp {
namespace {

struct Figure {
  std::string launch;
  std::string kernel;
  std::string metric;
  std::string unit;
  std::string value;
};

/// The details page shows labels in place of names.
std::string metric_name(const std::string& label) {
  static const std::map<std::string, std::string> names{
      {"Duration", "gpu__time_duration.sum"},
      {"Elapsed Cycles", "sm__cycles_elapsed.max"},
      {"Executed Instructions", "smsp__inst_executed.sum"},
      {"Grid Size", "launch__grid_size"},
      {"Block Size", "launch__block_size"},
      {"Registers Per Thread", "launch__registers_per_thread"},
      {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
      {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
      {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
      {"Waves Per SM", "launch__waves_per_multiprocessor"},
      {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
      {"Achieved Occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"},
      {"L1/TEX Hit Rate", "l1tex__t_sector_hit_rate.pct"},
      {"L2 Hit Rate", "lts__t_sector_hit_rate.pct"},
      {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"DRAM Throughput", "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
       "dram__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"gpc__cycles_elapsed.max", "sm__cycles_elapsed.max"}};
  const auto found = names.find(label);
  return found == names.end() ? label : found->second;
}

std::vector<Figure> read_figures(const std::vector<CsvRow>& rows, const std::string& file) {
  if (rows.empty()) return {};
  const CsvRow& header = rows.front();
  const auto cell = [&](const CsvRow& row, std::optional<size_t> column) {
    return column && *column < row.cells.size() ? row.cells[*column] : "";
  };
  const auto id = find_column(header, "ID");
  const auto kernel = find_column(header, "Kernel Name");
  const auto name = find_column(header, "Metric Name");
  const auto unit = find_column(header, "Metric Unit");
  const auto value = find_column(header, "Metric Value");
  if (!id || !kernel)
    throw InputError("{}:{}: expected the columns 'ID' and 'Kernel Name'", file, header.line);

  std::vector<Figure> figures;
  CsvRow units;
  for (const CsvRow& row : std::span(rows).subspan(1)) {
    if (cell(row, id).empty()) units = row;
    if (!parse_unsigned(cell(row, id))) continue;
    if (name) {
      figures.push_back(
          {cell(row, id), cell(row, kernel), cell(row, name), cell(row, unit), cell(row, value)});
      continue;
    }
    if (row.cells.size() != header.cells.size()) {
      throw InputError("{}:{}: the row has {} cells, and the header {}", file, row.line, row.cells.size(),
                       header.cells.size());
    }
    for (size_t column = 0; column < row.cells.size(); ++column) {
      if (header.cells[column].find("__") == std::string::npos) continue;
      figures.push_back(
          {cell(row, id), cell(row, kernel), header.cells[column], cell(units, column), row.cells[column]});
    }
  }
  return figures;
}

/// Without a result, namespaces, template arguments or parameters, which profiles spell in several ways.
std::string bare_name(const std::string& kernel) {
  std::string name = ptx::source_name(kernel);
  name = name.substr(0, name.find('<', name.starts_with('<') ? 1 : 0));
  return name.substr(name.find_last_of(": ") + 1);
}

/// The program's own output may speak of a kernel name too, but hardly as a cell of a row.
size_t find_header(std::string_view text) {
  constexpr std::string_view kColumn = "kernel name";
  const std::string lower = lower_case(text);
  const auto is_edge = [&](size_t at) {
    return at < lower.size() && std::string_view("\",;\t").find(lower[at]) != std::string_view::npos;
  };
  for (size_t at = 0; (at = lower.find(kColumn, at)) != std::string::npos; ++at) {
    if (is_edge(at - 1) && is_edge(at + kColumn.size())) return at;
  }
  return lower.find(kColumn);
}

/// Templates' instances have one name, so a launch of another shape may have been paired.
void warn_of_other_shape(const LaunchResult& launch, const ProfiledLaunch& profiled, const std::string& file,
                         RunResult& run) {
  for (const auto& [metric, predicted] : launch.metrics) {
    const auto found = profiled.metrics.find(metric);
    if ((metric == "launch__grid_size" || metric == "launch__block_size") &&
        found != profiled.metrics.end() && found->second != predicted)
      run.warnings.push_back(
          fmt::format("{} has a launch of '{}' with another {}", file, launch.kernel, metric));
  }
}

}  // namespace

std::vector<ProfiledLaunch> parse_profile(std::string_view text, const std::string& file) {
  const size_t header = find_header(text);
  if (header == std::string::npos)
    throw InputError("{}: this is not the output of 'ncu --csv': it has no column 'Kernel Name'", file);
  // Blanking what comes before the table keeps the line numbers.
  const size_t start = text.find_last_of("\r\n", header) + 1;
  const std::string table =
      std::string(std::ranges::count(text.substr(0, start), '\n'), '\n').append(text.substr(start));
  const std::vector<Figure> figures = read_figures(parse_csv(table, file), file);

  NumberStyle style;
  for (const Figure& figure : figures) style.observe(figure.value);
  std::vector<ProfiledLaunch> launches;
  const Figure* previous = nullptr;
  for (const Figure& figure : figures) {
    if (previous == nullptr || previous->launch != figure.launch) launches.push_back({figure.kernel, {}});
    previous = &figure;
    if (const auto value = style.read(figure.value))
      launches.back().metrics.emplace(metric_name(figure.metric), *value * unit_scale(figure.unit));
  }
  if (launches.empty()) throw InputError("{}: the profile holds no launch", file);
  return launches;
}

fs::path find_ncu() {
  if (const char* chosen = std::getenv("MEMWARP_NCU")) return chosen;
  std::vector<std::string> folders = program_folders();
  folders.push_back(ptx::find_toolkit().ptxas.parent_path());
  return find_in_folders("ncu", folders);
}

std::vector<ProfiledLaunch> load_profile(const fs::path& path) {
  if (!lower_case(path.extension().string()).starts_with(".ncu-rep"))
    return parse_profile(read_text_file(path, kMaxProfileBytes), path);
  open_for_reading(path);
  const fs::path ncu = find_ncu();
  if (ncu.empty())
    throw InputError(
        "{}: reading it needs Nsight Compute's ncu on PATH. Or export it with 'ncu --import FILE --csv "
        "--page raw'",
        path.string());
  const ProcessResult result =
      run_process({ncu, "--import", fs::absolute(path), "--csv", "--page", "raw", "--print-units", "base"});
  if (!result.succeeded) throw InputError("{}: ncu cannot read it:\n{}", path.string(), trim(result.output));
  return parse_profile(result.output, path);
}

void attach_profile(const std::vector<ProfiledLaunch>& profile, const std::string& file, RunResult& run) {
  std::vector<std::string> names;
  for (const ProfiledLaunch& launch : profile) {
    if (std::ranges::count(names, bare_name(launch.kernel)) == 0) names.push_back(bare_name(launch.kernel));
  }
  // A profile of one kernel that the run does not have is taken to be of the same one under another name.
  const bool is_renamed =
      names.size() == 1 && std::ranges::none_of(run.launches, [&](const LaunchResult& launch) {
        return bare_name(launch.kernel) == names.front();
      });
  auto next = profile.begin();
  for (LaunchResult& launch : run.launches) {
    const std::string name = bare_name(launch.kernel);
    auto match = std::find_if(next, profile.end(),
                              [&](const ProfiledLaunch& other) { return bare_name(other.kernel) == name; });
    if (match == profile.end() && is_renamed && next != profile.end()) {
      run.warnings.push_back(fmt::format("{} is a profile of '{}', not of '{}'", file, names.front(), name));
      match = next;
    }
    if (match == profile.end())
      throw InputError("{} has no {}launch of '{}'. It has: {}", file,
                       std::ranges::count(names, name) != 0 ? "further " : "", name, join(names));
    warn_of_other_shape(launch, *match, file, run);
    for (const auto& [metric, predicted] : launch.metrics) {
      if (const auto found = match->metrics.find(metric); found != match->metrics.end())
        launch.measured.emplace_back(metric, found->second);
    }
    if (launch.measured.empty())
      throw InputError("{} has none of the metrics that 'memwarp list metrics' shows", file);
    next = match + 1;
  }
}

}  // namespace memwarp
