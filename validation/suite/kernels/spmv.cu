// y = A x for a sparse matrix with 17 to 47 entries a row, in random columns within BAND of the diagonal.
// The variants are CSR with LANES lanes a row, and column-major ELL.
#ifndef LANES
#define LANES 1
#endif
#ifndef BAND
#define BAND 4096
#endif
constexpr unsigned ROWS = 1u << 17;
#define SPMV_ARGS                                                                                      \
  const float* __restrict__ values, const unsigned* __restrict__ columns, const float* __restrict__ x, \
      float* __restrict__ y

__device__ inline unsigned row_start(unsigned row) {
  unsigned h = row * 0x9e3779b1u;
  return 32 * row + ((h ^ h >> 15) * 0x85ebca6bu >> 28);
}

__device__ inline unsigned column(unsigned row, unsigned code) {
  return (row + code % BAND - BAND / 2) % ROWS;
}

extern "C" __global__ void csr(SPMV_ARGS) {
  unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES,
           end = row_start(row + 1);
  float sum = 0;
  for (unsigned j = row_start(row) + lane; j < end; j += LANES) sum += values[j] * x[column(row, columns[j])];
  for (int d = LANES / 2; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (lane == 0) y[row] = sum;
}

extern "C" __global__ void ell(SPMV_ARGS) {
  unsigned row = blockIdx.x * blockDim.x + threadIdx.x, length = row_start(row + 1) - row_start(row);
  float sum = 0;
  for (unsigned j = 0; j < length; ++j)
    sum += values[j * ROWS + row] * x[column(row, columns[j * ROWS + row])];
  y[row] = sum;
}
