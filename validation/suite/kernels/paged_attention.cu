// Decode attention over a paged KV cache; a block takes 128 tokens of one head and writes a partial result.
// The variants order a page as [head][token][dim] or [token][head][dim] (TOKEN_MAJOR), in fp16 or in int8
// (INT8).
#include <cuda_fp16.h>
#ifndef TOKEN_MAJOR
#define TOKEN_MAJOR 0
#endif
#ifndef INT8
#define INT8 0
#endif
constexpr int HEADS = 8, DIM = 128, PAGE = 16, PAGES = 1024, SPLIT = 128;
constexpr int LANES = DIM / 8, GROUPS = 128 / LANES;

#if INT8
struct alignas(8) Slice {
  signed char v[8];
  __device__ float operator[](int i) const { return v[i]; }
};
constexpr float CACHE_SCALE = 1.0f / 127;
#else
struct alignas(16) Slice {
  half v[8];
  __device__ float operator[](int i) const { return __half2float(v[i]); }
};
constexpr float CACHE_SCALE = 1;
#endif

// Grid: heads x splits x sequences. 128 threads, 16 to a token.
extern "C" __global__ void attend(const float* __restrict__ queries, const Slice* __restrict__ keys,
                                  const Slice* __restrict__ values, const unsigned* __restrict__ page_table,
                                  float* __restrict__ out, float* __restrict__ log_sums) {
  __shared__ float partial[GROUPS][DIM], tops[GROUPS], sums[GROUPS];
  int head = blockIdx.x, split = blockIdx.z * gridDim.y + blockIdx.y, lane = threadIdx.x % LANES,
      group = threadIdx.x / LANES;
  float q[8], acc[8] = {}, top = -1e30f, sum = 0;
  for (int i = 0; i < 8; ++i)
    q[i] = queries[(blockIdx.z * HEADS + head) * DIM + lane * 8 + i] * (0.0883883f * CACHE_SCALE);
  for (int p = 0; p < SPLIT / PAGE; ++p) {
    // An odd multiplier scatters the pages over the pool.
    int page = page_table[split * (SPLIT / PAGE) + p] * 613 % PAGES;
#pragma unroll
    for (int first = 0; first < PAGE; first += GROUPS) {
      int token = first + group;
      int at =
          (page * PAGE * HEADS + (TOKEN_MAJOR ? token * HEADS + head : head * PAGE + token)) * LANES + lane;
      Slice k = keys[at], v = values[at];
      float score = 0;
      for (int i = 0; i < 8; ++i) score += q[i] * k[i];
      for (int d = LANES / 2; d > 0; d /= 2) score += __shfl_xor_sync(~0u, score, d);
      float next = fmaxf(top, score), keep = __expf(top - next), weight = __expf(score - next);
      for (int i = 0; i < 8; ++i) acc[i] = acc[i] * keep + weight * v[i];
      sum = sum * keep + weight, top = next;
    }
  }
  for (int i = 0; i < 8; ++i) partial[group][lane * 8 + i] = acc[i];
  if (lane == 0) tops[group] = top, sums[group] = sum;
  __syncthreads();
  for (int g = 0; g < GROUPS; ++g) top = fmaxf(top, tops[g]);
  float total = 0, result = 0;
  for (int g = 0; g < GROUPS; ++g) {
    float weight = __expf(tops[g] - top);
    total += weight * sums[g], result += weight * partial[g][threadIdx.x];
  }
  out[(split * HEADS + head) * DIM + threadIdx.x] = __fdividef(result * CACHE_SCALE, total);
  if (threadIdx.x == 0) log_sums[split * HEADS + head] = top + __logf(total);
}
