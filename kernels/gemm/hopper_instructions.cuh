// The PTX behind hopper.cu and wgmma.cu. A shared address is an offset in shared memory.

using uint64 = unsigned long long;

struct alignas(64) TensorMap {
  uint64 opaque[16];
};

__device__ inline void init_barrier(unsigned barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

// The phase ends only once that many bytes have been copied too.
__device__ inline void arrive(unsigned barrier, unsigned bytes = 0) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ inline void wait_for_phase(unsigned barrier, unsigned phase) {
  for (unsigned ended = 0; ended == 0;)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(ended)
                 : "r"(barrier), "r"(phase % 2)
                 : "memory");
}

__device__ inline void copy_tile(unsigned to, const TensorMap& map, unsigned col, unsigned row,
                                 unsigned barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(to),
      "l"(&map), "r"(col), "r"(row), "r"(barrier)
      : "memory");
}

__device__ inline void copy_bytes(unsigned to, const void* from, unsigned bytes, unsigned barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
      "l"(from), "r"(bytes), "r"(barrier)
      : "memory");
}

// Stages of shared memory that one thread fills and some warps read. The copies fill a stage up to `Full`,
// where a barrier counts their bytes. The next one counts the warps that are done.
template <unsigned Stages, unsigned StageBytes, unsigned Full>
struct TileRing {
  static constexpr unsigned kEmpty = Full + 8;

  __device__ static TileRing start(const void* shared, unsigned readers) {
    const unsigned first = (static_cast<unsigned>(__cvta_generic_to_shared(shared)) + 1023) & ~1023u;
    if (threadIdx.x < Stages) {
      init_barrier(first + threadIdx.x * StageBytes + Full, 1);
      init_barrier(first + threadIdx.x * StageBytes + kEmpty, readers);
      asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();
    return {first};
  }
  __device__ unsigned stage_of(unsigned tile) const { return first + tile % Stages * StageBytes; }
  __device__ unsigned take_empty(unsigned tile) const {
    wait_for_phase(stage_of(tile) + kEmpty, tile / Stages + 1);
    arrive(stage_of(tile) + Full, Full);
    return stage_of(tile);
  }
  __device__ unsigned take_full(unsigned tile) const {
    wait_for_phase(stage_of(tile) + Full, tile / Stages);
    return stage_of(tile);
  }
  __device__ void release(unsigned tile) const {
    __syncwarp();
    if (threadIdx.x % 32 == 0) arrive(stage_of(tile) + kEmpty);
  }

  unsigned first;
};

// Of rows of 128 bytes with the 128-byte swizzle, so that each eight take 1024.
__device__ inline uint64 describe(unsigned address) {
  return address / 16 | uint64{1024 / 16} << 32 | uint64{1} << 62;
}

#define MEMWARP_EIGHT(p)                                                                            \
  "+f"((p)[0]), "+f"((p)[1]), "+f"((p)[2]), "+f"((p)[3]), "+f"((p)[4]), "+f"((p)[5]), "+f"((p)[6]), \
      "+f"((p)[7])

// Four warps start 64 x 32 of `a` times 16 x 32, or 64 x 32, of `b`.
__device__ inline void multiply(float (&sums)[8], uint64 a, uint64 b, bool adds) {
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p, %10, 0; wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e4m3 {"
      "%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p, 1, 1;}"
      : MEMWARP_EIGHT(sums + 0)
      : "l"(a), "l"(b), "r"(int{adds}));
}

__device__ inline void multiply(float (&sums)[32], uint64 a, uint64 b, bool adds) {
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p, %34, 0; wgmma.mma_async.sync.aligned.m64n64k32.f32.e4m3.e4m3 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, p, 1, 1;}"
      : MEMWARP_EIGHT(sums + 0), MEMWARP_EIGHT(sums + 8), MEMWARP_EIGHT(sums + 16), MEMWARP_EIGHT(sums + 24)
      : "l"(a), "l"(b), "r"(int{adds}));
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
// Waits for all but the latest `Pending` runs of them.
template <int Pending = 0>
__device__ void finish_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %0;" ::"n"(Pending)
               : "memory");
}

// Keeps the compiler from reading a sum before the wait.
__device__ inline float finished(float& sum) {
  asm volatile("" : "+f"(sum)::"memory");
  return sum;
}
