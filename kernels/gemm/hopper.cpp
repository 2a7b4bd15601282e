#include "kernels/gemm/hopper.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>
#include "common/bits.hpp"
#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/formats/format.hpp"
#include "kernels/gemm/banded_rows.hpp"
#include "kernels/gemm/tensor_weights.hpp"
#include "kernels/product.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

// As in hopper.cu and wgmma.cu.
constexpr uint64_t kHopperBandRows = 128;
constexpr uint64_t kTileCols = 128;
constexpr uint32_t kHopperThreads = 288;
constexpr uint64_t kTileRowBytes = 128;
constexpr uint64_t kAlignment = 1024;

uint64_t settle_group(Parameters& parameters, int architecture) {
  if (architecture != 90)
    throw InputError(
        "kernel=hopper, the only one for mxfp8, needs a GPU of compute capability 9.0, such as --gpu h100");
  if (!parameters.is_given("format")) parameters.settle("format", "mxfp8");
  const std::string& format = parameters.text("format");
  if ((format != "mxfp8" && format != "fp8_e4m3") ||
      (parameters.text("kernel") != "hopper" && parameters.text("kernel") != "auto"))
    throw InputError("kernel=hopper takes mxfp8 or fp8_e4m3, and no other kernel takes mxfp8");
  parameters.settle("kernel", "hopper");
  const uint64_t group = format == "mxfp8" ? 32 : parameters.number("group");
  if (group != 32 && group != 64 && group != 128)
    throw InputError("group is {}, but kernel=hopper needs 32, 64 or 128", group);
  parameters.settle("group", group, "mxfp8 has a scale for every 32 weights");
  parameters.settle("split", uint64_t{1}, "kernel=hopper does not split rows");
  return group;
}

/// A tile has 128 bytes of each of its rows.
Argument tiles_of(const Buffer& matrix, uint64_t rows, uint64_t element_bytes, uint64_t tile_rows) {
  const uint64_t row_bytes = matrix.bytes / rows;
  return Argument::tensor_map(matrix.name, {.address = matrix.address,
                                            .sizes = {row_bytes / element_bytes, rows},
                                            .stride_bytes = {row_bytes},
                                            .box = {static_cast<uint16_t>(kTileRowBytes / element_bytes),
                                                    static_cast<uint16_t>(tile_rows)},
                                            .rank = 2,
                                            .element_bytes = static_cast<uint8_t>(element_bytes),
                                            .swizzle_bytes = kTileRowBytes});
}

/// The width whose waves of blocks end soonest, if loading a tile's weights costs as much as 48 more vectors.
uint64_t choose_tile_batch(uint64_t batch, uint64_t bands, uint64_t sm_count) {
  constexpr uint64_t kStep = 16;
  const auto cost = [&](uint64_t width) {
    return ceil_div(bands * ceil_div(batch, width), sm_count) * (width + 48);
  };
  uint64_t best = kStep;
  for (uint64_t width = best; width <= 256; width += kStep) best = cost(width) < cost(best) ? width : best;
  return best;
}

}  // namespace

Workload build_hopper_product(Parameters& parameters, const BuildContext& context) {
  const uint64_t group = settle_group(parameters, context.gpu.architecture);
  const Weights source(parameters);
  const uint64_t batch = parameters.number("batch");
  const uint64_t cols = round_up(source.cols(), kTileCols);
  const uint64_t bands = ceil_div(source.rows(), kHopperBandRows);
  BandedRows matrix{{&find_format("mxfp8")}, group, 1, cols};
  context.memory.require_room("weights", source.rows() * cols);
  Product product(context, source.rows(), source.cols(), batch, Element::kE4m3);
  Workload workload{.weight_bytes = matrix.fill(source, context, product)};
  const Buffer& x = product.allocate_x(cols, Element::kE4m3);
  const Buffer& y = product.allocate_y(workload);

  const uint64_t tile_batch = batch <= 16 ? 16 : batch <= 64 ? 64 : 128;
  const uint64_t stages = parameters.number("stages");
  const uint64_t stage_bytes = (kHopperBandRows + tile_batch) * kTileCols + kAlignment;
  const std::array shape{static_cast<uint32_t>(source.rows()), static_cast<uint32_t>(batch),
                         static_cast<uint32_t>(cols / kTileCols)};
  const ptx::LaunchRequest request{
      {grid_for(batch, tile_batch).x, static_cast<uint32_t>(bands)},
      {kHopperThreads},
      {tiles_of(*matrix.weights, source.rows(), 1, kHopperBandRows), tiles_of(x, batch, 1, tile_batch),
       pointer_to(matrix.scales), Argument::pointer(y), Argument::value("shape", shape)},
      stages * stage_bytes + kAlignment};
  const ptx::KernelSource code =
      builtin_source("gemm/hopper.cu", {{"GROUP", group}, {"TILE_BATCH", tile_batch}, {"STAGES", stages}});
  workload.launches.push_back({code, "hopper", request});
  return workload;
}

