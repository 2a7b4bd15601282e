#include <cmath>

#include "common/half.hpp"
#include "kernels/attention/heads.hpp"
#include "kernels/attention/paged_cache.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/reference.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

constexpr uint32_t kWarps = 4;
constexpr uint64_t kPartialExtraFloats = 4;

struct Expected {
  std::vector<float> exact;
  std::vector<float> stored;
};

/// Random values that fp16 holds exactly. The last of them go into `halves` too.
std::vector<float> random_halves(uint64_t count, uint64_t seed, float deviation, std::span<uint16_t> halves) {
  std::vector<float> values(count);
  fill_bell_shaped(values, seed, deviation);
  for (float& value : values) value = F16::widen(F16::narrow(value));
  std::ranges::transform(std::span(values).last(halves.size()), halves.begin(), F16::narrow);
  return values;
}

/// Returns the outputs that are expected, if they are wanted.
Expected fill(const Paging& paging, std::array<PagedCache, 2>& caches, const Buffer& queries,
              const Buffer& fresh, bool with_checks) {
  const uint64_t width = paging.head_dim;
  const uint64_t pieces = paging.batch * paging.kv_heads;
  // Large enough queries make a few tokens stand out, as in a trained model.
  std::vector<float> scaled = random_halves(queries.bytes / sizeof(uint16_t), 0, 2, queries.as<uint16_t>());
  for (float& value : scaled) value /= std::sqrt(static_cast<float>(width));
  const uint64_t per_piece = scaled.size() / pieces;
  Expected expected{std::vector<float>(scaled.size()), std::vector<float>(scaled.size())};
  for (uint64_t piece = 0; piece < pieces; ++piece) {
    std::array<std::vector<float>, 2> tokens;
    const auto add_outputs = [&](std::span<float> outputs) {
      if (with_checks)
        attend(std::span(scaled).subspan(piece * per_piece, per_piece), tokens[0], tokens[1], width,
               outputs.subspan(piece * per_piece));
    };
    for (const uint64_t kind : {0, 1})
      tokens[kind] = random_halves(paging.context * width, 1 + 2 * piece + kind, 1,
                                   fresh.as<uint16_t>().subspan((2 * piece + kind) * width, width));
    add_outputs(expected.exact);
    for (const uint64_t kind : {0, 1})
      caches[kind].store(piece / paging.kv_heads, piece % paging.kv_heads, tokens[kind]);
    add_outputs(expected.stored);
  }
  return expected;
}

uint64_t choose_block_heads(Parameters& parameters) {
  const uint64_t queries = queries_per_kv_head(parameters);
  uint64_t count = parameters.number("block_heads");
  while (queries % count != 0) --count;
  parameters.settle("block_heads", count, "it must divide the query heads of one KV head");
  return count;
}

/// More than is needed holds an SM to `resident` blocks.
uint64_t shared_bytes(const Parameters& parameters, const GpuProperties& gpu) {
  const uint64_t needed = kWarps * parameters.number("block_heads") *
                          (parameters.number("head_dim") + kPartialExtraFloats) * sizeof(float);
  const uint64_t resident = parameters.number("resident");
  return resident == 0
             ? needed
             : std::max(needed + gpu.reserved_shared_bytes, gpu.shared_bytes_per_sm / (resident + 1) + 1) -
                   gpu.reserved_shared_bytes;
}

