// C[m,n] = A[m,k] B[k,n] in fp32, row-major. A ladder: lanes along rows, lanes along columns,
// shared tiles, 4 x 4 register tiles, and register tiles with float4 accesses.
#define GEMM_ARGS \
  const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int n, int k

__device__ inline void one_output(GEMM_ARGS, int row, int col) {
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

extern "C" __global__ void naive(GEMM_ARGS) {
  one_output(a, b, c, n, k, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y);
}

extern "C" __global__ void coalesced(GEMM_ARGS) {
  one_output(a, b, c, n, k, blockIdx.y * blockDim.y + threadIdx.y, blockIdx.x * blockDim.x + threadIdx.x);
}

// Block 16 x 16.
extern "C" __global__ void tiled(GEMM_ARGS) {
  __shared__ float as[16][16], bs[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int k0 = 0; k0 < k; k0 += 16) {
    as[ty][tx] = a[row * k + k0 + tx];
    bs[ty][tx] = b[(k0 + ty) * n + col];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; ++i) sum += as[ty][i] * bs[i][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// 256 threads compute 64 x 64 outputs.
extern "C" __global__ void register_tiled(GEMM_ARGS) {
  __shared__ float as[64][16], bs[16][64];
  int t = threadIdx.x, tx = t % 16, ty = t / 16, row0 = blockIdx.y * 64, col0 = blockIdx.x * 64;
  float acc[4][4] = {};
  for (int k0 = 0; k0 < k; k0 += 16) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      as[ty + 16 * i][tx] = a[(row0 + ty + 16 * i) * k + k0 + tx];
      bs[t / 64 + 4 * i][t % 64] = b[(k0 + t / 64 + 4 * i) * n + col0 + t % 64];
    }
    __syncthreads();
#pragma unroll
    for (int p = 0; p < 16; ++p)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) acc[i][j] += as[ty * 4 + i][p] * bs[p][tx * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) c[(row0 + ty * 4 + i) * n + col0 + tx * 4 + j] = acc[i][j];
}

// As register_tiled, with the tile of A transposed so that both fragments are float4 loads.
extern "C" __global__ void vectorized(GEMM_ARGS) {
  __shared__ __align__(16) float as[16][64], bs[16][64];
  int t = threadIdx.x, tx = t % 16, ty = t / 16, row0 = blockIdx.y * 64, col0 = blockIdx.x * 64;
  int ar = t / 4, ac = t % 4 * 4;
  float acc[4][4] = {};
  for (int k0 = 0; k0 < k; k0 += 16) {
    float4 v = *(const float4*)&a[(row0 + ar) * k + k0 + ac];
    as[ac][ar] = v.x, as[ac + 1][ar] = v.y, as[ac + 2][ar] = v.z, as[ac + 3][ar] = v.w;
    *(float4*)&bs[ty][tx * 4] = *(const float4*)&b[(k0 + ty) * n + col0 + tx * 4];
    __syncthreads();
#pragma unroll
    for (int p = 0; p < 16; ++p) {
      float4 x = *(float4*)&as[p][ty * 4], y = *(float4*)&bs[p][tx * 4];
      float xs[4] = {x.x, x.y, x.z, x.w}, ys[4] = {y.x, y.y, y.z, y.w};
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) acc[i][j] += xs[i] * ys[j];
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i)
    *(float4*)&c[(row0 + ty * 4 + i) * n + col0 + tx * 4] =
        make_float4(acc[i][0], acc[i][1], acc[i][2], acc[i][3]);
}
