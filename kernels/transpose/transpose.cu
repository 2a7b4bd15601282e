// Transposes a rows x cols matrix. A block of 32 x 8 threads moves one tile of 32 x 32.
#ifndef PAD
#define PAD 1  // Floats added to each row of the shared tile.
#endif

constexpr int kTile = 32;
constexpr int kBlockRows = 8;

// Reads rows and writes columns, so each store touches a sector per lane.
__global__ void naive(const float* __restrict__ in, float* __restrict__ out, int rows, int cols) {
  const int col = blockIdx.x * kTile + threadIdx.x;
#pragma unroll
  for (int step = 0; step < kTile; step += kBlockRows) {
    const int row = blockIdx.y * kTile + threadIdx.y + step;
    if (row < rows && col < cols) out[size_t(col) * rows + row] = in[size_t(row) * cols + col];
  }
}

// Turns the tile in shared memory, so that reads and writes both run along rows.
__global__ void tiled(const float* __restrict__ in, float* __restrict__ out, int rows, int cols) {
  __shared__ float tile[kTile][kTile + PAD];
  const int first_row = blockIdx.y * kTile;
  const int first_col = blockIdx.x * kTile;

  // Loading everything before storing any of it keeps the loads in flight together.
  float values[kTile / kBlockRows];
#pragma unroll
  for (int step = 0; step < kTile; step += kBlockRows) {
    const int row = min(first_row + int(threadIdx.y) + step, rows - 1);
    values[step / kBlockRows] = in[size_t(row) * cols + min(first_col + int(threadIdx.x), cols - 1)];
  }
#pragma unroll
  for (int step = 0; step < kTile; step += kBlockRows)
    tile[threadIdx.y + step][threadIdx.x] = values[step / kBlockRows];
  __syncthreads();

  const int row = first_row + threadIdx.x;
#pragma unroll
  for (int step = 0; step < kTile; step += kBlockRows) {
    const int col = first_col + threadIdx.y + step;
    const float value = tile[threadIdx.x][threadIdx.y + step];
    if (row < rows && col < cols) out[size_t(col) * rows + row] = value;
  }
}
