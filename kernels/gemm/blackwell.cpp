#include "kernels/gemm/blackwell.hpp"

#include "common/bits.hpp"
#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/gemm/banded_rows.hpp"

namespace memwarp {
namespace {

// As in blackwell.cu.
constexpr uint64_t kFp4TileCols = 256;
struct Fp4Shape {
  uint32_t rows;
  uint32_t batch;
  uint32_t tiles;
  float scale;
};

const Format& settle_fp4_format(Parameters& parameters, int architecture) {
  if (!has_scaled_mma(architecture))
    throw InputError(
        "kernel=blackwell, the only one for mxfp4 and nvfp4, needs a GPU of compute capability 12, such as "
        "--gpu rtx5090");
  if (!parameters.is_given("format")) parameters.settle("format", "nvfp4");
  const Format& format = find_format(parameters.text("format"));
  if (format.element != Element::kE2m1 ||
      (parameters.text("kernel") != "blackwell" && parameters.text("kernel") != "auto"))
    throw InputError("kernel=blackwell takes mxfp4 or nvfp4, and no other kernel takes them");
  parameters.settle("kernel", "blackwell");
  parameters.settle("group", uint64_t{format.fixed_group}, "the format fixes it");
  parameters.settle("split", uint64_t{1}, "kernel=blackwell does not split rows");
  parameters.settle("shared_layout", "swizzled", "kernel=blackwell has no such choice");
  if (!parameters.is_given("stages")) parameters.settle("stages", uint64_t{2});
  return format;
}

}  // namespace

Workload build_blackwell_product(Parameters& parameters, const BuildContext& context) {
  const Format& format = settle_fp4_format(parameters, context.gpu.architecture);
  const Weights source(parameters);
  const uint64_t group = format.fixed_group;
  BandedRows matrix{{&format}, group, kFp4TileCols / group, round_up(source.cols(), kFp4TileCols)};
  context.memory.require_room("weights", source.rows() * matrix.cols / 2);
  if (matrix.quantizer.needs_tensor_scale()) {
    float largest = 0;
    for (uint64_t row = 0; row < source.rows(); ++row)
      largest = std::max(largest, source.largest_in_row(row));
    matrix.quantizer.set_tensor_scale(largest);
  }
  const uint64_t batch = parameters.number("batch");
  const uint64_t tile_batch = std::clamp<uint64_t>(std::bit_ceil(batch), 8, 128);
  Product product(context, source.rows(), source.cols(), batch, Element::kE2m1);
  Workload workload{.weight_bytes = matrix.fill(source, context, product)};
  const Buffer& x = product.allocate_x(matrix.cols, Element::kE2m1);
  // The vectors are in fp4 as they are, so each of their scales is 1.
  const Buffer& x_scales =
      context.memory.allocate("x_scales", round_up(batch, tile_batch) * matrix.cols / group);
  std::ranges::fill(x_scales.as<uint8_t>(), format.scale == ScaleType::kE8m0 ? 0x7f : 0x38);
  const Buffer& y = product.allocate_y(workload);

  const uint64_t stages = parameters.number("stages");
  const Fp4Shape shape{static_cast<uint32_t>(source.rows()), static_cast<uint32_t>(batch),
                       static_cast<uint32_t>(matrix.cols / kFp4TileCols), matrix.quantizer.tensor_scale};
  const ptx::LaunchRequest request{
      {grid_for(batch, tile_batch).x, grid_for(source.rows(), BandedRows::kBandRows).x},
      {tile_batch == 128 ? 256U : 128U},
      {pointer_to(matrix.weights), pointer_to(matrix.scales), pointer_to(&x), pointer_to(&x_scales),
       pointer_to(&y), ptx::Argument::value("shape", shape)},
      stages * (BandedRows::kBandRows + tile_batch) * (kFp4TileCols / 2 + matrix.tile_groups)};
  workload.launches.push_back(
      {builtin_source("gemm/blackwell.cu",
                      {{"GROUP", group}, {"TILE_BATCH", tile_batch}, {"STAGES", stages}}),
       "blackwell", request});
  return workload;
}

}  // namespace memwarp
