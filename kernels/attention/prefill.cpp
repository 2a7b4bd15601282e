#include <cmath>

#include "common/half.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "kernels/attention/heads.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/reference.hpp"

namespace memwarp {
namespace {

/// As in prefill.cu.
struct PromptShape {
  uint32_t tokens;
  uint32_t context;
  uint32_t window;
  uint32_t heads_per_kv_head;
};

/// Each is by sequence, head, token and channel.
struct PromptBuffers {
  const Buffer* queries;
  const Buffer* keys;
  const Buffer* values;
  const Buffer* out;
};

const Buffer& allocate_halves(const BuildContext& context, const std::string& name, uint64_t heads,
                              uint64_t per_head, float deviation) {
  const Buffer& buffer = context.memory.allocate(name, heads * per_head * sizeof(uint16_t));
  context.fill([=, &buffer] {
    std::vector<float> values(per_head);
    for (uint64_t head = 0; head < heads; ++head) {
      fill_bell_shaped(values, head << 8 | static_cast<uint8_t>(name.front()), deviation);
      std::ranges::transform(values, &buffer.as<uint16_t>()[head * per_head], F16::narrow);
    }
  });
  return buffer;
}

std::vector<float> widened(std::span<const uint16_t> halves, float factor = 1) {
  std::vector<float> values(halves.size());
  std::ranges::transform(halves, values.begin(), [&](uint16_t half) { return factor * F16::widen(half); });
  return values;
}

std::string check_prompt(const PromptBuffers& buffers, const PromptShape& shape, uint64_t width,
                         int threads) {
  std::vector<float> expected(buffers.out->bytes / sizeof(uint16_t));
  const uint64_t per_head = shape.tokens * width;
  parallel_for(expected.size() / per_head, threads, [&](size_t head) {
    const auto cache = [&](const Buffer* all) {
      return widened(all->as<uint16_t>().subspan(head / shape.heads_per_kv_head * shape.context * width,
                                                 shape.context * width));
    };
    const std::vector<float> keys = cache(buffers.keys);
    const std::vector<float> values = cache(buffers.values);
    const std::vector<float> queries =
        widened(buffers.queries->as<uint16_t>().subspan(head * per_head, per_head),
                1 / std::sqrt(static_cast<float>(width)));
    for (uint64_t token = 0; token < shape.tokens; ++token) {
      throw_if_interrupted();
      const uint64_t end = shape.context - shape.tokens + token + 1;
      const uint64_t seen = std::min<uint64_t>(end, shape.window);
      attend(std::span(queries).subspan(token * width, width),
             std::span(keys).subspan((end - seen) * width, seen * width),
             std::span(values).subspan((end - seen) * width, seen * width), width,
             std::span(expected).subspan(head * per_head + token * width));
    }
  });
  // The shares and the outputs are rounded to fp16.
  constexpr float kTolerance = 0.02F;
  return check_close(widened(buffers.out->as<uint16_t>()), expected, kTolerance);
}

Workload build_prefill(Parameters& parameters, const BuildContext& context) {
  const auto number = [&](const char* name) { return static_cast<uint32_t>(parameters.number(name)); };
  const uint32_t heads = number("heads");
  const uint32_t kv_heads = number("kv_heads");
  const uint32_t keys = number("cached") + number("tokens");
  const PromptShape shape{number("tokens"), keys, number("window") == 0 ? 2 * keys + 64 : number("window"),
                          static_cast<uint32_t>(queries_per_kv_head(parameters))};
  const uint64_t width = number("head_dim");
  const uint64_t batch = number("batch");
  // Large enough queries make a few tokens stand out, as in a trained model.
  const PromptBuffers buffers{
      &allocate_halves(context, "queries", batch * heads, shape.tokens * width, 2),
      &allocate_halves(context, "keys", batch * kv_heads, keys * width, 1),
      &allocate_halves(context, "values", batch * kv_heads, keys * width, 1),
      &context.memory.allocate("out", batch * heads * shape.tokens * width * sizeof(uint16_t))};
  const uint64_t tile_keys = width > 128 ? 32 : 64;
  const ptx::LaunchRequest request{
      {grid_for(shape.tokens, 64).x, heads, number("batch")},
      {128},
      {pointer_to(buffers.queries), pointer_to(buffers.keys), pointer_to(buffers.values),
       pointer_to(buffers.out), ptx::Argument::value("shape", shape)},
      2 * tile_keys * (width * sizeof(uint16_t) + 16)};
  Workload workload{
      .launches = {{builtin_source("attention/prefill.cu", {{"HEAD_DIM", width}, {"TILE_KEYS", tile_keys}}),
                    "prefill", request}}};
  if (context.with_checks)
    workload.checks.emplace_back(
        [=, threads = context.threads] { return check_prompt(buffers, shape, width, threads); });
  return workload;
}

}  // namespace

BuiltinWorkload prefill_attention_workload() {
  using Range = Parameter::Range;
  return {"prefill_attention",
          "Causal attention for a prompt's tokens, in tiles on tensor cores",
          {{"tokens", "512", Range{1, 1 << 20}, "New tokens in each sequence"},
           {"cached", "0", Range{0, 1 << 22}, "Earlier tokens, whose keys and values they see too"},
           {"window", "0", Range{0, 1 << 24}, "Keys that a token sees, at most; 0 is all"},
           {"batch", "1", Range{1, 1024}, "Sequences"},
           {"heads", "32", Range{1, 1024}, "Query heads"},
           {"kv_heads", "8", Range{1, 1024}, "Heads of keys and values"},
           {"head_dim", "128", Range{16, 256, 16}, "Channels in a head"}},
          build_prefill};
}

}  // namespace memwarp
