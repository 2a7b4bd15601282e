// memwarp run scale.cu --grid 4096 --block 256 --arg 'in=f32[1048576]:random' --arg 'out=f32[1048576]' --arg
// n=i32:1048576
__global__ void scale(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}
