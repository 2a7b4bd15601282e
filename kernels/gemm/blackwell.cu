// y = W x with the block-scaled mma of sm_120. W and x are both in fp4, with a scale for every GROUP values:
// a UE8M0 for 32 in mxfp4, and a UE4M3 for 16 in nvfp4.
//
// A block computes 128 rows of TILE_BATCH vectors, and each warp 32 of the rows. The scales of W, and of x,
// lie by band, tile and row.
#ifndef GROUP
#define GROUP 32
#define TILE_BATCH 16
#define STAGES 3
#endif

#include "tiles.cuh"

constexpr int kBandRows = 128;
constexpr int kTileCols = 256;
constexpr int kChunks = kTileCols / 32;
constexpr int kWarpBatch = TILE_BATCH < 64 ? TILE_BATCH : 64;
constexpr int kThreads = 128 * TILE_BATCH / kWarpBatch;
constexpr int kRowScales = kTileCols / GROUP;

// A stage holds the rows of W and then those of x, and then the scales of both.
using TileRows = Rows<kChunks, kSwizzled>;
constexpr int kScalesAt = (kBandRows + TILE_BATCH) * TileRows::kRowBytes;
constexpr int kStageBytes = kScalesAt + (kBandRows + TILE_BATCH) * kRowScales;

struct Shape {
  unsigned rows, batch, tiles;
  float scale;  // Of the whole of W.
};

// Of `Count` rows of a matrix that has `rows`, into the stage's rows from `First` on.
template <int First, int Count>
__device__ void load_band(unsigned to, const Byte* codes, const Byte* scales, unsigned band, unsigned rows,
                          unsigned tile, unsigned tiles) {
  share_out<Count * kChunks, kThreads>([&](unsigned i) {
    const unsigned row = band * Count + i / kChunks;
    copy_async(to + TileRows::at(First + i / kChunks, i % kChunks),
               codes + 16 * ((size_t{min(row, rows - 1)} * tiles + tile) * kChunks + i % kChunks),
               row < rows);
  });
  share_out<Count * kRowScales / 16, kThreads>([&](unsigned i) {
    copy_async(to + kScalesAt + First * kRowScales + 16 * i,
               scales + (size_t{band} * tiles + tile) * Count * kRowScales + 16 * i);
  });
}

// 16 x 8 sums += a (16 x 64) times b (64 x 8). With two scales to a row, they start at byte `first` of the
// words.
__device__ inline void multiply_scaled(float (&sums)[4], const unsigned* a, const unsigned* b,
                                       unsigned a_scales, unsigned b_scales, unsigned short first) {
  asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale"
#if GROUP == 32
      ".scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0 "
#else
      ".scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3 "
#endif
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, %10, {%12, 0}, %11, {%12, 0};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(a_scales), "r"(b_scales),
        "h"(first));
}

using Sums = float[kWarpBatch / 8][2][4];

__device__ void multiply_stage(Sums& sums, unsigned stage) {
  const unsigned lane = threadIdx.x % 32, tile = __cvta_generic_to_shared(stages) + stage;
  const unsigned first_row = threadIdx.x / 32 % 4 * 32,
                 first_vector = kBandRows + threadIdx.x / 128 * kWarpBatch;
#pragma unroll
  for (int step = 0; step < kTileCols / 64; ++step) {
    const int first_scale = step * 64 / GROUP;
    const auto scales_of = [&](unsigned row) {
      return load_shared<unsigned>(stage + kScalesAt + row * kRowScales + first_scale / 4 * 4);
    };
    unsigned a[2][4], a_scales[2];
#pragma unroll
    for (int m = 0; m < 2; ++m) {
      load_matrices<4>(a[m], tile + TileRows::at(first_row + 16 * m + lane % 16, 2 * step + lane / 16));
      a_scales[m] = scales_of(first_row + 16 * m + lane / 4 + lane % 2 * 8);
    }
#pragma unroll
    for (int n = 0; n < kWarpBatch / 8; ++n) {
      unsigned b[2];
      load_matrices<2>(b, tile + TileRows::at(first_vector + 8 * n + lane % 8, 2 * step + lane / 8 % 2));
      const unsigned b_scales = scales_of(first_vector + 8 * n + lane / 4);
#pragma unroll
      for (int m = 0; m < 2; ++m)
        multiply_scaled(sums[n][m], a[m], b, a_scales[m], b_scales, first_scale % 4);
    }
  }
}

__global__ void __launch_bounds__(kThreads) blackwell(const Byte* weights, const Byte* scales, const Byte* x,
                                                      const Byte* x_scales, float* y, Shape shape) {
  Sums sums = {};
  const auto load = [&](unsigned tile, unsigned stage) {
    const unsigned to = __cvta_generic_to_shared(stages) + stage * kStageBytes;
    load_band<0, kBandRows>(to, weights, scales, blockIdx.y, shape.rows, tile, shape.tiles);
    load_band<kBandRows, TILE_BATCH>(to, x, x_scales, blockIdx.x, shape.batch, tile, shape.tiles);
  };
  pass_tiles<STAGES>(0, shape.tiles, load,
                     [&](unsigned stage) { multiply_stage(sums, stage * kStageBytes); });

  const unsigned first_row = blockIdx.y * kBandRows + threadIdx.x / 32 % 4 * 32 + threadIdx.x % 32 / 4;
  const unsigned first_vector =
      blockIdx.x * TILE_BATCH + threadIdx.x / 128 * kWarpBatch + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < kWarpBatch; ++i) {
    const unsigned row = first_row + i % 8 / 2 * 8, vector = first_vector + i / 8 * 8 + i % 2;
    if (row < shape.rows && vector < shape.batch)
      y[vector * shape.rows + row] = shape.scale * sums[i / 8][i % 8 / 4][i % 4];
  }
}
