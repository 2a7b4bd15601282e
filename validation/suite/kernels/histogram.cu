// A histogram of 32-bit keys in 4096 bins, with global atomics (into COPIES tables) or a shared table a
// block. SKEW crowds the keys into the bins with few bits set.
#ifndef SKEW
#define SKEW 0
#endif
#ifndef COPIES
#define COPIES 1
#endif
constexpr unsigned BINS = 4096;

__device__ inline unsigned bin(unsigned key) { return (SKEW ? key & key >> 12 : key) % BINS; }

extern "C" __global__ void global_atomics(const unsigned* __restrict__ keys, unsigned* counts, int n) {
  counts += blockIdx.x % COPIES * BINS;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[bin(keys[i])], 1);
}

extern "C" __global__ void privatized(const unsigned* __restrict__ keys, unsigned* counts, int n) {
  __shared__ unsigned local[BINS];
  for (int i = threadIdx.x; i < BINS; i += blockDim.x) local[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&local[bin(keys[i])], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < BINS; i += blockDim.x)
    if (local[i]) atomicAdd(&counts[i], local[i]);
}
