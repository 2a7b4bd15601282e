// y = W x with Hopper's wgmma, for weights in fp16 or bf16, or narrower ones that are dequantized in
// registers.
//
// A block computes 128 rows of TILE_BATCH vectors. One thread has the tensor memory accelerator fill a ring
// of STAGES tiles of 64 columns, and two groups of four warps multiply them. tensor_weights.hpp describes the
// buffers.
#ifndef ELEMENT
#define ELEMENT kInt4
#define INPUT_TYPE f16
#define GROUP 128
#define TILE_BATCH 64
#define STAGES 4
#endif

#include "hopper_instructions.cuh"
#include "tiles.cuh"

constexpr unsigned kBandRows = 128;
constexpr unsigned kTileCols = 64;
constexpr unsigned kMultiplyingWarps = 8;
constexpr bool kIsNarrow = kBits<ELEMENT> < 16;
constexpr int kSlabSteps = 16 / kBits<ELEMENT>;  // Of 16 columns.
constexpr unsigned kGroup = GROUP == 0 ? kTileCols : GROUP;

// A stage holds the weights, x, the scales, and its two barriers. The swizzle repeats every 1024 bytes.
constexpr unsigned kX = kBandRows * kTileCols * kBits<ELEMENT> / 8;
constexpr unsigned kScales = kX + TILE_BATCH * kTileCols * 2;
constexpr unsigned kFull = kScales + (GROUP == 0 ? 0 : (kTileCols + kGroup - 1) / kGroup * kBandRows * 2);
constexpr unsigned kStageBytes = kScales + 1024;

struct Shape {
  unsigned rows, batch, tiles;
};

// An instruction names only the first TILE_BATCH / 2 of these, and the compiler drops the others.
using Sums = float[128];

// clang-format off
#define MEMWARP_SUMS_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define MEMWARP_SUMS_32 MEMWARP_SUMS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define MEMWARP_SUMS_48 MEMWARP_SUMS_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define MEMWARP_SUMS_64 MEMWARP_SUMS_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define MEMWARP_SUMS_80 MEMWARP_SUMS_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define MEMWARP_SUMS_96 MEMWARP_SUMS_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define MEMWARP_SUMS_112 MEMWARP_SUMS_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define MEMWARP_SUMS_128 MEMWARP_SUMS_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define MEMWARP_SUMS_144 MEMWARP_SUMS_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define MEMWARP_SUMS_160 MEMWARP_SUMS_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define MEMWARP_SUMS_176 MEMWARP_SUMS_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define MEMWARP_SUMS_192 MEMWARP_SUMS_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define MEMWARP_SUMS_208 MEMWARP_SUMS_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define MEMWARP_SUMS_224 MEMWARP_SUMS_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define MEMWARP_SUMS_240 MEMWARP_SUMS_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define MEMWARP_SUMS_256 MEMWARP_SUMS_240 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define MEMWARP_32(p) MEMWARP_EIGHT(p), MEMWARP_EIGHT(p + 8), MEMWARP_EIGHT(p + 16), MEMWARP_EIGHT(p + 24)
#define MEMWARP_ALL(p) MEMWARP_32(p), MEMWARP_32(p + 32), MEMWARP_32(p + 64), MEMWARP_32(p + 96)
#define MEMWARP_SPELL(n, type) "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." #type "." #type " {" MEMWARP_SUMS_##n "}, "
#define MEMWARP_WGMMA(n, type) MEMWARP_SPELL(n, type)
// clang-format on

__device__ inline void multiply_shared(Sums& sums, uint64 a, uint64 b) {
  asm volatile(MEMWARP_WGMMA(TILE_BATCH, INPUT_TYPE) "%128, %129, 1, 1, 1, 0, 0;"
               : MEMWARP_ALL(sums)
               : "l"(a), "l"(b));
}

