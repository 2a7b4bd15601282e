// Row r of the tile keeps its column c at c ^ r.
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][32];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int row = threadIdx.y; row < 32; row += 8) tile[row][x ^ row] = in[(top + row) * n + left + x];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) out[(left + row) * n + top + x] = tile[x][row ^ x];
}
