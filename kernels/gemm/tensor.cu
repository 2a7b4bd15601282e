// y = W x on tensor cores, for fp16 vectors and weights that are dequantized in registers, dense or 2:4.
//
// A block computes 128 rows of TILE_BATCH vectors, and each warp 32 of the rows. Tiles of TILE_COLS columns
// pass through STAGES buffers of shared memory. A chunk is 16 bytes of a row; a slab, two chunks of 16 rows,
// is what a warp loads at once. tensor_weights.hpp describes the buffers.
#ifndef ELEMENT
#define ELEMENT kInt4
// Columns that share an fp16 scale. With 0, a row has one in fp32 unless it is fp16 itself.
#define GROUP 128
#define SPARSE false
#define PREPACKED true
#define TILE_BATCH 16
#define TILE_COLS 128
#define STAGES 3
#define SHARED_LAYOUT kSwizzled
#endif

#include "tiles.cuh"

constexpr int kTileRows = 128;
constexpr int kWarpBatch = TILE_BATCH < 64 ? TILE_BATCH : 64;
constexpr int kThreads = 128 * TILE_BATCH / kWarpBatch;
constexpr int kPairs = 16 / kBits<ELEMENT>;  // In a word; and the products that a slab feeds.
constexpr int kChunkCols = 8 * kPairs * (SPARSE ? 2 : 1);
constexpr int kChunks = TILE_COLS / kChunkCols;
constexpr int kTileGroups = GROUP == 0 ? 0 : GROUP < TILE_COLS ? TILE_COLS / GROUP : 1;

using WeightRows = Rows<kChunks, SHARED_LAYOUT>;
using InputRows = Rows<TILE_COLS / 8, SHARED_LAYOUT>;

// Where the parts of a stage start.
constexpr int kInputsAt = kTileRows * (PREPACKED ? 16 * kChunks : WeightRows::kRowBytes);
constexpr int kScalesAt = kInputsAt + TILE_BATCH * InputRows::kRowBytes;
constexpr int kMetadataAt = kScalesAt + kTileGroups * kTileRows * 2;
constexpr int kStageBytes = kMetadataAt + (SPARSE ? kTileRows * TILE_COLS / 8 : 0);

struct Shape {
  unsigned rows;
  unsigned batch;
  unsigned tiles;  // Along a row.
};

struct Operands {
  const Byte* weights;
  const Byte* scales;
  const Byte* metadata;
  const half* x;
};

__device__ void load_stage(unsigned to, const Operands& from, const Shape& shape, unsigned tile) {
  const size_t own_tile = size_t{blockIdx.y} * shape.tiles + tile;
  share_out<kTileRows * kChunks, kThreads>([&](unsigned i) {
    if constexpr (PREPACKED)
      return copy_async(to + 16 * i, from.weights + 16 * (own_tile * kTileRows * kChunks + i));
    const Byte* row =
        from.weights + size_t{blockIdx.y * kTileRows + i / kChunks} * shape.tiles * (16 * kChunks);
    copy_async(to + WeightRows::at(i / kChunks, i % kChunks), row + 16 * (tile * kChunks + i % kChunks));
  });
  share_out<TILE_BATCH * TILE_COLS / 8, kThreads>([&](unsigned i) {
    const unsigned row = i / (TILE_COLS / 8), chunk = i % (TILE_COLS / 8), b = blockIdx.x * TILE_BATCH + row;
    const half* vector = from.x + size_t{min(b, shape.batch - 1)} * shape.tiles * TILE_COLS;
    copy_async(to + kInputsAt + InputRows::at(row, chunk), vector + (tile * TILE_COLS + 8 * chunk),
               b < shape.batch);
  });
  if constexpr (GROUP != 0) {
    const Byte* scales = from.scales + own_tile * TILE_COLS / (GROUP == 0 ? 1 : GROUP) * kTileRows * 2;
    share_out<kTileGroups * kTileRows / 8, kThreads>(
        [&](unsigned i) { copy_async(to + kScalesAt + 16 * i, scales + 16 * i); });
  }
  if constexpr (SPARSE) {
    share_out<TILE_COLS, kThreads>([&](unsigned i) {
      copy_async(to + kMetadataAt + 16 * i, from.metadata + 16 * (own_tile * TILE_COLS + i));
    });
  }
}

__device__ void load_weights(unsigned (&a)[kPairs][4], unsigned stage, unsigned strip, int slab) {
  const unsigned lane = threadIdx.x % 32;
  alignas(16) unsigned words[4];
  if constexpr (PREPACKED) {
    *reinterpret_cast<uint4*>(words) = load_shared<uint4>(stage + 16 * ((slab * 8 + strip) * 32 + lane));
  } else {
    load_matrices<4>(words, __cvta_generic_to_shared(stages) + stage +
                                WeightRows::at(16 * strip + lane % 16, 2 * slab + lane / 16));
  }
  dequantize_slab<ELEMENT, GROUP != 0>(a, words, [&](int chunk) {
    const int group = (2 * slab + chunk) * kChunkCols / (GROUP == 0 ? 1 : GROUP);
    return load_shared<half2>(stage + kScalesAt + 4 * ((group * 8 + strip) * 8 + lane / 4));
  });
}

