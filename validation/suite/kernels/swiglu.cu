// SwiGLU, silu(gate) * up, on fp16 rows that hold both inputs. The variants keep gate and up in the two
// halves of a row or alternate them (INTERLEAVED), and differ in the elements per access (VEC).
#include <cuda_fp16.h>
#ifndef VEC
#define VEC 1
#endif
#ifndef INTERLEAVED
#define INTERLEAVED 0
#endif
struct alignas(2 * VEC) Pack {
  half v[VEC];
};

extern "C" __global__ void swiglu(const Pack* __restrict__ in, Pack* __restrict__ out, int cols) {
  int packs = cols / VEC, i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= packs) return;
  const Pack* row = in + blockIdx.y * 2 * packs;
  Pack p[2] = {row[INTERLEAVED ? 2 * i : i], row[INTERLEAVED ? 2 * i + 1 : packs + i]}, result;
#pragma unroll
  for (int j = 0; j < VEC; ++j) {
    int g = INTERLEAVED ? 2 * j : j, u = INTERLEAVED ? 2 * j + 1 : VEC + j;
    float gate = __half2float(p[g / VEC].v[g % VEC]), up = __half2float(p[u / VEC].v[u % VEC]);
    result.v[j] = __float2half(__fdividef(gate, 1 + __expf(-gate)) * up);
  }
  out[blockIdx.y * packs + i] = result;
}
