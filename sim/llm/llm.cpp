#include "sim/llm/llm.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "hwmodels/config/loader.hpp"
#include "kernels/formats/format.hpp"
#include "sim/llm/footprint.hpp"
#include "sim/llm/kernel_costs.hpp"
#include "sim/llm/model.hpp"
#include "sim/llm/tiers.hpp"
#include "sim/study/point_settings.hpp"
#include "sim/study/time_range.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;

/// A prompt goes through the model in pieces of this many tokens.
constexpr uint64_t kPrefillTokens = 512;

/// One pass through the model.
struct Step {
  std::map<std::string, double> time_us;  ///< By group.
  double energy_j = 0;
  double launches = 0;
  double dram_bytes = 0;
  double read_weight_bytes = 0;

  void add(const std::string& group, const KernelCost& cost, double count) {
    time_us[group] += count * cost.time_us;
    energy_j += count * cost.energy_j;
    launches += count * cost.launches;
    dram_bytes += count * cost.dram_bytes;
  }
  double total_us() const {
    return std::accumulate(time_us.begin(), time_us.end(), 0.0,
                           [](double sum, const auto& group) { return sum + group.second; });
  }
};

Json to_json(const TierBytes& bytes) {
  return {
      {"gpu", std::llround(bytes.gpu)}, {"host", std::llround(bytes.host)}, {"ssd", std::llround(bytes.ssd)}};
}

std::string cache_format(const std::string& name) {
  const std::map<std::string, std::string> alike{{"bf16", "fp16"}, {"q8_0", "int8"}, {"q4_0", "int4"}};
  return alike.contains(name) ? alike.at(name) : name;
}

class Inference {
 public:
  Inference(const ModelShape& shape, const ModelWeights& weights, const Parameters& parameters,
            const Plan& base, const GpuConfig& config)
      : shape_(&shape),
        weights_(&weights),
        parameters_(&parameters),
        config_(&config),
        footprint_(shape, weights, find_format(cache_format(parameters.text("kv_format"))),
                   parameters.number("batch"), parameters.number("context")),
        costs_(base, config, cache_format(parameters.text("kv_format"))) {}

  const Footprint& footprint() const { return footprint_; }

  void run(const RunOptions& options, int threads, RunResult& result) {
    const uint64_t batch = parameters_->number("batch");
    const uint64_t context = parameters_->number("context");
    const uint64_t prefill_tokens = std::min(batch * context, kPrefillTokens);
    const double cache_bytes = footprint_.kv_bytes + footprint_.state_bytes;
    const Placement placement =
        place(cache_bytes, footprint_.weight_bytes, parameters_->text("weights_in"), *config_);
    const Requests decoding = request(decode_operations(*shape_, batch, context));
    const Requests prefilling = request(prefill_operations(*shape_, prefill_tokens, context));
    costs_.simulate(options, threads);

    const Json decode = time_step(decoding, placement, batch, 1);
    const Json prefill = time_step(prefilling, placement, prefill_tokens, 0.5 / static_cast<double>(batch));
    result.time_us = decode["step_us"];
    result.energy_j = decode["joules_per_token"].get<double>() * static_cast<double>(batch);
    result.weight_bytes = std::llround(footprint_.weight_bytes);
    result.figures = {{"decode_tokens_per_s", decode["tokens_per_s"]},
                      {"prefill_tokens_per_s", prefill["tokens_per_s"]},
                      {"joules_per_token", decode["joules_per_token"]},
                      {"dram_bytes", decode["dram_bytes"]},
                      {"kv_cache_bytes", footprint_.kv_bytes},
                      {"state_bytes", footprint_.state_bytes},
                      {"parameter_count", footprint_.parameter_count},
                      {"bits_per_weight", 8 * footprint_.weight_bytes / footprint_.parameter_count}};
    std::map<std::string, double> formats;
    for (const auto& [format, weights] : footprint_.by_format)
      formats[format.name] += weights / footprint_.parameter_count;
    result.findings = {
        {"decode", decode},
        {"prefill", prefill},
        {"placement", {{"weights", to_json(placement.weights)}, {"kv_cache", to_json(placement.kv_cache)}}},
        {"formats", formats}};
    result.warnings.assign(costs_.warnings().begin(), costs_.warnings().end());
    if (footprint_.stored_share != 0 && std::abs(footprint_.stored_share - 1) > 0.1)
      result.warnings.push_back(
          fmt::format("the checkpoint has {:.0f}% of the parameters that the config describes. The sizes are "
                      "the config's",
                      100 * footprint_.stored_share));
    if (placement.weights.gpu + placement.kv_cache.gpu < footprint_.weight_bytes + cache_bytes)
      result.warnings.emplace_back(
          "part of the model streams from beyond the GPU. That part is analytic, bytes over a rate, and the "
          "energy leaves out the host and the SSD");
  }