// The matching values of eight vectors. A word of a plain row holds neighbouring columns, which is not the
// tensor core's order; but any order of columns will do if the vectors follow it.
constexpr int kSlabInputs = kChunkCols / 4;
__device__ void load_inputs(unsigned (&b)[kSlabInputs], unsigned stage, unsigned first_vector, int slab) {
  const unsigned lane = threadIdx.x % 32;
  if constexpr (PREPACKED || kPairs == 1) {
    constexpr int kAtOnce = kSlabInputs < 4 ? 2 : 4;
#pragma unroll
    for (int i = 0; i < kSlabInputs; i += kAtOnce)
      load_matrices<kAtOnce>(
          b + i, __cvta_generic_to_shared(stages) + stage + kInputsAt +
                     InputRows::at(first_vector + lane % 8, slab * kSlabInputs + i + lane / 8 % kAtOnce));
  } else {
    struct alignas(4 * kPairs) Piece {
      unsigned words[kPairs];
    };
#pragma unroll
    for (int chunk = 0; chunk < 2; ++chunk) {
      const unsigned word = ((2 * slab + chunk) * 4 + lane % 4) * kPairs;
      const Piece piece = load_shared<Piece>(stage + kInputsAt +
                                             InputRows::at(first_vector + lane / 4, word / 4) + word % 4 * 4);
#pragma unroll
      for (int i = 0; i < kPairs; ++i) b[chunk * kPairs + i] = piece.words[i];
    }
  }
}

using Sums = float[kWarpBatch / 8][2][4];

__device__ void multiply_stage(Sums& sums, unsigned stage) {
  const unsigned first_strip = threadIdx.x / 32 % 4 * 2;
#pragma unroll
  for (int slab = 0; slab < kChunks / 2; ++slab) {
    unsigned a[2][kPairs][4];
    load_weights(a[0], stage, first_strip, slab);
    load_weights(a[1], stage, first_strip + 1, slab);
#pragma unroll
    for (int n = 0; n < kWarpBatch / 8; ++n) {
      unsigned b[kSlabInputs];
      load_inputs(b, stage, threadIdx.x / 128 * kWarpBatch + 8 * n, slab);
#pragma unroll
      for (int i = 0; i < 2 * kPairs; ++i) {
        const int m = i % 2, step = i / 2, in_tile = slab * kPairs + step;
        if constexpr (SPARSE) {
          const auto metadata = load_shared<unsigned>(
              stage + kMetadataAt + 4 * ((in_tile / 2 * 8 + first_strip + m) * 32 + threadIdx.x % 32));
          in_tile % 2 == 0 ? multiply_sparse<0>(sums[n][m], a[m][step], b + 4 * step, metadata)
                           : multiply_sparse<1>(sums[n][m], a[m][step], b + 4 * step, metadata);
        } else {
          multiply(sums[n][m], a[m][step], b + 2 * step);
        }
      }
    }
  }
}

// Blocks that share a row's columns add to y.
__device__ void store_sums(const Sums& sums, float* y, const Byte* row_scales, const Shape& shape) {
  const unsigned first_row = blockIdx.y * kTileRows + threadIdx.x / 32 % 4 * 32 + threadIdx.x % 32 / 4;
  const unsigned first_vector =
      blockIdx.x * TILE_BATCH + threadIdx.x / 128 * kWarpBatch + threadIdx.x % 4 * 2;
  float scales[4];
#pragma unroll
  for (int r = 0; r < 4; ++r)
    scales[r] = kUnpackDivisor<ELEMENT> * load_scale<(GROUP == 0 && ELEMENT != kF16 ? kF32Scale : kNoScale)>(
                                              row_scales, first_row + 8 * r);
  const auto for_each_result = [&](auto write) {
#pragma unroll
    for (int i = 0; i < kWarpBatch; ++i) {
      const unsigned r = i % 4, row = first_row + 8 * r, b = first_vector + i / 8 * 8 + i / 4 % 2;
      if (row < shape.rows && b < shape.batch)
        write(y + b * shape.rows + row, scales[r] * sums[i / 8][r / 2][r % 2 * 2 + i / 4 % 2]);
    }
  };
  if (gridDim.z > 1) return for_each_result([](float* to, float value) { atomicAdd(to, value); });
  for_each_result([](float* to, float value) { *to = value; });
}

__global__ void __launch_bounds__(kThreads)
    tensor(const Byte* weights, const Byte* scales, const Byte* metadata, const half* x, float* y,
           Shape shape) {
  const Operands operands{weights, scales, metadata, x};
  const unsigned first = shape.tiles * blockIdx.z / gridDim.z,
                 end = shape.tiles * (blockIdx.z + 1) / gridDim.z;
  Sums sums = {};
  pass_tiles<STAGES>(
      first, end,
      [&](unsigned tile, unsigned stage) {
        load_stage(__cvta_generic_to_shared(stages) + stage * kStageBytes, operands, shape, tile);
      },
      [&](unsigned stage) { multiply_stage(sums, stage * kStageBytes); });
  store_sums(sums, y, scales, shape);
}
