// Two kernels for smooth.yaml. TILE and RADIUS are its parameters.
struct Signal {
  float* samples;
  int length;
};

__constant__ float taps[2 * RADIUS + 1];

__global__ void fill(Signal signal, float level) {
  const int i = blockIdx.x * TILE + threadIdx.x;
  if (i < signal.length) signal.samples[i] = level;
}

__global__ void smooth(Signal signal, float* out) {
  const int i = blockIdx.x * TILE + threadIdx.x;
  if (i >= signal.length) return;
  float sum = 0;
  for (int tap = -RADIUS; tap <= RADIUS; ++tap)
    sum += taps[tap + RADIUS] * signal.samples[min(max(i + tap, 0), signal.length - 1)];
  out[i] = sum;
}
