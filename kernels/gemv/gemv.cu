// y = W x for a few fp16 vectors x, with W in fp16, or in int8 or int4 with an fp16 scale for each group.
//
// A block computes four rows. Its threads stride over the rows' chunks of up to 16 bytes, so each piece of x
// is loaded once for four chunks of W. The macros describe one group; WeightLayout in layout.hpp sets them.
#include <cuda_fp16.h>

#ifndef BITS
#define BITS 4
#define GROUP 128        // Weights that share a scale.
#define INLINE_SCALES 0  // Whether a group's scale follows its weights.
#define CHUNK_BYTES 16
#define LOAD_BYTES 16  // The widest load that the layout's alignment allows.
#define BATCH 1
#define BLOCK 128
#endif

constexpr int kRows = 4;
constexpr int kGroupBytes = GROUP * BITS / 8;
constexpr int kChunksPerGroup = kGroupBytes / CHUNK_BYTES;
constexpr int kWords = CHUNK_BYTES / 4;
constexpr int kPairsPerWord = 16 / BITS;
constexpr int kPairs = kWords * kPairsPerWord;

// Where group g of row r starts: (r / 4) * tile + (r % 4) * row + g * group.
struct Strides {
  size_t tile;
  size_t row;
  size_t group;
};

template <int Bytes, int Width>
__device__ void load_words(unsigned* words, const unsigned char* from) {
#pragma unroll
  for (int i = 0; i < Bytes / 4; i += Width < 4 ? 1 : Width / 4) {
    const unsigned char* at = from + 4 * i;
    if constexpr (Width == 16) {
      const uint4 four = __ldg(reinterpret_cast<const uint4*>(at));
      words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
    } else if constexpr (Width == 8) {
      const uint2 two = __ldg(reinterpret_cast<const uint2*>(at));
      words[i] = two.x, words[i + 1] = two.y;
    } else if constexpr (Width == 4) {
      words[i] = __ldg(reinterpret_cast<const unsigned*>(at));
    } else if constexpr (Width == 2) {
      const auto* halves = reinterpret_cast<const unsigned short*>(at);
      words[i] = __ldg(halves) | unsigned{__ldg(halves + 1)} << 16;
    } else {
      words[i] = __ldg(at) | __ldg(at + 1) << 8 | __ldg(at + 2) << 16 | unsigned{__ldg(at + 3)} << 24;
    }
  }
}

__device__ half2 as_pair(unsigned bits) { return *reinterpret_cast<half2*>(&bits); }

__device__ half load_inline_scale(const unsigned char* at) {
  if constexpr (LOAD_BYTES == 1) return __ushort_as_half(__ldg(at) | __ldg(at + 1) << 8);
  return __ldg(reinterpret_cast<const half*>(at));
}

// (word & mask) | bits in one instruction.
__device__ unsigned insert_masked(unsigned word, unsigned mask, unsigned bits) {
  unsigned result;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(word), "r"(mask), "r"(bits));
  return result;
}

// Integer-to-float conversions are slow. Placing an unsigned code in the mantissa of 1024.0 and subtracting
// does the same on the fast pipes, two weights at a time.
__device__ half2 unpack(unsigned word, int pair) {
  constexpr unsigned k1024 = 0x64006400;
  if constexpr (BITS == 16) return as_pair(word);
  if constexpr (BITS == 8)
    return as_pair(__byte_perm(word, k1024, pair == 0 ? 0x5150 : 0x5352)) - as_pair(k1024 + 0x00800080);
  if (pair >= 2) word >>= 8;
  if (pair % 2 == 0) return as_pair(insert_masked(word, 0x000f000f, k1024)) - as_pair(k1024 + 0x00080008);
  constexpr unsigned kSixteenth = 0x2c002c00;
  constexpr unsigned kMinus72 = 0xd480d480;
  return __hfma2(as_pair(insert_masked(word, 0x00f000f0, k1024)), as_pair(kSixteenth), as_pair(kMinus72));
}

__device__ void store_block_sums(float (&sums)[BATCH][kRows], float* y, int rows) {
  __shared__ float warp_sums[BLOCK / 32][BATCH * kRows];
#pragma unroll
  for (int i = 0; i < BATCH * kRows; ++i) {
    float sum = sums[i / kRows][i % kRows];
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32][i] = sum;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < BATCH * kRows; i += BLOCK) {
    float sum = 0;
    for (int warp = 0; warp < BLOCK / 32; ++warp) sum += warp_sums[warp][i];
    const int row = blockIdx.x * kRows + i % kRows;
    if (row < rows) y[size_t(i / kRows) * rows + row] = sum;
  }
}

// Each vector of x is padded with zeros to whole groups.
__global__ void __launch_bounds__(BLOCK)
    gemv(const unsigned char* __restrict__ weights, const half* __restrict__ scales,
         const half* __restrict__ x, float* __restrict__ y, int rows, unsigned groups, Strides strides) {
  const unsigned char* row_weights[kRows];
  const half* row_scales[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    // Past the last row, repeat it.
    const int within = min(r, rows - 1 - int(blockIdx.x) * kRows);
    row_weights[r] = weights + blockIdx.x * strides.tile + within * strides.row;
    row_scales[r] = scales + size_t(blockIdx.x * kRows + within) * groups;
  }

  float sums[BATCH][kRows] = {};
  for (unsigned chunk = threadIdx.x; chunk < groups * kChunksPerGroup; chunk += BLOCK) {
    const unsigned group = chunk / kChunksPerGroup;
    unsigned words[kRows][kWords];
    float scale[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const unsigned char* start = row_weights[r] + group * strides.group;
      load_words<CHUNK_BYTES, LOAD_BYTES>(words[r], start + chunk % kChunksPerGroup * CHUNK_BYTES);
      scale[r] = BITS == 16 ? 1.0f
                            : __half2float(INLINE_SCALES ? load_inline_scale(start + kGroupBytes)
                                                         : row_scales[r][group]);
    }
#pragma unroll
    for (int b = 0; b < BATCH; ++b) {
      unsigned inputs[kPairs];
      const half* own = x + size_t(b) * groups * GROUP + size_t(chunk) * 2 * kPairs;
      load_words<4 * kPairs, (kPairs < 4 ? 4 * kPairs : 16)>(inputs,
                                                             reinterpret_cast<const unsigned char*>(own));
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        // A chunk is short enough to sum in fp16.
        half2 sum = unpack(words[r][0], 0) * as_pair(inputs[0]);
#pragma unroll
        for (int p = 1; p < kPairs; ++p)
          sum = __hfma2(unpack(words[r][p / kPairsPerWord], p % kPairsPerWord), as_pair(inputs[p]), sum);
        sums[b][r] += scale[r] * (__low2float(sum) + __high2float(sum));
      }
    }
  }
  store_block_sums(sums, y, rows);
}
