#include "sim/study/sweep.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <map>
#include <span>

#include "common/error.hpp"
#include "common/inputs.hpp"
#include "sim/study/identity.hpp"
#include "sim/study/plan_inputs.hpp"
#include "traces/file/json_text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/nvcc.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp {

std::string identity_of_tools(const Plan& plan) {
  static const std::string program = [] {
    // Under Python, this code is in a library. A program's own name is empty.
    Dl_info unused;
    link_map* file = nullptr;
    dladdr1(reinterpret_cast<void*>(&identity_of_tools), &unused, reinterpret_cast<void**>(&file),
            RTLD_DL_LINKMAP);
    return ptx::file_digest(file != nullptr && *file->l_name != '\0' ? file->l_name : "/proc/self/exe");
  }();
  if (plan.is_trace) return program;
  const ptx::Toolkit& toolkit = ptx::find_toolkit();
  const auto size = [](const fs::path& tool) { return tool.empty() ? 0 : fs::file_size(tool); };
  return identity_of(program, size(toolkit.ptxas), size(toolkit.nvcc), size(toolkit.nvrtc),
                     ptx::CompilerEnvironment().flags);
}

namespace {

using Json = nlohmann::ordered_json;

/// All that decides the results, apart from what the files hold. A field counts unless it is reset here.
std::string identity_of_sweep(Plan plan, RunOptions options) {
  plan.axes.clear();  // The cases have their values, however those were written.
  plan.launch.dumps.clear();
  options.threads = 1;
  options.with_detail = false;
  options.trace_path.clear();
  options.trace_format.clear();
  return identity_of(plan, options, identity_of_tools(plan));
}

bool describes_sweep(const Json& sweep) {
  try {
    const size_t keys = sweep.at("keys").get<std::vector<std::string>>().size();
    const auto is_case = [&](const Json& one) {
      return one.at("values").get<std::vector<std::string>>().size() == keys &&
             one.at("baseline").is_number_unsigned();
    };
    const Json& cases = sweep.at("cases");
    return sweep.at("title").is_string() && sweep.at("points").is_number_unsigned() && cases.is_array() &&
           !cases.empty() && std::all_of(cases.begin(), cases.end(), is_case);
  } catch (const Json::exception&) {
    return false;
  }
}

/// The first run of a shard lists the shard's inputs.
constexpr const char* kInputsField = "shard_inputs";

/// Takes the inputs out of each shard that it is shown, and refuses one whose inputs differ from another's.
class ShardInputs {
 public:
  void add(const std::string& file, Results& shard) {
    if (shard.runs.empty()) return;
    Json& findings = shard.runs.front().findings;
    const Json inputs = findings.value(kInputsField, Json());
    findings.erase(kInputsField);
    for (const auto& [earlier_file, earlier] : seen_) {
      if (earlier.is_null() != inputs.is_null())
        throw InputError("{} holds the whole sweep already", inputs.is_null() ? file : earlier_file);
      try {
        if (const std::optional<std::string> path = differing_input(earlier, inputs))
          throw InputError("{} and {} are of different sweeps: {} was not the same for both", earlier_file,
                           file, *path);
      } catch (const Json::exception&) {
        throw InputError("{} or {} is damaged in its {}", earlier_file, file, kInputsField);
      }
    }
    seen_.emplace_back(file, inputs);
  }

 private:
  std::vector<std::pair<std::string, Json>> seen_;
};

}  // namespace

Shard Shard::parse(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto index = parse_unsigned(parts.front());
  const auto count = parse_unsigned(parts.back());
  if (parts.size() != 2 || !index || !count || *count == 0 || *index > *count)
    throw InputError("--shard '{}': expected I/N, with I from 1 to N or from 0 to N - 1", text);
  return {*index % *count, *count};
}

Json describe_sweep(const Plan& plan, const RunOptions& options) {
  Json cases = Json::array();
  for (const Case& one : plan.cases) {
    Json values = Json::array();
    for (const Assignment& setting : std::span(one.settings).last(plan.varied_keys.size()))
      values.push_back(setting.value);
    cases.push_back({{"values", values}, {"baseline", one.baseline}});
  }
  return {{"id", identity_of_sweep(plan, options)},
          {"title", plan.title.empty() ? plan.workload : plan.title},
          {"points", plan.point_count()},
          {"keys", plan.varied_keys},
          {"cases", cases}};
}

