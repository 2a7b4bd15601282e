__device__ unsigned sum_of_eight(unsigned word) {
  const unsigned pairs = (word & 0x0f0f0f0f) + (word >> 4 & 0x0f0f0f0f);
  return __dp4a(pairs, 0x01010101u, 0u);
}

// Four loads of 16 bytes bring a thread's 128 weights.
__global__ void unpack(const uint4* packed, unsigned* sums) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (int at = 0; at < 4; ++at) {
    const uint4 word = packed[4 * group + at];
    sum += sum_of_eight(word.x) + sum_of_eight(word.y) + sum_of_eight(word.z) + sum_of_eight(word.w);
  }
  sums[group] = sum;
}