Workload build_attention(Parameters& parameters, const BuildContext& context) {
  const uint64_t block_heads = choose_block_heads(parameters);
  const Paging paging(parameters);
  const uint64_t all_heads = paging.batch * parameters.number("heads");
  const uint64_t chunks = ceil_div(paging.context, parameters.number("chunk"));
  const Format& format = find_format(parameters.text("format"));
  const bool scales_channels = parameters.text("scales") == "channel" && format.scale != ScaleType::kNone;
  const Quantizer quantizer{.format = &format, .scales_groups = !scales_channels};

  DeviceMemory& memory = context.memory;
  std::array caches{PagedCache("key", paging, quantizer, scales_channels, memory),
                    PagedCache("value", paging, quantizer, scales_channels, memory)};
  const std::vector<Argument> cache_arguments{
      pointer_to(caches[0].codes), pointer_to(caches[0].scales), pointer_to(caches[1].codes),
      pointer_to(caches[1].scales), Argument::pointer(allocate_copy(memory, "pages", paging.pages))};
  Workload workload{.weight_bytes = memory.allocated_bytes(),
                    .weight_count = 2 * paging.batch * paging.context * paging.kv_heads * paging.head_dim};
  const Buffer& queries = memory.allocate("queries", all_heads * paging.head_dim * sizeof(uint16_t));
  const Buffer& fresh =
      memory.allocate("new_token", 2 * paging.batch * paging.kv_heads * paging.head_dim * sizeof(uint16_t));
  const Buffer& partials = memory.allocate(
      "partials", all_heads * chunks * (paging.head_dim + kPartialExtraFloats) * sizeof(float));
  const Buffer& out = memory.allocate("out", 2 * queries.bytes);
  const auto expected = std::make_shared<Expected>(fill(paging, caches, queries, fresh, context.with_checks));

  const auto narrow = [&](const char* name) { return static_cast<uint32_t>(parameters.number(name)); };
  const Argument shape = Argument::value(
      "shape", std::array{narrow("context"), narrow("heads"), narrow("kv_heads"), narrow("chunk")});
  const auto around_cache = [&](const Buffer& input, const std::vector<Argument>& last) {
    std::vector<Argument> arguments{Argument::pointer(input)};
    for (const auto* part : {&cache_arguments, &last})
      arguments.insert(arguments.end(), part->begin(), part->end());
    return arguments;
  };
  const ptx::KernelSource source =
      builtin_source("attention/attention.cu",
                     with_format_macros(quantizer, {{"CHANNEL_SCALES", scales_channels},
                                                    {"HEAD_DIM", paging.head_dim},
                                                    {"PAGE", paging.page},
                                                    {"HEAD_MAJOR", paging.head_major},
                                                    {"BLOCK_HEADS", block_heads},
                                                    {"GROUPED", parameters.text("order") == "grouped"}}));
  workload.launches = {
      {source, "append",
       ptx::LaunchRequest{
           grid_for(paging.batch * paging.kv_heads, 1), {kWarpSize, 2}, around_cache(fresh, {shape})}},
      {source, "attend",
       ptx::LaunchRequest{grid_for(all_heads * chunks, block_heads),
                          {kWarps * kWarpSize},
                          around_cache(queries, {Argument::pointer(partials), shape}),
                          shared_bytes(parameters, context.gpu)}},
      {source, "combine",
       ptx::LaunchRequest{grid_for(all_heads, 1),
                          {narrow("head_dim")},
                          {Argument::pointer(partials), Argument::pointer(out),
                           Argument::value("chunks", static_cast<uint32_t>(chunks))}}}};
  if (const Buffer* kept = memory.find(parameters.text("persist"))) {
    for (LaunchSpec& launch : workload.launches) launch.request.persisting = {kept->address, kept->bytes};
  }
  if (!context.with_checks) return workload;
  // Scores and short sums of values are in fp16, and the exponential magnifies a score's error.
  constexpr float kTolerance = 0.04F;
  workload.checks.emplace_back(
      [expected, &out] { return check_close(out.as<float>(), expected->stored, kTolerance); });
  workload.relative_error = [expected, &out] { return relative_error(out.as<float>(), expected->exact); };
  return workload;
}

}  // namespace

BuiltinWorkload attention_workload() {
  using Choices = Parameter::Choices;
  using Range = Parameter::Range;
  return {"attention",
          "One step of decoding over a paged KV cache, with the new token appended first",
          {{"context", "8192", Range{1, 1 << 22}, "Tokens in each sequence, the new one included"},
           {"batch", "2", Range{1, 1024}, "Sequences"},
           {"heads", "32", Range{1, 1024}, "Query heads"},
           {"kv_heads", "8", Range{1, 1024}, "Heads of keys and values"},
           {"head_dim", "128", Range{16, 256, 16}, "Channels in a head"},
           format_parameter({"fp16", "fp8_e4m3", "fp8_e5m2", "int8", "int4"}, "Of the cache"),
           {"scales", "token", Choices{"token", "channel"}, "What shares a scale, within a head"},
           {"page", "16", Range{1, 1 << 16}, "Tokens in a page"},
           {"layout", "head", Choices{"head", "token"}, "What changes slowest within a page"},
           {"chunk", "256", Range{16, 1 << 22}, "Tokens that one block takes"},
           {"block_heads", "4", Range{1, 8}, "Query heads that one block takes"},
           {"order", "grouped", Choices{"grouped", "spread"},
            "Whether blocks that read the same keys run together"},
           {"resident", "0", Range{0, 32}, "Blocks on an SM, at most; 0 is as many as fit"},
           {"persist", "none", Choices{"none", "keys", "values"},
            "The buffer for L2's set-aside. It shows with --cache warm"}},
          build_attention,
          {"chunk=64,128,256,512", "block_heads=1,2,4", "layout=head,token"}};
}

}  // namespace memwarp
