#include "kernels/gemm/hopper.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "common/bits.hpp"
#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/formats/format.hpp"
#include "kernels/product.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

// As in hopper.cu.
constexpr uint64_t kHopperBandRows = 128;
constexpr uint64_t kTileCols = 128;
constexpr uint32_t kHopperThreads = 288;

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

/// The weights lie row after row. The scales lie by band, group and row, so that a tile's are together.
void pack(const Weights& source, const Product& product, uint64_t group, const Buffer& weights,
          const Buffer& scales, uint64_t first_row, uint64_t end) {
  const uint64_t cols = weights.bytes / source.rows();
  const Quantizer quantizer{&find_format("mxfp8")};
  std::vector<float> values(cols);
  std::vector<uint32_t> codes(cols);
  for (uint64_t row = first_row; row < end; ++row) {
    source.read_row(row, values);
    product.add_exact_row(row, values);
    for (uint64_t first = 0; first < cols; first += group)
      quantizer.quantize(std::span(values).subspan(first, group), std::span(codes).subspan(first, group),
                         scales.data + (row / kHopperBandRows * cols + first) / group * kHopperBandRows +
                             row % kHopperBandRows);
    product.add_stored_row(row, values);
    pack_plainly(Element::kE4m3, codes, weights.data, row * cols);
  }
}

Argument tiles_of(const Buffer& matrix, uint64_t cols, uint64_t tile_rows) {
  return Argument::tensor_map(matrix.name, {.address = matrix.address,
                                            .sizes = {cols, matrix.bytes / cols},
                                            .stride_bytes = {cols},
                                            .box = {kTileCols, static_cast<uint16_t>(tile_rows)},
                                            .rank = 2,
                                            .element_bytes = 1,
                                            .swizzle_bytes = kTileCols});
}

}  // namespace

Workload build_hopper_product(Parameters& parameters, const BuildContext& context) {
  const uint64_t group = settle_group(parameters, context.gpu.architecture);
  const Weights source(parameters);
  const uint64_t batch = parameters.number("batch");
  const uint64_t cols = round_up(source.cols(), kTileCols);
  const uint64_t bands = ceil_div(source.rows(), kHopperBandRows);
  const Buffer& weights = context.memory.allocate("weights", source.rows() * cols);
  const Buffer& scales = context.memory.allocate("scales", bands * kHopperBandRows * cols / group);
  Product product(context, source.rows(), source.cols(), batch, Element::kE4m3);
  context.fill([source, product, group, &weights, &scales, threads = context.threads] {
    for_each_band(source.rows(), threads, [&](uint64_t first, uint64_t end) {
      pack(source, product, group, weights, scales, first, end);
    });
  });
  Workload workload{.weight_bytes = weights.bytes + scales.bytes};
  const Buffer& x = product.allocate_x(cols, Element::kE4m3);
  const Buffer& y = product.allocate_y(workload);

  const uint64_t tile_batch = batch <= 16 ? 16 : batch <= 64 ? 64 : 128;
  const uint64_t stages = parameters.number("stages");
  constexpr uint64_t kAlignment = 1024;
  const uint64_t stage_bytes = (kHopperBandRows + tile_batch) * kTileCols + kAlignment;
  const std::array shape{static_cast<uint32_t>(source.rows()), static_cast<uint32_t>(batch),
                         static_cast<uint32_t>(cols / kTileCols)};
  const ptx::LaunchRequest request{
      {grid_for(batch, tile_batch).x, static_cast<uint32_t>(bands)},
      {kHopperThreads},
      {tiles_of(weights, cols, kHopperBandRows), tiles_of(x, cols, tile_batch), Argument::pointer(scales),
       Argument::pointer(y), Argument::value("shape", shape)},
      stages * stage_bytes + kAlignment};
  const ptx::KernelSource code =
      builtin_source("gemm/hopper.cu", {{"GROUP", group}, {"TILE_BATCH", tile_batch}, {"STAGES", stages}});
  workload.launches.push_back({code, "hopper", request});
  return workload;
}

}  // namespace memwarp
