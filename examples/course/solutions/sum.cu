// Each thread first adds up its own numbers, so a block needs one tree.
__global__ void sum(const unsigned* in, unsigned* total, int n) {
  __shared__ unsigned part[256];
  unsigned own = 0;
  for (int at = blockIdx.x * 256 + threadIdx.x; at < n; at += gridDim.x * 256) own += in[at];
  part[threadIdx.x] = own;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(total, part[0]);
}
