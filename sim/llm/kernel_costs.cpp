#include "sim/llm/kernel_costs.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <mutex>

#include "common/parallel.hpp"
#include "kernels/gemm/blackwell.hpp"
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
constexpr uint64_t kMostExpertWeights = 1 << 27;
constexpr uint64_t kMostCacheValues = 1 << 23;
constexpr uint64_t kMostElements = 1 << 22;

TimedKernel time_kernel(const Job& job, bool is_exact) {
  // Weights and the KV cache come from DRAM, but activations were just written by the kernel before.
  const bool reads_activations = job.label.starts_with("saxpy") || job.label.starts_with("prefill_attention");
  // These put one or two waves of long blocks on the GPU, and a quarter of it is too rough for that.
  const bool has_few_waves = job.label.starts_with("prefill_attention") || job.label.ends_with("wgmma");
  const RunResult run = run_on_scale_model(job, {.warm = reads_activations, .exact = is_exact},
                                           is_exact        ? 1
                                           : has_few_waves ? 0.5
                                                           : ScaleModel::kQuarter);
  return {{.time_us = run.time_us,
           .energy_j = run.energy_j,
           .launches = static_cast<double>(run.launches.size()),
           .dram_bytes = run.dram_bytes()},
          run.warnings};
}

}  // namespace

