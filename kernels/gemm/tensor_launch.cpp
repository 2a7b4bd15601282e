#include "kernels/gemm/tensor_launch.hpp"
#include "kernels/builtin_source.hpp"

#include <map>

#include "common/error.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

/// As in tensor.cu.
struct Shape {
  uint32_t rows;
  uint32_t batch;
  uint32_t tiles;
};

struct Tile {
  uint64_t batch;
  uint64_t cols;
};

/// kStageBytes of tensor.cu.
uint64_t stage_bytes(const TensorWeights& matrix, Tile tile, bool padded) {
  const uint64_t pad = padded ? 16 : 0;
  const uint64_t row_bytes = tile.cols / matrix.chunk_cols() * 16 + (matrix.prepacked ? 0 : pad) +
                             (matrix.group == 0 ? 0 : 2 * ceil_div(tile.cols, matrix.group)) +
                             (matrix.sparse ? tile.cols / 8 : 0);
  return TensorWeights::kBandRows * row_bytes + tile.batch * (2 * tile.cols + pad);
}

/// The split that ends soonest, if the GPU works on `resident` blocks at a time and a block's start and its
/// adds to y cost as much as a few tiles.
uint64_t choose_split(uint64_t blocks, uint64_t tiles, Tile tile, uint64_t resident) {
  constexpr uint64_t kMaxSplit = 16;
  const auto cost = [&](uint64_t split) {
    return ceil_div(blocks * split, resident) *
           (ceil_div(tiles, split) + 2 + (split > 1 ? tile.batch / 16 : 0));
  };
  uint64_t best = 1;
  for (uint64_t split = 2; split <= std::min(tiles, kMaxSplit); ++split)
    best = cost(split) < cost(best) ? split : best;
  return best;
}

}  // namespace

std::vector<Parameter> with_tensor_parameters(uint64_t batch, std::vector<Parameter> own) {
  using Range = Parameter::Range;
  own.insert(own.begin(), {"batch", std::to_string(batch), Range{1, 1 << 18}, "Vectors"});
  own.insert(own.end(),
             {{"group", "128", Range{0, 1 << 16}, "Integer weights that share a scale; 0 is a whole row"},
              {"stages", "3", Range{1, 8}, "Tiles in shared memory. All but one are being prefetched"},
              {"shared_layout", "swizzled", Parameter::Choices{"swizzled", "padded", "plain"},
               "Of those tiles' rows"},
              {"split", "0", Range{0, 64}, "Blocks that share each row (split-K); 0 chooses for the GPU"}});
  return own;
}

LaunchSpec tensor_launch(const TensorWeights& matrix, Parameters& parameters, const GpuProperties& gpu,
                         const Buffer& x, const Buffer& y) {
  const uint64_t batch = parameters.number("batch");
  const uint64_t stages = parameters.number("stages");
  const std::string& layout = parameters.text("shared_layout");
  // A small batch is bound by the weights, and wants long pieces of their rows.
  Tile tile{std::clamp<uint64_t>(std::bit_ceil(batch), 8, 128),
            batch <= 32 && matrix.chunk_cols() > 8 ? 128U : 64U};
  const uint64_t fewest_cols = std::max<uint64_t>(2 * matrix.chunk_cols(), matrix.sparse ? 64 : 0);
  const auto shared_bytes = [&] { return stages * stage_bytes(matrix, tile, layout == "padded"); };
  tile.cols = std::max(tile.cols, fewest_cols);
  while (tile.cols > fewest_cols && shared_bytes() + gpu.reserved_shared_bytes > gpu.shared_bytes_per_sm)
    tile.cols /= 2;

  const uint32_t threads = tile.batch == 128 ? 256 : 128;
  const Shape shape{static_cast<uint32_t>(matrix.rows), static_cast<uint32_t>(batch),
                    static_cast<uint32_t>(matrix.padded_cols / tile.cols)};
  Dim3 grid{static_cast<uint32_t>(ceil_div(batch, tile.batch)),
            static_cast<uint32_t>(matrix.padded_rows / TensorWeights::kBandRows)};
  const uint64_t resident = std::clamp<uint64_t>(
      gpu.shared_bytes_per_sm / (shared_bytes() + gpu.reserved_shared_bytes), 1, 256 / threads);
  grid.z =
      static_cast<uint32_t>(parameters.is_given("split") && parameters.number("split") != 0
                                ? parameters.number("split")
                                : choose_split(grid.count(), shape.tiles, tile, resident * gpu.sm_count));
  parameters.settle("split", uint64_t{grid.z});

  const std::map<std::string, std::string> layouts{
      {"plain", "kPlain"}, {"padded", "kPadded"}, {"swizzled", "kSwizzled"}};
  const std::vector<Macro> macros{{"ELEMENT", info_of(matrix.format->element).macro},
                                  {"GROUP", matrix.group},
                                  {"SPARSE", matrix.sparse},
                                  {"PREPACKED", matrix.prepacked},
                                  {"TILE_BATCH", tile.batch},
                                  {"TILE_COLS", tile.cols},
                                  {"STAGES", stages},
                                  {"SHARED_LAYOUT", layouts.at(layout)}};
  const ptx::LaunchRequest request{
      grid,
      {threads},
      {pointer_to(matrix.weights), pointer_to(matrix.scales), pointer_to(matrix.metadata),
       Argument::pointer(x), Argument::pointer(y), Argument::value("shape", shape)},
      shared_bytes()};
  return {builtin_source("gemm/tensor.cu", macros), "tensor", request};
}

Workload build_tensor_product(Parameters& parameters, const BuildContext& context, bool sparse,
                              bool prepacked) {
  if (sparse && context.gpu.architecture < 80)
    throw InputError("2:4 sparsity needs a GPU of compute capability 8.0 or more, such as --gpu a100");
  const Weights source(parameters);
  TensorWeights matrix(parameters, source, sparse, prepacked);
  context.memory.require_room("weights", matrix.weight_bytes());
  Product product(context, source.rows(), source.cols(), parameters.number("batch"));
  Workload workload{.weight_bytes = matrix.fill(source, context, product)};
  const Buffer& x = product.allocate_x(matrix.padded_cols);
  const Buffer& y = product.allocate_y(workload);
  workload.launches.push_back(tensor_launch(matrix, parameters, context.gpu, x, y));
  return workload;
}

}  // namespace memwarp
