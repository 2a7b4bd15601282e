// z = a * x + y, four floats to a thread.
__global__ void saxpy(float a, const float* __restrict__ x, const float* __restrict__ y,
                      float* __restrict__ z, size_t elements) {
  const size_t first = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) * 4;
  if (first + 4 <= elements) {
    const float4 xs = *reinterpret_cast<const float4*>(x + first);
    const float4 ys = *reinterpret_cast<const float4*>(y + first);
    *reinterpret_cast<float4*>(z + first) =
        make_float4(a * xs.x + ys.x, a * xs.y + ys.y, a * xs.z + ys.z, a * xs.w + ys.w);
  } else {
#pragma unroll 1
    for (size_t i = first; i < elements; ++i) z[i] = a * x[i] + y[i];
  }
}
