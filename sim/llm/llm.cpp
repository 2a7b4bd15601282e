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
#include "sim/llm/kernel_costs.hpp"
#include "sim/llm/tiers.hpp"
#include "sim/study/time_range.hpp"

namespace memwarp {
namespace {

using Json = nlohmann::ordered_json;
using OperationKind = Operation::Kind;

/// A prompt goes through the model in pieces of this many tokens.
constexpr uint64_t kPrefillTokens = 512;
constexpr double kHalfBytes = 2;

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
  Inference(const ModelShape& shape, const Parameters& parameters, const Plan& base, const GpuConfig& config)
      : shape_(&shape),
        parameters_(&parameters),
        config_(&config),
        batch_(parameters.number("batch")),
        context_(parameters.number("context")),
        attended_(shape.window == 0 ? context_ : std::min(context_, shape.window)),
        prefill_tokens_(std::min(batch_ * context_, kPrefillTokens)),
        costs_(base, shape,
               {parameters.text("format"), parameters.number("group"),
                cache_format(parameters.text("kv_format")), attended_},
               config.sm.count) {}

  void run(const RunOptions& options, int threads, RunResult& result) {
    const Requests decoding = request(operations_of(*shape_, batch_, batch_));
    std::vector<Operation> prompt = operations_of(*shape_, prefill_tokens_, 1);
    // The library has no kernel for a prompt's attention. It is counted in products like those of the
    // queries.
    Operation& attention = *std::ranges::find(prompt, OperationKind::kAttention, &Operation::kind);
    const double mean_attended = static_cast<double>(attended_) *
                                 (1 - static_cast<double>(attended_) / static_cast<double>(2 * context_));
    attention = {
        attention.group,     OperationKind::kProduct,
        prompt.front().rows, prompt.front().cols,
        prefill_tokens_,     attention.count * 2 * mean_attended / static_cast<double>(shape_->hidden)};
    const Requests prefilling = request(prompt);
    const Requests sizing = request(operations_of(*shape_, 1, 1), true);
    costs_.simulate(options, threads);

    measure_footprint(sizing);
    const Placement placement = place(kv_bytes_, weight_bytes_, parameters_->text("weights_in"), *config_);
    const Json decode = time_step(decoding, placement, batch_, 1);
    const Json prefill = time_step(prefilling, placement, prefill_tokens_, 0.5 / static_cast<double>(batch_));
    result.time_us = decode["step_us"];
    result.energy_j = decode["joules_per_token"].get<double>() * static_cast<double>(batch_);
    result.weight_bytes = std::llround(weight_bytes_);
    result.figures = {{"decode_tokens_per_s", decode["tokens_per_s"]},
                      {"prefill_tokens_per_s", prefill["tokens_per_s"]},
                      {"joules_per_token", decode["joules_per_token"]},
                      {"dram_bytes", decode["dram_bytes"]},
                      {"kv_cache_bytes", std::round(kv_bytes_)},
                      {"parameter_count", parameter_count_},
                      {"bits_per_weight", 8 * weight_bytes_ / parameter_count_}};
    result.findings = {
        {"decode", decode},
        {"prefill", prefill},
        {"placement", {{"weights", to_json(placement.weights)}, {"kv_cache", to_json(placement.kv_cache)}}}};
    result.warnings = shape_->warnings;
    result.warnings.insert(result.warnings.end(), costs_.warnings().begin(), costs_.warnings().end());
    if (placement.weights.gpu + placement.kv_cache.gpu < weight_bytes_ + kv_bytes_)
      result.warnings.emplace_back(
          "part of the model streams from beyond the GPU. That part is analytic, bytes over a rate, and the "
          "energy leaves out the host and the SSD");
  }

 private:
  using Requests = std::vector<std::pair<Operation, size_t>>;

  Requests request(const std::vector<Operation>& operations, bool only_products = false) {
    Requests requests;
    for (const Operation& operation : operations) {
      if (!only_products || operation.kind == OperationKind::kProduct)
        requests.emplace_back(operation, costs_.request(operation));
    }
    return requests;
  }

