// The probe kernels. docs/accuracy.md says what each one measures.

extern "C" __global__ void stream_write(double* out, const double*, unsigned elements) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < elements) out[i] = 0.25;
}

// The store never happens, but keeps the load alive.
extern "C" __global__ void stream_read(double* out, const double* in, unsigned elements) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < elements && in[i] == 123.0) out[0] = 1;
}

extern "C" __global__ void stream_scale(double* out, const double* in, unsigned elements) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < elements) out[i] = 1.25 * in[i];
}

// i modulo `length`, as cheaply as a compiler does it for a constant. `inverse` is 2^32 / length.
__device__ unsigned wrap(unsigned i, unsigned length, unsigned inverse) {
  const unsigned rest = i - __umulhi(i, inverse) * length;
  return min(rest, rest - length);
}

extern "C" __global__ void wrapped_write(double* out, const double*, unsigned threads, unsigned length,
                                         unsigned inverse) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < threads) out[wrap(i, length, inverse)] = 0.25;
}

extern "C" __global__ void wrapped_read(double* out, const double* in, unsigned threads, unsigned length,
                                        unsigned inverse) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < threads && in[wrap(i, length, inverse)] == 123.0) out[0] = 1;
}

// Each word holds the address of the next one to load. `loads` is a multiple of 32.
extern "C" __global__ void chase(const size_t* start, size_t* end, unsigned loads) {
  size_t at = reinterpret_cast<size_t>(start);
#pragma unroll 32
  for (unsigned i = 0; i < loads; ++i) asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
  *end = at;
}

// `zero` is 0, which the compiler must not know.
extern "C" __global__ void strides(float* out, const float* in, unsigned stride, unsigned rounds,
                                   unsigned zero) {
  const float* first = in + threadIdx.x % 64 * stride;
  float sum = 0;
#pragma unroll 4
  for (unsigned round = 0; round < rounds; ++round, first += zero) {
#pragma unroll
    for (int offset = 0; offset < 32; offset += 4) sum += first[offset];
  }
  if (sum == 123.0f) *out = sum;
}

// Pushes everything else out of a real GPU's L2. The store never happens.
extern "C" __global__ void evict(size_t* zeros) {
  if (zeros[blockIdx.x * blockDim.x + threadIdx.x] != 0) *zeros = 0;
}

// Holds a real GPU while the host queues work. Timed from outside, it gives the GPU's clock.
extern "C" __global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
