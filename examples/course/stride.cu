// Each thread doubles eight floats, so a block of 256 threads has 2,048.
__global__ void scale(const float* in, float* out) {
  for (int step = 0; step < 8; ++step) {
    const int at = blockIdx.x * 2048 + threadIdx.x * 8 + step;
    out[at] = 2 * in[at];
  }
}
