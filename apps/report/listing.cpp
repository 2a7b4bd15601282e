#include "apps/report/listing.hpp"

#include "apps/report/table.hpp"
#include "common/error.hpp"
#include "hwmodels/compression/compressor.hpp"
#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/builtin_workloads.hpp"
#include "sim/analysis/metrics.hpp"
#include "sim/llm/llm.hpp"
#include "sim/llm/model_config.hpp"
#include "sim/study/results_file.hpp"
#include "sim/study/study_file.hpp"
#include "traces/file/json_text.hpp"

namespace memwarp {
namespace {

std::string list_gpus() {
  Table table("lrrrrl");
  table.add({"name", "SMs", "MHz", "L2", "DRAM GB/s"});
  for (const std::string& name : builtin_gpu_names()) {
    const GpuConfig gpu = load_gpu(name);
    table.add({name, std::to_string(gpu.sm.count), fmt::format("{:.0f}", gpu.sm.clock_mhz),
               format_exact_bytes(gpu.l2.size), fmt::format("{:.0f}", gpu.dram.peak_gb_per_s()),
               gpu.description});
  }
  return "GPUs ('list NAME' shows each value and its source)\n" + table.render(2);
}

std::string list_workload(const BuiltinWorkload& workload) {
  Table table("lll");
  for (const Parameter& parameter : workload.parameters) {
    table.add({parameter.name + "=" + parameter.default_value,
               fmt::format("{} ({})", parameter.meaning, parameter.values_text())});
  }
  const std::string tuned =
      workload.tuning_axes.empty() ? "" : fmt::format("  tune tries {}\n", join(workload.tuning_axes, " "));
  return fmt::format("{}: {}\n{}{}", workload.name, workload.summary, table.render(2), tuned);
}

std::string list_workloads() {
  std::string text =
      "Workloads, with their parameters' defaults. Each also takes compressible=BUFFER[,BUFFER]\n";
  for (const BuiltinWorkload& workload : builtin_workloads()) text += list_workload(workload);
  return text;
}

std::string list_studies() {
  Table table("ll");
  for (const std::string& name : builtin_study_names()) table.add({name, load_study(name).title});
  return "Studies\n" + table.render(2);
}

std::string list_metrics() {
  Table table("lll");
  for (const Metric& metric : all_metrics()) table.add({metric.name, metric.unit, metric.meaning});
  return "Metrics\n" + table.render(2);
}

std::string list_compressors() {
  Table table("ll");
  for (const Compressor& compressor : all_compressors()) table.add({compressor.name, compressor.summary});
  return "Compression algorithms\n" + table.render(2);
}

std::string list_policies() {
  Table table("lll");
  for (const ConfigKey& key : config_keys()) {
    if (key.policies == nullptr) continue;
    for (std::string name(key.name); const PolicyLabel& policy : key.policies())
      table.add({std::exchange(name, ""), std::string(policy.name), std::string(policy.summary)});
  }
  return "Policies\n" + table.render(2);
}

std::string list_llm() {
  return list_workload(
             {"llm", "A language model, from its folder, GGUF file or config.json", llm_parameters()}) +
         wrap("Families, by model_type: " + join(model_family_names()), 2);
}

std::string list_keys() {
  Table table("lll");
  for (const ConfigKey& key : config_keys())
    table.add({std::string(key.name), std::string(key.unit),
               fmt::format("{} ({})", key.meaning, key.range_text())});
  return "Config keys\n" + table.render(2);
}

std::string list_values(const GpuConfig& gpu) {
  Table table("lrlll");
  for (const ConfigKey& key : config_keys()) {
    const Provenance& provenance = gpu.provenance.find(key.name)->second;
    table.add(
        {std::string(key.name), key.text(gpu), std::string(key.unit), provenance.source, provenance.note});
  }
  return printable(fmt::format("{}: {}\n{}", gpu.name, gpu.description, table.render(2)));
}

}  // namespace

std::string text_listing(const std::string& topic) {
  const std::vector<std::pair<std::string, std::string (*)()>> topics{
      {"gpus", list_gpus},         {"workloads", list_workloads},
      {"studies", list_studies},   {"metrics", list_metrics},
      {"keys", list_keys},         {"compressors", list_compressors},
      {"policies", list_policies}, {"llm", list_llm}};
  if (topic.empty())
    return join({list_gpus(), list_workloads(), list_studies(), list_policies(), list_metrics()}, "\n");
  std::vector<std::string> names = builtin_gpu_names();
  if (std::ranges::count(names, lower_case(topic)) != 0 || topic.find_first_of("./") != std::string::npos)
    return list_values(load_gpu(topic));
  for (const auto& [name, list] : topics) {
    if (name == topic) return list();
    names.push_back(name);
  }
  for (const BuiltinWorkload& workload : builtin_workloads()) {
    if (workload.name == topic) return list_workload(workload);
    names.push_back(workload.name);
  }
  throw InputError("nothing to list for '{}'{}", topic, suggest(topic, names));
}

std::string json_listing() {
  nlohmann::ordered_json json{{"schema", kResultsSchema}, {"studies", builtin_study_names()}};
  for (const std::string& name : builtin_gpu_names()) {
    const GpuConfig gpu = load_gpu(name);
    auto& entry =
        json["gpus"].emplace_back(nlohmann::ordered_json{{"name", name}, {"description", gpu.description}});
    for (const ConfigKey& key : config_keys()) {
      entry["values"][std::string(key.name)] = {{"value", key.text(gpu)},
                                                {"source", gpu.provenance.find(key.name)->second.source}};
    }
  }
  for (const BuiltinWorkload& workload : builtin_workloads()) {
    json["workloads"].push_back(
        {{"name", workload.name},
         {"summary", workload.summary},
         {"parameters", Parameters(workload.name, workload.parameters, {}).to_json()}});
  }
  for (const Metric& metric : all_metrics())
    json["metrics"].push_back({{"name", metric.name}, {"unit", metric.unit}, {"meaning", metric.meaning}});
  for (const ConfigKey& key : config_keys()) {
    if (key.policies != nullptr) json["policies"][std::string(key.name)] = names_of(key.policies());
  }
  return json_text(json) + "\n";
}

}  // namespace memwarp
