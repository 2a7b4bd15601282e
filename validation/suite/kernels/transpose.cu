// Transposes an n x n float matrix. The variants go straight through global memory, or through a
// 32 x 32 shared tile that is plain, padded (PAD) or XOR-swizzled (SWIZZLE).
#ifndef PAD
#define PAD 0
#endif
#ifndef SWIZZLE
#define SWIZZLE 0
#endif

extern "C" __global__ void naive(const float* __restrict__ in, float* __restrict__ out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

__device__ inline int column(int row, int col) { return SWIZZLE ? col ^ row : col; }

// Block 32 x 8.
extern "C" __global__ void tiled(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float tile[32][32 + PAD];
  int x0 = blockIdx.x * 32, y0 = blockIdx.y * 32, tx = threadIdx.x;
#pragma unroll
  for (int i = 0; i < 32; i += 8) {
    int r = threadIdx.y + i;
    tile[r][column(r, tx)] = in[(y0 + r) * n + x0 + tx];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 32; i += 8) {
    int r = threadIdx.y + i;
    out[(x0 + r) * n + y0 + tx] = tile[tx][column(tx, r)];
  }
}
