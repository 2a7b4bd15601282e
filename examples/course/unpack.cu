#ifndef WORD
#define WORD unsigned char
#endif

// Each thread adds up a group of 128 weights of 4 bits, which take 64 bytes.
__global__ void unpack(const unsigned char* packed, unsigned* sums) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  const WORD* words = reinterpret_cast<const WORD*>(packed + 64 * group);
  unsigned sum = 0;
  for (int at = 0; at < 64 / sizeof(WORD); ++at) {
    const WORD word = words[at];
    for (int shift = 0; shift < 8 * sizeof(WORD); shift += 4) sum += word >> shift & 15;
  }
  sums[group] = sum;
}
