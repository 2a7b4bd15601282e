// What the kernels on tensor cores share: tiles in shared memory, and weights that are dequantized in
// registers.
#include "tensor_instructions.cuh"

enum SharedLayout { kPlain, kPadded, kSwizzled };

// A tile of rows in shared memory, in chunks of 16 bytes. Eight rows' same chunk is read at once, and should
// lie in different banks.
template <int Chunks, SharedLayout Layout>
struct Rows {
  static constexpr int kRowBytes = 16 * (Chunks + (Layout == kPadded ? 1 : 0));
  __device__ static unsigned at(unsigned row, unsigned chunk) {
    const unsigned twist = Chunks >= 8 ? row % 8 : row * Chunks / 8 % Chunks;
    return row * kRowBytes + 16 * (Layout == kSwizzled ? chunk ^ twist : chunk);
  }
};

extern __shared__ uint4 stages[];

template <class T>
__device__ T load_shared(unsigned offset) {
  return *reinterpret_cast<const T*>(reinterpret_cast<const Byte*>(stages) + offset);
}

// Calls `copy` with each index below Count that is this thread's.
template <int Count, int Threads, class Copy>
__device__ void share_out(Copy copy) {
#pragma unroll
  for (int first = 0; first < Count; first += Threads) {
    if (first + Threads <= Count || first + threadIdx.x < Count) copy(first + threadIdx.x);
  }
}

// Takes tiles `first` to `end` through a ring of buffers: `load(tile, stage)` starts one's copies, and
// `use(stage)` gets it when they have arrived.
template <int Stages, class Load, class Use>
__device__ void pass_tiles(unsigned first, unsigned end, Load load, Use use) {
  const auto fetch = [&](unsigned tile, unsigned stage) {
    if (tile < end) load(tile, stage);
    commit_copies();
  };
#pragma unroll
  for (int stage = 0; stage < Stages - 1; ++stage) fetch(first + stage, stage);
#pragma unroll 1
  for (unsigned tile = first, stage = 0; tile < end; ++tile, stage = stage + 1 == Stages ? 0 : stage + 1) {
    if constexpr (Stages == 1) {
      __syncthreads();
      fetch(tile, 0);
    }
    wait_for_copies<(Stages > 1 ? Stages - 2 : 0)>();
    // The barrier shows this tile to every warp, and that all are done with the last, whose buffer is
    // refilled.
    __syncthreads();
    if constexpr (Stages > 1) fetch(tile + Stages - 1, stage == 0 ? Stages - 1 : stage - 1);
    use(stage);
  }
}

// The operands of a slab's products for one strip of 16 rows. Word 2c + h is from chunk c of row g + 8h, and
// `scales_of(c)` gives that chunk's scales for the two rows.
template <Element E, bool Scaled, class Scales>
__device__ void dequantize_slab(unsigned (*a)[4], const unsigned* words, Scales scales_of) {
  constexpr int kInWord = 16 / kBits<E>;
#pragma unroll
  for (int step = 0; step < 2 * kInWord; ++step) {
    const int chunk = step / kInWord;
    half2 upper = unpack<E>(&words[2 * chunk], step % kInWord),
          lower = unpack<E>(&words[2 * chunk + 1], step % kInWord);
    if constexpr (Scaled) {
      const half2 scales = scales_of(chunk);
      upper *= __low2half2(scales), lower *= __high2half2(scales);
    }
    a[step / 2][step % 2 * 2] = as_word(upper), a[step / 2][step % 2 * 2 + 1] = as_word(lower);
  }
}
