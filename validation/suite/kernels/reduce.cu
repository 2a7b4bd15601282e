// Sums a float array into out[0], in blocks of 256. A ladder: shared-memory trees with divergent, strided
// and sequential addressing, warp shuffles, and a grid-stride loop over float4.
constexpr int BLOCK = 256;

extern "C" __global__ void divergent(const float* __restrict__ in, float* out, int n) {
  __shared__ float s[BLOCK];
  unsigned t = threadIdx.x, i = blockIdx.x * BLOCK + t;
  s[t] = i < n ? in[i] : 0;
  __syncthreads();
#pragma unroll
  for (unsigned d = 1; d < BLOCK; d *= 2) {
    if (t % (2 * d) == 0) s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0) atomicAdd(out, s[0]);
}

extern "C" __global__ void strided(const float* __restrict__ in, float* out, int n) {
  __shared__ float s[BLOCK];
  unsigned t = threadIdx.x, i = blockIdx.x * BLOCK + t;
  s[t] = i < n ? in[i] : 0;
  __syncthreads();
#pragma unroll
  for (unsigned d = 1; d < BLOCK; d *= 2) {
    unsigned j = 2 * d * t;
    if (j < BLOCK) s[j] += s[j + d];
    __syncthreads();
  }
  if (t == 0) atomicAdd(out, s[0]);
}

extern "C" __global__ void sequential(const float* __restrict__ in, float* out, int n) {
  __shared__ float s[BLOCK];
  unsigned t = threadIdx.x, i = blockIdx.x * BLOCK + t;
  s[t] = i < n ? in[i] : 0;
  __syncthreads();
#pragma unroll
  for (unsigned d = BLOCK / 2; d > 0; d /= 2) {
    if (t < d) s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0) atomicAdd(out, s[0]);
}

__device__ inline float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
  return v;
}

__device__ inline void add_block_sum(float v, float* out) {
  __shared__ float s[BLOCK / 32];
  v = warp_sum(v);
  if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x < 32) {
    v = warp_sum(threadIdx.x < BLOCK / 32 ? s[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(out, v);
  }
}

extern "C" __global__ void shuffle(const float* __restrict__ in, float* out, int n) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  add_block_sum(i < n ? in[i] : 0, out);
}

extern "C" __global__ void grid_stride(const float4* __restrict__ in, float* out, int n) {
  float sum = 0;
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n / 4; i += gridDim.x * BLOCK) {
    float4 v = in[i];
    sum += v.x + v.y + v.z + v.w;
  }
  add_block_sum(sum, out);
}
