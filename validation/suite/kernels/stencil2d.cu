// One Jacobi step of the 5-point stencil on the interior of a grid with a border of one cell.
// The variants differ in the block's shape, the row pitch and the column at which the interior starts.
extern "C" __global__ void jacobi(const float* __restrict__ in, float* __restrict__ out, int pitch,
                                  int left) {
  int x = blockIdx.x * blockDim.x + threadIdx.x + left;
  int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  int i = y * pitch + x;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch]);
}
