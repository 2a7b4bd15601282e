// y = W x on Hopper, with W and x in fp8 and a UE8M0 scale for every GROUP weights. One thread has the tensor
// memory accelerator fill a ring of STAGES tiles, and two groups of four warps multiply them, 64 rows each.
#ifndef GROUP
#define GROUP 32
#define TILE_BATCH 16
#define STAGES 4
#endif

#include "hopper_instructions.cuh"

constexpr unsigned kBandRows = 128;
constexpr unsigned kTileCols = 128;
constexpr unsigned kMultiplyingWarps = 8;
constexpr unsigned kWidth = TILE_BATCH < 64 ? TILE_BATCH : 64;
constexpr unsigned kParts = TILE_BATCH / kWidth;

// A stage holds the weights, x, the scales, and its two barriers. The swizzle repeats every 1024 bytes.
constexpr unsigned kX = kBandRows * kTileCols;
constexpr unsigned kScales = kX + TILE_BATCH * kTileCols;
constexpr unsigned kFull = kScales + kBandRows * kTileCols / GROUP;
constexpr unsigned kStageBytes = kScales + 1024;

struct Shape {
  unsigned rows, batch, tiles;
};

using Sums = float[kParts][kWidth / 2];

// Tensor cores know no scales, so each group's products are summed apart, and then scaled.
__device__ inline void multiply_tile(Sums& sums, unsigned stage, const unsigned char* row_scales) {
  const unsigned weights = stage + threadIdx.x / 128 * 64 * kTileCols;
#pragma unroll
  for (unsigned first = 0; first < kTileCols; first += GROUP) {
    Sums products;
    begin_products();
#pragma unroll
    for (unsigned col = first; col < first + GROUP; col += 32) {
#pragma unroll
      for (unsigned part = 0; part < kParts; ++part)
        multiply(products[part], describe(weights + col),
                 describe(stage + kX + part * kWidth * kTileCols + col), col != first);
    }
    const unsigned char* exponents = row_scales + first / GROUP * kBandRows;
    const float scales[2] = {__uint_as_float(exponents[0] << 23), __uint_as_float(exponents[8] << 23)};
    finish_products();
#pragma unroll
    for (unsigned i = 0; i < TILE_BATCH / 2; ++i)
      sums[i / (kWidth / 2)][i % (kWidth / 2)] +=
          scales[i / 2 % 2] * finished(products[i / (kWidth / 2)][i % (kWidth / 2)]);
  }
}

extern "C" __global__ __launch_bounds__(32 * (kMultiplyingWarps + 1)) void hopper(
    const __grid_constant__ TensorMap weights, const __grid_constant__ TensorMap x,
    const unsigned char* scales, float* y, Shape shape) {
  extern __shared__ unsigned char shared[];
  const unsigned start = __cvta_generic_to_shared(shared);
  const auto ring = TileRing<STAGES, kStageBytes, kFull>::start(shared, kMultiplyingWarps);
  if (threadIdx.x == 32 * kMultiplyingWarps) {
    for (unsigned tile = 0; tile < shape.tiles; ++tile) {
      const unsigned stage = ring.take_empty(tile);
      copy_tile(stage, weights, tile * kTileCols, blockIdx.y * kBandRows, stage + kFull);
      copy_tile(stage + kX, x, tile * kTileCols, blockIdx.x * TILE_BATCH, stage + kFull);
      copy_bytes(stage + kScales, scales + (uint64{blockIdx.y} * shape.tiles + tile) * (kFull - kScales),
                 kFull - kScales, stage + kFull);
    }
  }
  if (threadIdx.x >= 32 * kMultiplyingWarps) return;

  const unsigned lane = threadIdx.x % 32;
  const unsigned own_row = threadIdx.x / 32 * 16 + lane / 4;
  Sums sums = {};
  for (unsigned tile = 0; tile < shape.tiles; ++tile) {
    const unsigned stage = ring.take_full(tile);
    multiply_tile(sums, stage, shared + (stage - start) + kScales + own_row);
    ring.release(tile);
  }

#pragma unroll
  for (unsigned i = 0; i < TILE_BATCH / 2; ++i) {
    const unsigned row = blockIdx.y * kBandRows + own_row + i / 2 % 2 * 8;
    const unsigned vector = blockIdx.x * TILE_BATCH + i / 4 * 8 + lane % 4 * 2 + i % 2;
    if (row < shape.rows && vector < shape.batch)
      y[uint64{vector} * shape.rows + row] = sums[i / (kWidth / 2)][i % (kWidth / 2)];
  }
}
