// Turns n structures of eight floats into eight arrays of n floats.
__global__ void separate(const float* particles, float* fields, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int field = 0; field < 8; ++field) fields[field * n + i] = particles[i * 8 + field];
}
