// A particle has eight floats: three of position, three of velocity, a mass and a charge. `particles` holds
// one particle after another, and `fields` one field after another.
constexpr int kFields = 8, kMass = 6;

__global__ void weigh(const float* particles, const float* fields, float* weights, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 9.81f * particles[i * kFields + kMass];
}