Journal::Journal(const Plan& plan, const RunOptions& options, Shard shard) {
  if (ptx::cache_folder().empty()) return;
  const std::string compiler =
      plan.is_trace ? "" : ptx::find_toolkit().identity + ptx::CompilerEnvironment().identity;
  folder_ =
      ptx::cache_folder() / "sweeps" /
      identity_of(identity_of_sweep(plan, options), compiler, fs::current_path(), options.with_detail, shard);
}

std::vector<ptx::FileSet> Journal::unchanged_inputs() const {
  constexpr uint64_t kMaxSetBytes = 1 << 28;
  const OwnFiles own;
  std::vector<ptx::FileSet> sets;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "inputs", ignored)) {
    const std::string contents = read_text_file(entry.path(), kMaxSetBytes);
    std::string_view text = contents;
    if (entry.path().filename() != ptx::digest(text) ||
        sets.emplace_back(ptx::FileSet::take_from(text)).first_change())
      return {};
  }
  return sets;
}

void Journal::resume() const {
  if (folder_.empty()) return;
  const std::vector<ptx::FileSet> sets = unchanged_inputs();
  if (sets.empty()) discard();
  std::ranges::for_each(sets, adopt_inputs);
}

std::optional<RunResult> Journal::find(size_t point) const {
  const fs::path file = folder_ / std::to_string(point);
  std::error_code ignored;
  if (folder_.empty() || !fs::exists(file, ignored)) return std::nullopt;
  try {
    const OwnFiles own;
    Results kept = load_results(file);
    return kept.runs.size() == 1 && kept.runs.front().point == point
               ? std::optional(std::move(kept.runs.front()))
               : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void Journal::keep(const RunResult& result) const {
  if (folder_.empty() || !result.point) return;
  std::vector<ptx::FileSet> sets = input_sets();
  // With an empty set, a sweep that reads no file differs from one whose list is lost.
  sets.emplace_back();
  for (const ptx::FileSet& set : sets) {
    const std::string text = set.to_text();
    const fs::path file = folder_ / "inputs" / ptx::digest(text);
    std::error_code ignored;
    if (!fs::exists(file, ignored) && !ptx::write_to_cache(file, text)) return;
  }
  ptx::write_to_cache(folder_ / std::to_string(*result.point),
                      json_text(memwarp::to_json(Results{{result}}, true), -1));
}

void Journal::discard() const {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

std::vector<RunResult> run_sweep(const Plan& plan, const RunOptions& options, int threads, Shard shard,
                                 const Journal& journal, const std::function<void(size_t)>& on_resume) {
  journal.resume();
  std::vector<RunResult> runs;
  PlanPart part{.on_result = [&](const RunResult& result) { journal.keep(result); }};
  for (size_t point = (shard.index + shard.count - 1) % shard.count; point < plan.point_count();
       point += shard.count) {
    if (std::optional<RunResult> kept = journal.find(point)) {
      runs.push_back(std::move(*kept));
    } else {
      part.points.push_back(point);
    }
  }
  if (!runs.empty()) on_resume(runs.size());
  std::ranges::move(run_plan(plan, options, threads, part), std::back_inserter(runs));
  std::ranges::stable_sort(runs, {}, &RunResult::point);
  if (shard.count > 1 && !runs.empty()) runs.front().findings[kInputsField] = portable_inputs();
  return runs;
}

Results merge_shards(const std::vector<std::string>& files) {
  Results merged;
  std::map<size_t, RunResult> runs;
  ShardInputs inputs;
  for (const std::string& file : files) {
    Results part = load_results(file);
    if (!describes_sweep(part.header["sweep"]))
      throw InputError("{}: this is not the report of a sweep", file);
    if (&file == files.data()) merged.header = part.header;
    if (part.header != merged.header)
      throw InputError(
          "{} and {} are of different sweeps: the command, the compiler, its flags or Memwarp itself "
          "differed",
          files.front(), file);
    inputs.add(file, part);
    for (RunResult& run : part.runs) {
      if (!run.point || *run.point >= merged.header["sweep"]["points"])
        throw InputError("{}: a run has no point of the sweep", file);
      runs[*run.point] = std::move(run);
    }
  }
  const size_t points = merged.header["sweep"]["points"];
  for (auto& [point, run] : runs) {
    if (point == merged.runs.size()) merged.runs.push_back(std::move(run));
  }
  if (runs.size() != points)
    throw InputError("a shard is missing: the files hold {} of the sweep's {} points, and not point {}",
                     runs.size(), points, merged.runs.size());
  return merged;
}

}  // namespace memwarp