__device__ inline void multiply_registers(Sums& sums, const unsigned* a, uint64 b) {
  asm volatile(MEMWARP_WGMMA(TILE_BATCH, INPUT_TYPE) "{%128, %129, %130, %131}, %132, 1, 1, 1, 0;"
               : MEMWARP_ALL(sums)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

__device__ inline void start_tile(Sums& sums, unsigned stage) {
  unsigned a[kTileCols / 16][4];
  const unsigned offset = stage - __cvta_generic_to_shared(stages);
#pragma unroll
  for (int slab = 0; kIsNarrow && slab < kTileCols / 16 / kSlabSteps; ++slab) {
    const auto words = load_shared<uint4>(offset + 16 * (slab * 32 * kMultiplyingWarps + threadIdx.x));
    dequantize_slab<ELEMENT, GROUP != 0>(a + slab * kSlabSteps, &words.x, [&](int chunk) {
      return load_shared<half2>(offset + kScales +
                                (2 * slab + chunk) * 8 * kSlabSteps / kGroup * kBandRows * 2 +
                                threadIdx.x / 4 * 4);
    });
  }
  begin_products();
#pragma unroll
  for (unsigned step = 0; step < kTileCols / 16; ++step) {
    const uint64 x = describe(stage + kX + 32 * step);
    if constexpr (kIsNarrow) {
      multiply_registers(sums, a[step], x);
    } else {
      multiply_shared(sums, describe(stage + threadIdx.x / 128 * kX / 2 + 32 * step), x);
    }
  }
}

extern "C" __global__ __launch_bounds__(32 * (kMultiplyingWarps + 1)) void wgmma(
    const __grid_constant__ TensorMap wide, const __grid_constant__ TensorMap x, const Byte* narrow,
    const Byte* scales, float* y, Shape shape) {
  const auto ring = TileRing<STAGES, kStageBytes, kFull>::start(stages, kMultiplyingWarps);
  if (threadIdx.x == 32 * kMultiplyingWarps) {
    for (unsigned tile = 0; tile < shape.tiles; ++tile) {
      const unsigned stage = ring.take_empty(tile);
      const uint64 own_tile = uint64{blockIdx.y} * shape.tiles + tile;
      if (kIsNarrow) copy_bytes(stage, narrow + own_tile * kX, kX, stage + kFull);
      if (!kIsNarrow) copy_tile(stage, wide, tile * kTileCols, blockIdx.y * kBandRows, stage + kFull);
      copy_tile(stage + kX, x, tile * kTileCols, blockIdx.x * TILE_BATCH, stage + kFull);
      if (GROUP != 0)
        copy_bytes(stage + kScales, scales + own_tile * kTileCols / kGroup * kBandRows * 2, kFull - kScales,
                   stage + kFull);
    }
  }
  if (threadIdx.x >= 32 * kMultiplyingWarps) return;

  // A tile's products run on while the next one's start, unless they read registers that it needs.
  constexpr int kLag = kIsNarrow || STAGES == 1 ? 0 : 1;
  Sums sums = {};
#pragma unroll 1
  for (unsigned tile = 0; tile < shape.tiles; ++tile) {
    start_tile(sums, ring.take_full(tile));
    finish_products<kLag>();
    if (tile + 1 > kLag) ring.release(tile - kLag);
  }
  finish_products();

  const unsigned first_row = blockIdx.y * kBandRows + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const unsigned first_vector = blockIdx.x * TILE_BATCH + threadIdx.x % 4 * 2;
#pragma unroll
  for (unsigned lower = 0; lower < 2; ++lower) {
    const unsigned row = first_row + 8 * lower;
    const float scale =
        kUnpackDivisor<ELEMENT> * load_scale<(GROUP == 0 && kIsNarrow ? kF32Scale : kNoScale)>(scales, row);
#pragma unroll
    for (unsigned i = 0; i < TILE_BATCH / 4; ++i) {
      const unsigned vector = first_vector + i / 2 * 8 + i % 2;
      const float sum = finished(sums[i / 2 * 4 + 2 * lower + i % 2]);
      if (row < shape.rows && vector < shape.batch) y[vector * shape.rows + row] = scale * sum;
    }
  }
}
