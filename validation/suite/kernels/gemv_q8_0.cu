// y = W x with dp4a, a warp a row: blocks of 32 int8 weights with an fp16 scale, and int8 activations. The
// variants keep 34-byte blocks or separate arrays of bytes and scales (SOA), and share a block among LANES
// lanes.
#include <cuda_fp16.h>
#ifndef SOA
#define SOA 0
#endif
#ifndef LANES
#define LANES 4
#endif
constexpr int BLOCKS = 4096 / 32, WORDS = 8 / LANES;
struct Block {
  half scale;
  unsigned short q[16];
};
struct alignas(WORDS < 4 ? 4 * WORDS : 16) Words {
  int v[WORDS];
};

extern "C" __global__ void gemv(const void* __restrict__ w, const Words* __restrict__ x,
                                const half* __restrict__ x_scales, float* __restrict__ y, int rows) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, part = lane % LANES;
  float sum = 0;
#pragma unroll 4
  for (int first = 0; first < BLOCKS; first += 32 / LANES) {
    int b = first + lane / LANES, index = row * BLOCKS + b;
#if SOA
    Words q = ((const Words*)w)[index * LANES + part];
    half scale = ((const half*)((const uint4*)w + 2 * rows * BLOCKS))[index];
#else
    const Block& block = ((const Block*)w)[index];
    Words q;
    for (int i = 0; i < WORDS; ++i)
      q.v[i] = block.q[2 * (part * WORDS + i)] | unsigned(block.q[2 * (part * WORDS + i) + 1]) << 16;
    half scale = block.scale;
#endif
    Words a = x[b * LANES + part];
    int dot = 0;
    for (int i = 0; i < WORDS; ++i) dot = __dp4a(q.v[i], a.v[i], dot);
    sum += __half2float(scale) * __half2float(x_scales[b]) * dot;
  }
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (lane == 0) y[row] = sum;
}
