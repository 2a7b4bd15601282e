#include "sim/llm/kernel_costs.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <mutex>

#include "common/parallel.hpp"
#include "kernels/formats/format.hpp"
#include "sim/llm/cost_cache.hpp"
#include "sim/sampling/scale_model.hpp"
#include "sim/study/estimate.hpp"

namespace memwarp {
namespace {

template <class T>
Assignment set(const char* key, const T& value) {
  return {key, fmt::format("{}", value)};
}

/// Up to this many vectors, a product is quicker without tensor cores.
constexpr uint64_t kMostForGemv = 4;
/// Up to this many, it is bound by its weights, and how its rows are split among blocks depends on their
/// length.
constexpr uint64_t kMostForWholeGemm = 32;
constexpr uint64_t kShortCols = 256;
constexpr uint64_t kMostCacheValues = 1 << 23;
constexpr uint64_t kMostElements = 1 << 22;

TimedKernel time_kernel(const Job& job, bool is_exact) {
  const RunResult run = run_on_scale_model(job, {.exact = is_exact}, is_exact ? 1 : ScaleModel::kQuarter);
  return {{.time_us = run.time_us,
           .energy_j = run.energy_j,
           .launches = static_cast<double>(run.launches.size()),
           .weight_bytes = static_cast<double>(run.weight_bytes.value_or(0)),
           .dram_bytes = run.dram_bytes()},
          run.warnings};
}

}  // namespace

KernelCosts::KernelCosts(Plan base, const ModelShape& shape, Settings settings, int sm_count)
    : plan_(std::move(base)), shape_(&shape), settings_(std::move(settings)), sm_count_(sm_count) {
  plan_.cases.clear();
  // What does not fit is the tiers' concern. A kernel finds its own operands in the GPU's memory.
  plan_.settings.push_back({"gpu.dram.size", "4096GiB"});
}

size_t KernelCosts::add_case(const std::string& workload, const std::vector<Assignment>& settings) {
  std::string label = workload;
  for (const auto& [key, value] : settings) label += fmt::format(" {}={}", key, value);
  const auto index =
      static_cast<size_t>(std::ranges::find(plan_.cases, label, &Case::label) - plan_.cases.begin());
  if (index == plan_.cases.size()) plan_.cases.push_back({label, settings, workload});
  return index;
}

std::string KernelCosts::tensor_format() {
  const std::string& name = settings_.format;
  if (name == "fp16" || name == "bf16") return "fp16";
  if (name == "fp32" || name == "int8" || name == "int4" || name.starts_with("fp8")) return name;
  std::string nearest = Quantizer{&find_format(name)}.code_bytes(256) > 160 ? "int8" : "int4";
  warnings_.insert(fmt::format(
      "no tensor-core kernel takes {}, so products with over {} vectors, as in prefill, are timed in {}",
      name, kMostForGemv, nearest));
  return nearest;
}

KernelCosts::TwoSizes KernelCosts::product(const Operation& operation) {
  const bool is_gemv = operation.vectors <= kMostForGemv;
  const auto with_cols = [&](uint64_t cols) {
    const std::string format = is_gemv ? settings_.format : tensor_format();
    std::vector<Assignment> settings{set("rows", operation.rows), set("cols", cols),
                                     set("batch", operation.vectors), set("format", format)};
    const uint64_t fixed_group = find_format(settings_.format).fixed_group;
    if (fixed_group == 0 && (is_gemv || format.starts_with("int")))
      settings.push_back(set("group", settings_.group));
    if (fixed_group != 0 && !is_gemv) settings.push_back(set("group", 32));
    if (operation.vectors > kMostForWholeGemm) settings.push_back(set("split", 1));
    return add_case(is_gemv ? "gemv" : "gemm", settings);
  };
  // Rows are padded to whole groups, so the two samples must differ by whole groups.
  const uint64_t unit = std::max(kShortCols, settings_.group);
  if (operation.vectors <= kMostForWholeGemm || operation.cols <= 4 * unit)
    return {with_cols(operation.cols), with_cols(operation.cols), 0};
  return {with_cols(unit), with_cols(3 * unit),
          (static_cast<double>(operation.cols) / static_cast<double>(unit) - 3) / 2};
}

KernelCosts::TwoSizes KernelCosts::attention(const Operation& operation) {
  const uint64_t head_dim = round_up<uint64_t>(shape_->head_dim, 16);
  const auto with_size = [&](uint64_t batch, uint64_t context) {
    // Blocks as long as still gives each SM two.
    const uint64_t chunk = std::clamp<uint64_t>(
        std::bit_floor(batch * context * shape_->kv_heads / (uint64_t{2} * sm_count_)), 32, 256);
    return add_case("attention", {set("context", context), set("batch", batch), set("heads", shape_->heads),
                                  set("kv_heads", shape_->kv_heads), set("head_dim", head_dim),
                                  set("format", settings_.kv_format), set("chunk", chunk)});
  };
  const uint64_t most_tokens = std::max<uint64_t>(kMostCacheValues / (shape_->kv_heads * head_dim), 2);
  const uint64_t tokens = operation.vectors * settings_.context;
  if (tokens <= most_tokens)
    return {with_size(operation.vectors, settings_.context), with_size(operation.vectors, settings_.context),
            0};
  // Fewer sequences are like the whole batch, and much shorter ones are not.
  const uint64_t half = most_tokens / 2;
  if (const uint64_t batch = half / settings_.context; batch != 0)
    return {with_size(batch, settings_.context), with_size(2 * batch, settings_.context),
            static_cast<double>(operation.vectors) / static_cast<double>(batch) - 2};
  return {with_size(1, half), with_size(1, 2 * half),
          static_cast<double>(tokens) / static_cast<double>(half) - 2};
}

/// As saxpy on half as many floats: two inputs and an output in fp16.
KernelCosts::TwoSizes KernelCosts::elementwise(const Operation& operation) {
  const auto with_size = [&](uint64_t elements) { return add_case("saxpy", {set("elements", elements)}); };
  const uint64_t elements = ceil_div<uint64_t>(operation.rows * operation.vectors, 2);
  if (elements <= kMostElements) return {with_size(elements), with_size(elements), 0};
  return {with_size(kMostElements / 2), with_size(kMostElements),
          2 * static_cast<double>(elements) / kMostElements - 2};
}

size_t KernelCosts::request(const Operation& operation) {
  using enum Operation::Kind;
  requests_.push_back(operation.kind == kProduct     ? product(operation)
                      : operation.kind == kAttention ? attention(operation)
                                                     : elementwise(operation));
  return requests_.size() - 1;
}

void KernelCosts::simulate(const RunOptions& options, int threads) {
  const CostCache cache(plan_, options);
  costs_.resize(plan_.point_count());
  std::mutex mutex;
  double done = 0;
  parallel_for(costs_.size(), threads, [&](size_t point) {
    std::optional<TimedKernel> kernel = cache.find(point);
    if (!kernel) cache.keep(point, kernel.emplace(time_kernel(make_job(plan_, point), options.exact)));
    const std::scoped_lock lock(mutex);
    costs_[point] = kernel->cost;
    warnings_.insert(kernel->warnings.begin(), kernel->warnings.end());
    if (options.progress) options.progress(++done / static_cast<double>(costs_.size()));
  });
}

KernelCost KernelCosts::cost(size_t request) const {
  const TwoSizes& sizes = requests_[request];
  KernelCost cost = costs_[sizes.large];
  for (const auto figure :
       {&KernelCost::time_us, &KernelCost::energy_j, &KernelCost::weight_bytes, &KernelCost::dram_bytes})
    cost.*figure += sizes.beyond * std::max(cost.*figure - costs_[sizes.small].*figure, 0.0);
  return cost;
}

}  // namespace memwarp