  void measure_footprint(const Requests& products) {
    // Norms and learned positions stay in 16 bits.
    parameter_count_ =
        static_cast<double>((2 * shape_->layers + 1 + shape_->learned_positions) * shape_->hidden);
    weight_bytes_ = kHalfBytes * parameter_count_;
    for (const auto& [operation, request] : products) {
      const double bytes = matrix_bytes_[{operation.rows, operation.cols}] =
          costs_.cost(request).weight_bytes;
      weight_bytes_ += operation.stored * bytes;
      parameter_count_ += operation.stored * static_cast<double>(operation.rows * operation.cols);
    }
    const Quantizer cache{&find_format(cache_format(parameters_->text("kv_format")))};
    kv_bytes_ = static_cast<double>(2 * shape_->layers * shape_->kv_heads *
                                    (cache.code_bytes(shape_->head_dim) + cache.scale_bytes())) *
                static_cast<double>(batch_ * attended_);
  }

  /// `cache_share` is how much of the KV cache the step reads.
  Json time_step(const Requests& requests, const Placement& placement, uint64_t tokens,
                 double cache_share) const {
    Step step;
    for (const auto& [operation, request] : requests) {
      step.add(operation.group, costs_.cost(request), operation.count);
      if (operation.stored > 0)
        step.read_weight_bytes += operation.count * matrix_bytes_.at({operation.rows, operation.cols});
    }
    const double kernels_us = step.total_us();
    step.time_us["launch gaps"] = step.launches * config_->launch.gap_ns / 1000;
    const double compute_us = step.total_us();

    const double weight_share = step.read_weight_bytes / weight_bytes_;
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
  const Parameters* parameters_;
  const GpuConfig* config_;
  uint64_t batch_;
  uint64_t context_;
  uint64_t attended_;
  uint64_t prefill_tokens_;
  KernelCosts costs_;
  std::map<std::pair<uint64_t, uint64_t>, double> matrix_bytes_;  ///< By rows and columns.
  double weight_bytes_ = 0;
  double kv_bytes_ = 0;
  double parameter_count_ = 0;
};

}  // namespace

const std::vector<Parameter>& llm_parameters() {
  using Choices = Parameter::Choices;
  using Range = Parameter::Range;
  static const std::vector<Parameter> table{
      {"format", "fp16", format_names(), "Of all the matrices. The default is bf16 if the config says so"},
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
  const ModelShape shape = load_model_shape(plan.workload);
  std::vector<RunResult> results;
  for (const std::string& gpu : plan.gpus) {
    Plan base{.gpus = {gpu}};
    std::vector<Assignment> own{{"format", shape.stored_format}};
    std::vector<Assignment> of_config;
    for (const Assignment& setting : plan.settings) {
      const auto key = as_config_setting(setting);
      (key ? base.settings : own).push_back(setting);
      if (key) of_config.push_back(*key);
    }
    Parameters parameters("llm", llm_parameters(), own);
    if (const uint64_t group = find_format(parameters.text("format")).fixed_group; group != 0)
      parameters.settle("group", group, "the format fixes it");
    const GpuConfig config = load_gpu(gpu, of_config);
    RunResult& result = results.emplace_back(
        RunResult{.workload = plan.workload, .gpu = config.name, .parameters = parameters.to_json()});
    for (const auto& [key, value] : base.settings) result.parameters[key] = typed_setting(value);
    Inference(shape, parameters, base, config).run(options, threads, result);
    result.time_range = time_range_of(result, config);
    result.time_range->caveats.emplace_back(
        "The range is of a step of decode with the library's kernels. A framework's may differ by more.");
    std::ranges::copy(parameters.warnings(), std::back_inserter(result.warnings));
    if (options.warm)
      result.warnings.emplace_back("--cache warm is not used: llm times each kernel with cold caches");
  }
  return results;
}

}  // namespace memwarp
