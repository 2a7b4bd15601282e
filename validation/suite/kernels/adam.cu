// One Adam step in place. The variants keep weights and moments in separate arrays (VEC elements a thread) or
// in 12-byte structures, and the gradients and moments in fp32 or in bf16 (MIXED).
#include <cuda_bf16.h>
#ifndef VEC
#define VEC 1
#endif
#if defined(MIXED) && MIXED
using Real = __nv_bfloat16;
#else
using Real = float;
#endif
template <class T>
struct alignas(sizeof(T) * VEC) Pack {
  T v[VEC];
};
struct State {
  float weight, mean, variance;
};

template <class T>
__device__ inline void update(float& weight, T& mean, T& variance, float gradient) {
  float m = 0.9f * float(mean) + 0.1f * gradient, v = 0.999f * float(variance) + 0.001f * gradient * gradient;
  weight -= 1e-3f * m * rsqrtf(v + 1e-12f);
  mean = T(m), variance = T(v);
}

extern "C" __global__ void arrays(const Pack<Real>* __restrict__ gradients, Pack<float>* __restrict__ weights,
                                  Pack<Real>* __restrict__ means, Pack<Real>* __restrict__ variances) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Pack<float> w = weights[i];
  Pack<Real> g = gradients[i], m = means[i], v = variances[i];
  for (int j = 0; j < VEC; ++j) update(w.v[j], m.v[j], v.v[j], float(g.v[j]));
  weights[i] = w, means[i] = m, variances[i] = v;
}

extern "C" __global__ void structures(const float* __restrict__ gradients, State* __restrict__ states) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  State s = states[i];
  update(s.weight, s.mean, s.variance, gradients[i]);
  states[i] = s;
}
