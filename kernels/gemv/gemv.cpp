#include "common/half.hpp"
#include "kernels/data.hpp"
#include "kernels/gemv/layout.hpp"
#include "kernels/gemv/quantize.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

constexpr uint64_t kWeightSeed = 1;
constexpr uint64_t kInputSeed = 2;

/// Fills `x`, whose vectors are `length` long with `cols` values each, and returns what it holds.
std::vector<float> fill_inputs(const Buffer& x, uint64_t length, uint64_t cols) {
  const std::span<uint16_t> halves = x.as<uint16_t>();
  std::vector<float> values(halves.size());
  fill_coarse_random(values, kInputSeed);
  for (size_t index = 0; index < values.size(); ++index) {
    halves[index] = index % length < cols ? static_cast<uint16_t>(F16::narrow(values[index])) : 0;
    values[index] = F16::widen(halves[index]);
  }
  return values;
}

/// `scales` is null if they are inline or there are none, and `reference` if nothing is checked.
void fill_weights(const WeightLayout& layout, uint64_t cols, const Buffer& weights, const Buffer* scales,
                  ProductReference* reference) {
  std::vector<float> values(layout.groups * layout.group);
  for (uint64_t row = 0; row < layout.rows; ++row) {
    fill_coarse_random(std::span(values).first(cols), kWeightSeed, row * round_up<uint64_t>(cols, 4));
    for (uint64_t group = 0; group < layout.groups; ++group) {
      // Groups differ in size, so that a kernel that takes the wrong scale fails its check.
      const std::span<float> members = std::span(values).subspan(group * layout.group, layout.group);
      const float size = 1 + 0.5F * signed_unit(random_bits(row, group));
      for (float& member : members) member *= size;
      std::byte* packed = weights.data + layout.offset(row, group);
      const uint16_t scale = quantize_group(members, layout.bits, packed);
      if (layout.inline_scales) std::memcpy(packed + layout.group_bytes(), &scale, sizeof scale);
      if (scales != nullptr) scales->as<uint16_t>()[row * layout.groups + group] = scale;
    }
    if (reference != nullptr) reference->add_row(row, values);
  }
}

Workload build(const Parameters& parameters, DeviceMemory& memory, bool with_checks) {
  const WeightLayout layout(parameters);
  const uint64_t cols = parameters.number("cols");
  const uint64_t batch = parameters.number("batch");
  const uint64_t length = layout.groups * layout.group;
  const auto block = static_cast<uint32_t>(parameters.number("block"));
  const Buffer& weights = memory.allocate("weights", layout.bytes);
  const Buffer* scales =
      layout.separate_scale_bytes != 0 ? &memory.allocate("scales", layout.separate_scale_bytes) : nullptr;
  const Buffer& x = memory.allocate("x", batch * length * sizeof(uint16_t));
  const Buffer& y = memory.allocate("y", batch * layout.rows * sizeof(float));
  const auto reference = std::make_shared<ProductReference>(fill_inputs(x, length, cols), batch, layout.rows);
  fill_weights(layout, cols, weights, scales, with_checks ? reference.get() : nullptr);

  const ptx::KernelSource source = builtin_source("gemv/gemv.cu", {{"BITS", layout.bits},
                                                                   {"GROUP", layout.group},
                                                                   {"INLINE_SCALES", layout.inline_scales},
                                                                   {"CHUNK_BYTES", layout.chunk_bytes()},
                                                                   {"LOAD_BYTES", layout.load_bytes()},
                                                                   {"BATCH", batch},
                                                                   {"BLOCK", block}});
  const std::vector<Argument> arguments{Argument::pointer(weights),
                                        Argument::pointer("scales", scales != nullptr ? scales->address : 0),
                                        Argument::pointer(x),
                                        Argument::pointer(y),
                                        Argument::value("rows", static_cast<int32_t>(layout.rows)),
                                        Argument::value("groups", static_cast<uint32_t>(layout.groups)),
                                        Argument::value("strides", layout.strides)};
  Workload workload{.weight_bytes = layout.bytes + layout.separate_scale_bytes};
  workload.launches.push_back(
      {source, "gemv", {grid_for(layout.rows, WeightLayout::kTileRows), {block}, arguments}});
  // The kernel sums up to 16 products in fp16, whose precision is about 0.0005.
  constexpr float kTolerance = 0.01F;
  if (with_checks)
    workload.checks.emplace_back([reference, &y] { return reference->check(y.as<float>(), kTolerance); });
  return workload;
}

}  // namespace

BuiltinWorkload gemv_workload() {
  using Choices = Parameter::Choices;
  using Range = Parameter::Range;
  return {"gemv",
          "A quantized matrix times a few fp16 vectors, as in decoding a language model",
          {{"rows", "4096", Range{1, 1 << 24}, "Outputs"},
           {"cols", "14336", Range{1, 1 << 24}, "Inputs"},
           {"batch", "1", Range{1, 16}, "Vectors"},
           {"format", "int4", Choices{"fp16", "int8", "int4"}, "Of the weights"},
           {"group", "128", Range{0, 1 << 24, 8}, "Weights that share an fp16 scale; 0 is a whole row"},
           {"layout", "row", Choices{"row", "column", "interleaved"},
            "Groups in order of row, in order of column, or four rows interleaved"},
           {"scales", "separate", Choices{"separate", "apart", "inline"},
            "In a buffer of their own (separate or apart), or after each group"},
           {"pad", "0", Range{0, 1 << 20},
            "Bytes added to each row; in the column layout, to each column of groups"},
           {"align", "0", Range{0, 1 << 16}, "Each group starts on a multiple of this many bytes"},
           block_parameter(128),
           {"weights", "random", Choices{"random"}, "Where the values come from"}},
          build};
}

}  // namespace memwarp
