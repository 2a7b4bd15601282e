// Causal attention for many new tokens at once, in fp16 on tensor cores, with no matrix of scores in memory.
//
// A block takes 64 queries of one head, and each warp 16 of them. Keys and values pass through shared memory
// in tiles, each loading while the other is used. The softmax is rescaled whenever a larger score turns up.
#ifndef HEAD_DIM
#define HEAD_DIM 128
#define TILE_KEYS 64
#endif

#include "../gemm/tiles.cuh"

constexpr int kThreads = 128;
constexpr int kTileQueries = 64;
using TileRows = Rows<HEAD_DIM / 8, kPadded>;

// The queries are the last `tokens` of the `context`, and each sees `window` keys, its own included.
struct Shape {
  unsigned tokens, context, window, heads_per_kv_head;
};

using Scores = float[TILE_KEYS / 8][4];
using Outputs = float[HEAD_DIM / 8][4];

__device__ void load_tile(unsigned to, const half* head, unsigned first, unsigned context) {
  share_out<TILE_KEYS * HEAD_DIM / 8, kThreads>([&](unsigned i) {
    const unsigned row = i / (HEAD_DIM / 8), chunk = i % (HEAD_DIM / 8);
    copy_async(to + TileRows::at(row, chunk), head + (min(first + row, context - 1) * HEAD_DIM + 8 * chunk));
  });
  commit_copies();
}

__device__ inline float two_to_the(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}

// Turns the scores of rows g and g + 8 into shares that are not yet divided by their `total`.
__device__ void soften(Scores& scores, Outputs& outputs, float (&largest)[2], float (&total)[2]) {
  const float factor = 1.442695F * rsqrtf(HEAD_DIM);
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    float most = largest[r];
#pragma unroll
    for (auto& eight : scores) most = fmaxf(most, fmaxf(eight[2 * r], eight[2 * r + 1]));
    most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, 1));
    most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, 2));
    const float shrink = two_to_the((largest[r] - most) * factor);
    largest[r] = most;
    total[r] *= shrink;
#pragma unroll
    for (auto& eight : outputs) eight[2 * r] *= shrink, eight[2 * r + 1] *= shrink;
#pragma unroll
    for (int i = 0; i < TILE_KEYS / 4; ++i) {
      float& score = scores[i / 2][2 * r + i % 2];
      total[r] += score = two_to_the(fmaf(score, factor, -most * factor));
    }
  }
}

__global__ void __launch_bounds__(kThreads)
    prefill(const half* queries, const half* keys, const half* values, half* out, Shape shape) {
  // The last queries see the most keys, so their blocks start first.
  const unsigned block_token = (gridDim.x - 1 - blockIdx.x) * kTileQueries;
  const unsigned lane = threadIdx.x % 32, token = block_token + threadIdx.x / 32 * 16 + lane / 4;
  const unsigned earlier = shape.context - shape.tokens, block_place = earlier + block_token;
  const unsigned end = min(block_place + kTileQueries, shape.context);
  const unsigned first = (block_place + 1 - min(shape.window, block_place + 1)) / TILE_KEYS * TILE_KEYS;
  const size_t head = size_t{blockIdx.z} * gridDim.y + blockIdx.y;
  const size_t cache_at = head / shape.heads_per_kv_head * shape.context * HEAD_DIM;
  const unsigned key_tile = __cvta_generic_to_shared(stages),
                 value_tile = key_tile + TILE_KEYS * TileRows::kRowBytes;
  load_tile(key_tile, keys + cache_at, first, shape.context);

  unsigned q[HEAD_DIM / 16][4];
#pragma unroll
  for (int i = 0; i < HEAD_DIM / 4; ++i) {
    const size_t row = head * shape.tokens + min(token + i % 2 * 8, shape.tokens - 1);
    load_words<4>(&q[i / 4][i % 4], queries + row * HEAD_DIM + i / 2 * 8 + lane % 4 * 2);
  }

  Outputs outputs = {};
  float largest[2] = {-1e30F, -1e30F}, total[2] = {};
#pragma unroll 1
  for (unsigned key = first; key < end; key += TILE_KEYS) {
    wait_for_copies<0>();
    __syncthreads();
    load_tile(value_tile, values + cache_at, key, shape.context);
    Scores scores = {};
#pragma unroll
    for (int i = 0; i < HEAD_DIM / 16 * (TILE_KEYS / 16); ++i) {
      const int step = i / (TILE_KEYS / 16), n = i % (TILE_KEYS / 16) * 2;
      unsigned b[4];
      load_matrices<4>(b, key_tile + TileRows::at(8 * n + lane / 16 * 8 + lane % 8, 2 * step + lane / 8 % 2));
      multiply(scores[n], q[step], b);
      multiply(scores[n + 1], q[step], b + 2);
    }
    if (key + TILE_KEYS > block_place || block_place + kTileQueries - key > shape.window) {
#pragma unroll
      for (int i = 0; i < TILE_KEYS / 2; ++i) {
        // It wraps round for a key that comes after the query.
        const unsigned age = earlier + token + i % 4 / 2 * 8 - (key + i / 4 * 8 + lane % 4 * 2 + i % 2);
        if (age >= shape.window) scores[i / 4][i % 4] = __uint_as_float(0xff800000);
      }
    }
    wait_for_copies<0>();
    __syncthreads();
    if (key + TILE_KEYS < end) load_tile(key_tile, keys + cache_at, key + TILE_KEYS, shape.context);
    soften(scores, outputs, largest, total);
#pragma unroll
    for (int step = 0; step < TILE_KEYS / 16; ++step) {
      unsigned shares[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        shares[i] = as_word(
            __floats2half2_rn(scores[2 * step + i / 2][i % 2 * 2], scores[2 * step + i / 2][i % 2 * 2 + 1]));
#pragma unroll
      for (int n = 0; n < HEAD_DIM / 8; n += 2) {
        unsigned b[4];
        load_transposed(b, value_tile + TileRows::at(16 * step + lane % 16, n + lane / 16));
        multiply(outputs[n], shares, b);
        multiply(outputs[n + 1], shares, b + 2);
      }
    }
  }

#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const float factor = __fdividef(1, sum_lanes<4>(total[r]));
    auto* row = reinterpret_cast<half2*>(out + (head * shape.tokens + token + 8 * r) * HEAD_DIM) + lane % 4;
#pragma unroll
    for (int n = 0; n < HEAD_DIM / 8; ++n) {
      if (token + 8 * r < shape.tokens)
        row[4 * n] = __floats2half2_rn(factor * outputs[n][2 * r], factor * outputs[n][2 * r + 1]);
    }
  }
}
