// The same work on the same bytes, in two layouts of threads.

// Each of the three loads strides by 24 bytes, and so touches all of the warp's 24 sectors.
__global__ void add_to_double3(const double3* in, double3* out, double k, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double3 value = in[i];
  out[i] = make_double3(value.x + k, value.y + k, value.z + k);
}

__global__ void add_to_double(const double* in, double* out, double k, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] + k;
}
