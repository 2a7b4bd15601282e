// Adds up n numbers in blocks of 256 threads, with a tree for each 256 of them.
__global__ void sum(const unsigned* in, unsigned* total, int n) {
  __shared__ unsigned part[256];
  for (int at = blockIdx.x * 256 + threadIdx.x; at < n; at += gridDim.x * 256) {
    part[threadIdx.x] = in[at];
    for (int half = 128; half > 0; half /= 2) {
      __syncthreads();
      if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, part[0]);
    __syncthreads();
  }
}