KernelCosts::KernelCosts(Plan base, const GpuConfig& config, std::string kv_format)
    : plan_(std::move(base)),
      kv_format_(std::move(kv_format)),
      sm_count_(config.sm.count),
      architecture_(config.architecture()) {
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

std::string KernelCosts::tensor_format(const StoredFormat& format) {
  const std::string& name = format.name;
  if (name == "fp16" || name == "bf16") return "fp16";
  if (name == "fp32" || name == "int8" || name == "int4" || name.starts_with("fp8") ||
      ((name == "mxfp4" || name == "nvfp4") && has_scaled_mma(architecture_)))
    return name;
  std::string nearest = format.code_bits > 8.5 ? "fp16" : format.code_bits > 5 ? "int8" : "int4";
  warnings_.insert(
      fmt::format("no tensor-core kernel takes {} on this GPU, so products with over {} vectors, as in "
                  "prefill, are timed in {}",
                  name, kMostForGemv, nearest));
  return nearest;
}

KernelCosts::TwoSizes KernelCosts::few_vectors(uint64_t rows, const Operation& operation,
                                               const StoredFormat& format) {
  const Format& nearest = format.nearest();
  const uint64_t group = nearest.scale == ScaleType::kNone ? 128 : round_up<uint64_t>(format.group, 32);
  uint64_t cols = operation.cols;
  if (nearest.name != format.name) {
    warnings_.insert(fmt::format("no kernel takes {}, so decode is timed in {} on as many bytes", format.name,
                                 nearest.name));
    cols = std::llround(std::ceil(format.bytes(1, cols) / StoredFormat::of(nearest, group).bytes(1, cols) *
                                  static_cast<double>(cols)));
  }
  std::vector<Assignment> settings{set("rows", rows), set("cols", cols), set("batch", operation.vectors),
                                   set("format", nearest.name)};
  if (nearest.fixed_group == 0) settings.push_back(set("group", group));
  if (format.has_zero_point && is_integer(nearest.element)) settings.push_back(set("zero_point", "yes"));
  const size_t whole = add_case("gemv", settings);
  return {whole, whole};
}

KernelCosts::TwoSizes KernelCosts::many_vectors(uint64_t rows, const Operation& operation,
                                                const StoredFormat& format) {
  const std::string name = tensor_format(format);
  const bool is_whole = operation.vectors <= kMostForWholeGemm;
  const bool uses_wgmma = !is_whole && architecture_ == 90 && name != "fp32";
  // Tensor cores take only powers of two.
  const uint64_t group = format.group == 0     ? 0
                         : name == format.name ? std::max<uint64_t>(std::bit_floor(format.group), 32)
                                               : 32;
  const auto with_cols = [&](uint64_t cols) {
    std::vector<Assignment> settings{set("rows", rows), set("cols", cols), set("batch", operation.vectors),
                                     set("format", name)};
    if (name.starts_with("int")) settings.push_back(set("group", group));
    if (!is_whole) settings.push_back(set("split", 1));
    if (uses_wgmma) settings.push_back(set("kernel", "wgmma"));
    return add_case("gemm", settings);
  };
  // Both samples must fill the kernel's stages, and differ by whole groups.
  const uint64_t unit = std::max<uint64_t>(uses_wgmma || name.ends_with("fp4") ? 512 : 256, group);
  if (is_whole || operation.cols <= 4 * unit) return {with_cols(operation.cols), with_cols(operation.cols)};
  return {with_cols(unit), with_cols(3 * unit),
          (static_cast<double>(operation.cols) / static_cast<double>(unit) - 3) / 2};
}

/// Experts are one matrix on top of another. Of very many, some stand for all.
KernelCosts::TwoSizes KernelCosts::product(const Operation& operation, const StoredFormat& format) {
  const uint64_t matrices = std::clamp<uint64_t>(kMostExpertWeights / (operation.rows * operation.cols), 1,
                                                 std::llround(operation.matrices));
  const uint64_t rows = matrices * operation.rows;
  TwoSizes sizes = operation.vectors <= kMostForGemv ? few_vectors(rows, operation, format)
                                                     : many_vectors(rows, operation, format);
  sizes.factor = operation.matrices / static_cast<double>(matrices);
  return sizes;
}

KernelCosts::TwoSizes KernelCosts::attention(const Operation& operation) {
  const Operation::Heads& heads = operation.heads;
  const uint64_t head_dim = round_up<uint64_t>(heads.channels, 16);
  const auto with_size = [&](uint64_t batch, uint64_t context) {
    // Blocks as long as still gives each SM two.
    const uint64_t chunk =
        std::clamp<uint64_t>(std::bit_floor(batch * context * heads.keys / (2 * sm_count_)), 32, 256);
    return add_case("attention", {set("context", context), set("batch", batch), set("heads", heads.queries),
                                  set("kv_heads", heads.keys), set("head_dim", head_dim),
                                  set("format", kv_format_), set("chunk", chunk)});
  };
  const uint64_t most_tokens = std::max<uint64_t>(kMostCacheValues / (heads.keys * head_dim), 2);
  const uint64_t tokens = operation.vectors * heads.context;
  if (tokens <= most_tokens)
    return {with_size(operation.vectors, heads.context), with_size(operation.vectors, heads.context)};
  // Fewer sequences are like the whole batch, and much shorter ones are not.
  const uint64_t half = most_tokens / 2;
  if (const uint64_t batch = half / heads.context; batch != 0)
    return {with_size(batch, heads.context), with_size(2 * batch, heads.context),
            static_cast<double>(operation.vectors) / static_cast<double>(batch) - 2};
  return {with_size(1, half), with_size(1, 2 * half),
          static_cast<double>(tokens) / static_cast<double>(half) - 2};
}

KernelCosts::TwoSizes KernelCosts::prompt_attention(const Operation& operation) {
  constexpr uint64_t kMostCached = 512;
  const Operation::Heads& heads = operation.heads;
  const auto with_cached = [&](uint64_t cached) {
    return add_case("prefill_attention",
                    {set("tokens", operation.rows), set("cached", cached), set("window", heads.window),
                     set("batch", operation.vectors), set("heads", heads.queries),
                     set("kv_heads", heads.keys), set("head_dim", round_up<uint64_t>(heads.channels, 16))});
  };
  const uint64_t cached = heads.context - operation.rows;
  if (cached <= kMostCached) return {with_cached(cached), with_cached(cached)};
  return {with_cached(0), with_cached(kMostCached), static_cast<double>(cached) / kMostCached - 1};
}

/// As saxpy on half as many floats: two inputs and an output in fp16.
KernelCosts::TwoSizes KernelCosts::elementwise(const Operation& operation) {
  const auto with_size = [&](uint64_t elements) { return add_case("saxpy", {set("elements", elements)}); };
  const uint64_t elements = ceil_div<uint64_t>(operation.rows * operation.vectors, 2);
  if (elements <= kMostElements) return {with_size(elements), with_size(elements), 0};
  return {with_size(kMostElements / 2), with_size(kMostElements),
          2 * static_cast<double>(elements) / kMostElements - 2};
}

size_t KernelCosts::request(const Operation& operation, const StoredFormat& format) {
  using enum Operation::Kind;
  requests_.push_back(operation.kind == kProduct           ? product(operation, format)
                      : operation.kind == kAttention       ? attention(operation)
                      : operation.kind == kPromptAttention ? prompt_attention(operation)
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
  for (const auto figure : {&KernelCost::time_us, &KernelCost::energy_j, &KernelCost::dram_bytes})
    cost.*figure = sizes.factor *
                   (cost.*figure + sizes.beyond * std::max(cost.*figure - costs_[sizes.small].*figure, 0.0));
  return cost;
}

}  // namespace memwarp
