// RMSNorm of bf16 rows with a learned weight, a block a row.
// The variants differ in the elements per access (VEC) and in the block size.
#include <cuda_bf16.h>
#ifndef VEC
#define VEC 1
#endif
struct alignas(2 * VEC) Pack {
  __nv_bfloat16 v[VEC];
};

__device__ inline float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}

extern "C" __global__ void rmsnorm(const Pack* __restrict__ in, const Pack* __restrict__ weight,
                                   Pack* __restrict__ out, int cols) {
  __shared__ float partial[32];
  int packs = cols / VEC, lane = threadIdx.x % 32;
  in += blockIdx.x * packs, out += blockIdx.x * packs;
  float sum = 0;
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    Pack x = in[i];
    for (int j = 0; j < VEC; ++j) sum += __bfloat162float(x.v[j]) * __bfloat162float(x.v[j]);
  }
  sum = warp_sum(sum);
  if (lane == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  float scale = rsqrtf(warp_sum(lane < blockDim.x / 32 ? partial[lane] : 0) / cols + 1e-6f);
  for (int i = threadIdx.x; i < packs; i += blockDim.x) {
    Pack x = in[i], w = weight[i];
    for (int j = 0; j < VEC; ++j)
      x.v[j] = __float2bfloat16(__bfloat162float(x.v[j]) * scale * __bfloat162float(w.v[j]));
    out[i] = x;
  }
}
