// One mechanism of an SM to a kernel. CHAINS is the count of independent dependency chains in a thread.
#include <cuda_fp16.h>

#include "mix.cuh"

#ifndef CHAINS
#define CHAINS 4
#endif

#define OPERATION(Name, text)                                                               \
  struct Name {                                                                             \
    __device__ static void apply(unsigned& x, unsigned a, unsigned b) {                     \
      asm volatile("{ .reg .b16 h, g; .reg .b32 t; " text " }" : "+r"(x) : "r"(a), "r"(b)); \
    }                                                                                       \
  }

OPERATION(Ffma, "fma.rn.f32 %0, %0, %1, %2;");
OPERATION(Hfma2, "fma.rn.f16x2 %0, %0, %1, %2;");
OPERATION(Imad, "mad.lo.u32 %0, %0, %0, %2;");
OPERATION(Prmt, "prmt.b32 %0, %0, %1, %2;");
OPERATION(Shf, "shf.l.wrap.b32 %0, %0, %1, %2;");
OPERATION(Dp4a, "dp4a.s32.s32 %0, %0, %1, %2;");
OPERATION(Popc, "popc.b32 %0, %0;");
OPERATION(Ex2, "ex2.approx.ftz.f32 %0, %0;");
OPERATION(IntToFloat, "cvt.rn.f32.s32 %0, %0;");
OPERATION(FloatToInt, "cvt.rni.s32.f32 %0, %0;");
OPERATION(HalfToFloat, "mov.b32 {h, g}, %0; cvt.f32.f16 %0, g;");
OPERATION(FloatsToHalves, "cvt.rn.f16x2.f32 %0, %0, %1;");
OPERATION(Fp8ToHalves, "mov.b32 {h, g}, %0; cvt.rn.f16x2.e4m3x2 %0, h;");
OPERATION(IntDivide, "or.b32 t, %0, 1; div.u32 %0, %1, t;");
OPERATION(Shuffle, "shfl.sync.bfly.b32 %0, %0, %2, 31, -1;");
OPERATION(Redux, "redux.sync.add.u32 t, %0, -1; xor.b32 %0, t, %1;");
OPERATION(FfmaAndPrmt, "fma.rn.f32 %0, %0, %1, %2; prmt.b32 %0, %0, %1, %2;");
OPERATION(FfmaAndImad, "fma.rn.f32 %0, %0, %1, %2; mad.lo.u32 %0, %0, %1, %2;");

template <class Operation>
__global__ void pipe(unsigned* sink, unsigned a, unsigned b, unsigned steps) {
  unsigned x[CHAINS], sum = 0;
  for (int c = 0; c < CHAINS; ++c) x[c] = threadIdx.x + c;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < 32; ++i) Operation::apply(x[i % CHAINS], a + threadIdx.x, b);
  }
  for (int c = 0; c < CHAINS; ++c) sum ^= x[c];
  keep(sink, sum);
}

#define PRODUCT(Name, text)                                                         \
  struct Name {                                                                     \
    __device__ static void apply(unsigned (&d)[4], unsigned a) {                    \
      asm volatile(text : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(a)); \
    }                                                                               \
  }
#define DENSE " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"

