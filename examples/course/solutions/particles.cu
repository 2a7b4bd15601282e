constexpr int kMass = 6;

__global__ void weigh(const float* particles, const float* fields, float* weights, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 9.81f * fields[kMass * n + i];
}
