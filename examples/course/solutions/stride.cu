// In each step, neighbouring threads take neighbouring floats.
__global__ void scale(const float* in, float* out) {
  for (int step = 0; step < 8; ++step) {
    const int at = blockIdx.x * 2048 + step * 256 + threadIdx.x;
    out[at] = 2 * in[at];
  }
}