PRODUCT(Fp16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" DENSE);
PRODUCT(Tf32, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32" DENSE);
PRODUCT(Int8, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32" DENSE);
PRODUCT(Int4, "mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32" DENSE);
PRODUCT(Fp8, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32" DENSE);
PRODUCT(SparseFp16,
        "{ .reg .b32 e; mov.b32 e, 0x44444444; "
        "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"
        " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4,%4,%4}, {%0,%1,%2,%3}, e, 0; }");

template <class Product>
__global__ void tensor(unsigned* sink, unsigned a, unsigned steps) {
  unsigned d[CHAINS][4], sum = 0;
  for (int i = 0; i < 4 * CHAINS; ++i) d[i / 4][i % 4] = a * i;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < 8; ++i) Product::apply(d[i % CHAINS], a);
  }
  for (int i = 0; i < 4 * CHAINS; ++i) sum ^= d[i / 4][i % 4];
  keep(sink, sum);
}

#define ACCESS(Name, bytes, text)                                                          \
  struct Name {                                                                            \
    static constexpr unsigned kBytes = bytes;                                              \
    __device__ static unsigned apply(unsigned address) {                                   \
      unsigned x = address;                                                                \
      asm volatile("{ .reg .b32 y, z, w; " text " }" : "+r"(x) : "r"(address) : "memory"); \
      return x;                                                                            \
    }                                                                                      \
  }

ACCESS(Load1, 1, "ld.volatile.shared.u8 %0, [%1];");
ACCESS(Load4, 4, "ld.volatile.shared.u32 %0, [%1];");
ACCESS(Load8, 8, "ld.volatile.shared.v2.u32 {%0, y}, [%1];");
ACCESS(Load16, 16, "ld.volatile.shared.v4.u32 {%0, y, z, w}, [%1];");
ACCESS(Store4, 4, "st.volatile.shared.u32 [%1], %0;");
ACCESS(Store16, 16, "st.volatile.shared.v4.u32 [%1], {%0, %0, %0, %0};");
ACCESS(LoadMatrix, 16, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, y, z, w}, [%1];");
ACCESS(AddInteger, 4, "atom.shared.add.u32 %0, [%1], %0;");
ACCESS(AddFloat, 4, "atom.shared.add.f32 %0, [%1], 0f3F800000;");

// `sharers` neighbouring lanes use one address, and the next address is `stride` elements on. Each of up to
// 8 warps has 4 KiB of its own.
template <class Access>
__global__ void shared_access(unsigned* sink, unsigned stride, unsigned sharers, unsigned steps) {
  __shared__ uint4 memory[2048];
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) memory[i] = make_uint4(0, 0, 0, 0);
  __syncthreads();
  const unsigned own = __cvta_generic_to_shared(memory) + threadIdx.x / 32 * 4096;
  const unsigned offset = threadIdx.x % 32 / sharers * stride * Access::kBytes;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < 8; ++i) sum ^= Access::apply(own + (offset + (step * 8 + i) * 128) % 4096);
  }
  keep(sink, sum);
}

extern "C" __global__ void barriers(unsigned* sink, unsigned steps) {
  __shared__ unsigned slots[1024];
  unsigned value = threadIdx.x;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
    slots[threadIdx.x] = value;
    __syncthreads();
    value += slots[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
  }
  keep(sink, value);
}

__constant__ unsigned table[16384];

// Walks `words` (a power of two) of constant memory. `lane_mask` says how far the lanes' indices differ.
extern "C" __global__ void constant_read(unsigned* sink, unsigned words, unsigned lane_mask, unsigned steps) {
  unsigned sum = 0;
#pragma unroll 4
  for (unsigned step = 0; step < steps; ++step)
    sum += table[(step * 17 + (threadIdx.x & lane_mask)) & (words - 1)];
  keep(sink, sum);
}

// The lanes of a warp take up to `ways` paths, each with a load of its own.
extern "C" __global__ void divergent_loads(unsigned* sink, const unsigned* in, unsigned ways,
                                           unsigned steps) {
  unsigned x = threadIdx.x;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
    const unsigned* at = in + step * grid_threads() + global_thread();
    switch (threadIdx.x % 32 * ways / 32) {
      case 0:
        x = mix(mix(x + at[0])) * 3;
        break;
      case 1:
        x = mix(__brev(mix(x) ^ __ldcg(at))) + 5;
        break;
      case 2:
        x = __popc(mix(mix(x - __ldcs(at)))) * x;
        break;
      default:
        x = __clz(mix(mix(x * __ldg(at)))) ^ x;
    }
  }
  keep(sink, x);
}

// A loop of kInstructions multiply-adds, for the instruction caches.
template <int kInstructions>
__global__ void long_code(unsigned* sink, unsigned a, unsigned b, unsigned steps) {
  unsigned x[4] = {threadIdx.x, threadIdx.x + 1, threadIdx.x + 2, threadIdx.x + 3};
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < kInstructions; ++i) Ffma::apply(x[i % 4], a, b);
  }
  keep(sink, x[0] ^ x[1] ^ x[2] ^ x[3]);
}
