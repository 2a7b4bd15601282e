// y += W x with 4-bit weights, fp16 activations and an fp16 scale for each group of 128 inputs. The variants
// pack eight weights to a word along k or along n, and store the words by input, by output or in interleaved
// tiles.
#include <cuda_fp16.h>
constexpr int K = 4096, N = 14336, GROUP = 128;

// Held as words, because an array of half2 is copied four bytes at a time.
struct alignas(16) Half8 {
  unsigned words[4];
  __device__ half2 pair(int i) const { return *(const half2*)&words[i]; }
};

// Nibbles i and i + 4 of a word, less the zero point of 8.
__device__ inline half2 unpack(unsigned word, int i) {
  unsigned bits = (word >> 4 * i & 0x000f000f) | 0x64006400;
  return __hsub2(*(half2*)&bits, __float2half2_rn(1032));
}

__device__ inline float dot8(unsigned word, Half8 x) {
  half2 sum = __hmul2(unpack(word, 0), x.pair(0));
  for (int i = 1; i < 4; ++i) sum = __hfma2(unpack(word, i), x.pair(i), sum);
  return __low2float(sum) + __high2float(sum);
}

__device__ inline float dot32(uint4 w, const Half8* x) {
  return dot8(w.x, x[0]) + dot8(w.y, x[1]) + dot8(w.z, x[2]) + dot8(w.w, x[3]);
}

__device__ inline void finish_row(float sum, float* y) {
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) *y += sum;
}

// w[K / 8][N], as in GPTQ. A thread takes one group of one output.
extern "C" __global__ void packed_k(const unsigned* __restrict__ w, const half* __restrict__ scales,
                                    const Half8* __restrict__ x, float* y) {
  int n = blockIdx.x * blockDim.x + threadIdx.x, group = blockIdx.y;
  float sum = 0;
#pragma unroll
  for (int i = 0; i < GROUP / 8; ++i)
    sum += dot8(w[(group * (GROUP / 8) + i) * N + n], x[group * (GROUP / 8) + i]);
  atomicAdd(&y[n], sum * __half2float(scales[group * N + n]));
}

// w[K][N / 8], as in AWQ. A thread takes one group of eight outputs.
extern "C" __global__ void packed_n(const unsigned* __restrict__ w, const Half8* __restrict__ scales,
                                    const half* __restrict__ x, float* y) {
  int word = blockIdx.x * blockDim.x + threadIdx.x, group = blockIdx.y;
  half2 sum[4] = {};
#pragma unroll 16
  for (int j = 0; j < GROUP; ++j) {
    int k = group * GROUP + j;
    unsigned q = w[k * (N / 8) + word];
    for (int i = 0; i < 4; ++i) sum[i] = __hfma2(unpack(q, i), __half2half2(x[k]), sum[i]);
  }
  Half8 scale = scales[group * (N / 8) + word];
  for (int i = 0; i < 4; ++i) {
    float2 v = __half22float2(__hmul2(sum[i], scale.pair(i)));
    atomicAdd(&y[word * 8 + 2 * i], v.x);
    atomicAdd(&y[word * 8 + 2 * i + 1], v.y);
  }
}

// w[N][K / 8]. A warp takes one output, a word a lane.
extern "C" __global__ void rows(const unsigned* __restrict__ w, const half* __restrict__ scales,
                                const Half8* __restrict__ x, float* y) {
  int n = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  float sum = 0;
#pragma unroll 4
  for (int step = 0; step < K / 256; ++step) {
    int i = step * 32 + threadIdx.x % 32;
    sum += dot8(w[n * (K / 8) + i], x[i]) * __half2float(scales[n * (K / GROUP) + i / (GROUP / 8)]);
  }
  finish_row(sum, y + n);
}

// As rows, with four words a lane.
extern "C" __global__ void rows_vec(const uint4* __restrict__ w, const half* __restrict__ scales,
                                    const Half8* __restrict__ x, float* y) {
  int n = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  float sum = 0;
#pragma unroll
  for (int step = 0; step < K / 1024; ++step) {
    int i = step * 32 + threadIdx.x % 32;
    sum += dot32(w[n * (K / 32) + i], x + 4 * i) * __half2float(scales[n * (K / GROUP) + i / (GROUP / 32)]);
  }
  finish_row(sum, y + n);
}

// w[N / 32][K / 32][32] of four words. A thread takes one group of one output.
extern "C" __global__ void interleaved(const uint4* __restrict__ w, const half* __restrict__ scales,
                                       const Half8* __restrict__ x, float* y) {
  int n = blockIdx.x * blockDim.x + threadIdx.x, group = blockIdx.y;
  float sum = 0;
#pragma unroll
  for (int j = 0; j < GROUP / 32; ++j) {
    int i = group * (GROUP / 32) + j;
    sum += dot32(w[(n / 32 * (K / 32) + i) * 32 + n % 32], x + 4 * i);
  }
  atomicAdd(&y[n], sum * __half2float(scales[group * N + n]));
}