 private:
  struct Request {
    std::string group;
    size_t cost;
    double count;
    double weight_bytes = 0;  ///< That one launch reads.
  };
  using Requests = std::vector<Request>;

  Requests request(const std::vector<Operation>& operations) {
    Requests requests;
    for (const Operation& operation : operations) {
      if (operation.kind != Operation::Kind::kProduct) {
        requests.push_back({operation.group, costs_.request(operation), operation.count});
      } else if (operation.count != 0) {
        for (const auto& [format, share] : weights_->formats_of(operation))
          requests.push_back({operation.group, costs_.request(operation, format), share * operation.count,
                              operation.matrices * format.bytes(operation.rows, operation.cols)});
      }
    }
    return requests;
  }

  /// `cache_share` is how much of the KV cache the step reads.
  Json time_step(const Requests& requests, const Placement& placement, uint64_t tokens,
                 double cache_share) const {
    Step step;
    for (const Request& some : requests) {
      step.add(some.group, costs_.cost(some.cost), some.count);
      step.read_weight_bytes += some.count * some.weight_bytes;
    }
    const double kernels_us = step.total_us();
    step.time_us["launch gaps"] = step.launches * config_->launch.gap_ns / 1000;
    const double compute_us = step.total_us();

    const double weight_share = step.read_weight_bytes / footprint_.weight_bytes;
    const TierBytes streamed{0, weight_share * placement.weights.host + cache_share * placement.kv_cache.host,
                             weight_share * placement.weights.ssd + cache_share * placement.kv_cache.ssd};
    const auto rate = [&](bool overlaps) {
      return 1e6 * static_cast<double>(tokens) / step_time_us(compute_us, streamed, overlaps, *config_);
    };
    const double step_us = step_time_us(compute_us, streamed, parameters_->is_on("prefetch"), *config_);
    if (step_us > compute_us) step.time_us["waiting for transfers"] = step_us - compute_us;
    const double joules = step.energy_j + (step_us - kernels_us) * 1e-6 * config_->energy.idle_watts;
    return {{"tokens", tokens},
            {"step_us", step_us},
            {"tokens_per_s", rate(parameters_->is_on("prefetch"))},
            {"tokens_per_s_with_prefetch", rate(true)},
            {"tokens_per_s_without_prefetch", rate(false)},
            {"joules_per_token", joules / static_cast<double>(tokens)},
            {"launches", std::llround(step.launches)},
            {"dram_bytes", std::llround(step.dram_bytes)},
            {"streamed_bytes", std::llround(streamed.total())},
            {"time_us", step.time_us}};
  }

  const ModelShape* shape_;
  const ModelWeights* weights_;
  const Parameters* parameters_;
  const GpuConfig* config_;
  Footprint footprint_;
  KernelCosts costs_;
};