Workload build_wgmma_product(Parameters& parameters, const BuildContext& context) {
  if (context.gpu.architecture != 90)
    throw InputError(
        "kernel=wgmma, the only one for bf16, needs a GPU of compute capability 9.0, such as --gpu h100");
  const ElementInfo& element = info_of(find_format(parameters.text("format")).element);
  if (element.bits > 16)
    throw InputError("kernel=wgmma does not take fp32. Choose naive, shared or registers");
  parameters.settle("kernel", "wgmma");
  parameters.settle("split", uint64_t{1}, "kernel=wgmma does not split rows");
  parameters.settle("shared_layout", "swizzled", "kernel=wgmma has no such choice");
  parameters.settle("prepacked", element.bits < 16 ? "yes" : "no", "the format decides it for kernel=wgmma");
  const Weights source(parameters);
  TensorWeights matrix(parameters, source, false, element.bits < 16);
  context.memory.require_room("weights", matrix.weight_bytes());
  const uint64_t batch = parameters.number("batch");
  const bool is_bf16 = matrix.format->element == Element::kBf16;
  const Element input = is_bf16 ? Element::kBf16 : Element::kF16;
  Product product(context, source.rows(), source.cols(), batch, input);
  Workload workload{.weight_bytes = matrix.fill(source, context, product)};
  const Buffer& x = product.allocate_x(matrix.padded_cols, input);
  const Buffer& y = product.allocate_y(workload);

  const uint64_t bands = matrix.padded_rows / kHopperBandRows;
  const uint64_t tile_batch = choose_tile_batch(batch, bands, context.gpu.sm_count);
  const uint64_t stage_bytes =
      (kHopperBandRows * element.bits / 16 + tile_batch) * kTileRowBytes + kAlignment;
  if (!parameters.is_given("stages"))
    parameters.settle("stages", std::clamp<uint64_t>(
                                    (context.gpu.shared_bytes_per_sm - 2 * kAlignment) / stage_bytes, 1, 8));
  const uint64_t stages = parameters.number("stages");
  const std::array shape{static_cast<uint32_t>(source.rows()), static_cast<uint32_t>(batch),
                         static_cast<uint32_t>(matrix.padded_cols * 2 / kTileRowBytes)};
  const ptx::LaunchRequest request{
      {grid_for(batch, tile_batch).x, static_cast<uint32_t>(bands)},
      {kHopperThreads},
      {tiles_of(*matrix.weights, matrix.padded_rows, 2, kHopperBandRows), tiles_of(x, batch, 2, tile_batch),
       pointer_to(matrix.weights), pointer_to(matrix.scales), Argument::pointer(y),
       Argument::value("shape", shape)},
      stages * stage_bytes + kAlignment};
  const std::vector<Macro> macros{{"ELEMENT", element.macro},
                                  {"INPUT_TYPE", is_bf16 ? "bf16" : "f16"},
                                  {"GROUP", matrix.group},
                                  {"TILE_BATCH", tile_batch},
                                  {"STAGES", stages}};
  workload.launches.push_back({builtin_source("gemm/wgmma.cu", macros), "wgmma", request});
  return workload;
}

}  // namespace memwarp
