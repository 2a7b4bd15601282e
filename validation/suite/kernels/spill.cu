// Integrates an ensemble of Lorenz-96 rings of 64 variables with Euler steps, a thread a ring. The variants
// differ in the register limit, which makes the ring spill, and in whether the sweep is unrolled or indexes
// local memory (ROLLED).
#ifndef ROLLED
#define ROLLED 0
#endif
constexpr int RING = 64;

extern "C" __global__ void integrate(const float* __restrict__ in, float* __restrict__ out, int members,
                                     int steps) {
  int member = blockIdx.x * blockDim.x + threadIdx.x;
  float x[RING];
#pragma unroll
  for (int i = 0; i < RING; ++i) x[i] = in[i * members + member];
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    float back2 = x[RING - 2], back1 = x[RING - 1], first = x[0], here = first;
#if ROLLED
#pragma unroll 4
#else
#pragma unroll
#endif
    for (int i = 0; i < RING; ++i) {
      float ahead = i + 1 < RING ? x[i + 1] : first;
      x[i] = here + 0.01f * ((ahead - back2) * back1 - here + 8);
      back2 = back1, back1 = here, here = ahead;
    }
  }
#pragma unroll
  for (int i = 0; i < RING; ++i) out[i * members + member] = x[i];
}
