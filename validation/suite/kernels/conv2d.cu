// A 5 x 5 filter over a float image that has a border of two pixels. The variants read the weights from
// global or constant memory, and the pixels from global memory, a shared tile with a halo, or once for four
// output rows.
__constant__ float BINOMIAL[25] = {1,  4, 6, 4,  1,  4,  16, 24, 16, 4, 6, 24, 36,
                                   24, 6, 4, 16, 24, 16, 4,  1,  4,  6, 4, 1};
#define CONV_ARGS \
  const float* __restrict__ in, const float* __restrict__ weights, float* __restrict__ out, int width

__device__ inline float filter(const float* corner, int pitch, const float* weights) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 25; ++i) sum += corner[i / 5 * pitch + i % 5] * weights[i];
  return sum;
}

extern "C" __global__ void naive(CONV_ARGS) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = filter(in + y * (width + 4) + x, width + 4, weights);
}

extern "C" __global__ void constant_weights(CONV_ARGS) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * width + x] = filter(in + y * (width + 4) + x, width + 4, BINOMIAL);
}

// Block 32 x 8.
extern "C" __global__ void shared_halo(CONV_ARGS) {
  __shared__ float tile[12][36];
  int x0 = blockIdx.x * 32, y0 = blockIdx.y * 8;
  for (int i = threadIdx.y * 32 + threadIdx.x; i < 12 * 36; i += 256)
    tile[i / 36][i % 36] = in[(y0 + i / 36) * (width + 4) + x0 + i % 36];
  __syncthreads();
  out[(y0 + threadIdx.y) * width + x0 + threadIdx.x] = filter(&tile[threadIdx.y][threadIdx.x], 36, BINOMIAL);
}

extern "C" __global__ void four_rows(CONV_ARGS) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = (blockIdx.y * blockDim.y + threadIdx.y) * 4;
  float window[8 * 5];
#pragma unroll
  for (int i = 0; i < 8 * 5; ++i) window[i] = in[(y + i / 5) * (width + 4) + x + i % 5];
#pragma unroll
  for (int r = 0; r < 4; ++r) out[(y + r) * width + x] = filter(window + 5 * r, 5, BINOMIAL);
}
