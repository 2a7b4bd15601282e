// Transposes an n x n matrix through shared memory, in blocks of 32 x 8 threads. A column of a tile that is
// 32 wide lies in one bank; -D WIDTH=33 spreads it over all of them.
#ifndef WIDTH
#define WIDTH 32
#endif

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][WIDTH];
  const int left = blockIdx.x * 32;
  const int top = blockIdx.y * 32;
  for (int step = 0; step < 32; step += 8) {
    const int row = threadIdx.y + step;
    tile[row][threadIdx.x] = in[(top + row) * n + left + threadIdx.x];
  }
  __syncthreads();
  for (int step = 0; step < 32; step += 8) {
    const int row = threadIdx.y + step;
    out[(left + row) * n + top + threadIdx.x] = tile[threadIdx.x][row];
  }
}