ModelWeights weights_of(const Model& model, const Parameters& parameters) {
  const uint64_t group = parameters.number("group");
  if (parameters.text("format") != "stored")
    return ModelWeights(StoredFormat::of(find_format(parameters.text("format")), group));
  if (model.stored) return *model.stored;
  return {model.config, parameters.is_given("group") ? std::optional(group) : std::nullopt};
}

/// One case of a plan on one GPU, with its settings checked.
struct Point {
  Point(const Plan& plan, size_t index, const PointSettings& settings)
      : base{.gpus = {plan.gpu_of(index)}, .settings = settings.of_config_as_given},
        parameters("llm", llm_parameters(), settings.of_workload),
        config(load_gpu(base.gpus.front(), settings.of_config)) {
    for (const auto& [key, value] : plan.cases[index % plan.cases.size()].settings)
      label += fmt::format("{}{}={}", label.empty() ? "" : " ", key, value);
  }

  Plan base;
  Parameters parameters;
  GpuConfig config;
  std::string label;
};

RunResult run_point(const Model& model, Point& point, const RunOptions& options, int threads) {
  Parameters& parameters = point.parameters;
  const ModelWeights weights = weights_of(model, parameters);
  Inference inference(model.shape, weights, parameters, point.base, point.config);
  const StoredFormat& main = inference.footprint().main_format();
  parameters.settle("format", main.name);
  if (main.group != 0 || main.code_bits < 16) parameters.settle("group", main.group, "the format fixes it");
  RunResult result{.label = point.label, .gpu = point.config.name, .parameters = parameters.to_json()};
  for (const auto& [key, value] : point.base.settings) result.parameters[key] = typed_setting(value);
  inference.run(options, threads, result);
  result.time_range = time_range_of(result, point.config);
  result.time_range->caveats.emplace_back(
      "The range is of a step of decode with the library's kernels. A framework's may differ by more.");
  result.warnings.insert(result.warnings.begin(), model.warnings.begin(), model.warnings.end());
  std::ranges::copy(parameters.warnings(), std::back_inserter(result.warnings));
  if (options.warm)
    result.warnings.emplace_back(
        "--cache warm is not used: llm reads weights from DRAM and activations from L2");
  return result;
}

}  // namespace

const std::vector<Parameter>& llm_parameters() {
  using Choices = Parameter::Choices;
  using Range = Parameter::Range;
  static const std::vector<Parameter> table{
      {"format", "stored", with_stored(format_names()),
       "Of all the matrices. By default each keeps the model's own"},
      {"group", "128", Range{0, 1 << 16, 32},
       "Weights that share a scale, where the format leaves that open"},
      {"kv_format", "fp16", Choices{"fp16", "bf16", "fp8_e4m3", "fp8_e5m2", "int8", "int4", "q8_0", "q4_0"},
       "Of the KV cache. Narrow ones have a scale for each token and head"},
      {"context", "512", Range{1, 1 << 24}, "Tokens in the prompt, and in the cache while decoding"},
      {"batch", "1", Range{1, 1024}, "Sequences"},
      {"weights_in", "gpu", Choices{"gpu", "host", "ssd"},
       "The nearest tier that holds weights. What does not fit goes to the next"},
      switch_parameter("prefetch", true, "Whether transfers from beyond the GPU overlap the computing")};
  return table;
}

std::vector<RunResult> run_llm(const Plan& plan, const RunOptions& options, int threads) {
  const Model model = Model::load(plan.workload);
  std::vector<Point> points;
  points.reserve(plan.point_count());
  for (size_t index = 0; index < plan.point_count(); ++index)
    points.emplace_back(plan, index, settings_of(plan, index));
  std::vector<RunResult> results;
  for (Point& point : points) {
    RunOptions own = options;
    if (options.progress)
      own.progress = [&](double share) {
        options.progress((static_cast<double>(results.size()) + share) / static_cast<double>(points.size()));
      };
    RunResult result = run_point(model, point, own, threads);
    result.workload = plan.workload;
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace memwarp
