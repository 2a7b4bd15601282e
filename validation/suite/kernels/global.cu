// One mechanism of global memory to a kernel. BYTES is the width of an access, and DEPTH how many a thread
// has in flight.
#include "mix.cuh"

#ifndef BYTES
#define BYTES 4
#endif
#ifndef DEPTH
#define DEPTH 1
#endif

#if BYTES == 1
using Word = unsigned char;
#elif BYTES == 2
using Word = unsigned short;
#elif BYTES == 4
using Word = unsigned;
#elif BYTES == 8
using Word = uint2;
#else
using Word = uint4;
#endif

__device__ inline unsigned fold(unsigned w) { return w; }
__device__ inline unsigned fold(uint2 w) { return w.x ^ w.y; }
__device__ inline unsigned fold(uint4 w) { return w.x ^ w.y ^ w.z ^ w.w; }

__device__ inline Word word_of(unsigned v) {
#if BYTES == 16
  return make_uint4(v, v + 1, v + 2, v + 3);
#elif BYTES == 8
  return make_uint2(v, v + 1);
#else
  return static_cast<Word>(v);
#endif
}

extern "C" __global__ void empty(unsigned* sink) {}

extern "C" __global__ void copy(Word* __restrict__ out, const Word* __restrict__ in) {
  const unsigned first = blockIdx.x * blockDim.x * DEPTH + threadIdx.x;
  Word words[DEPTH];
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) words[i] = in[first + i * blockDim.x];
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) out[first + i * blockDim.x] = words[i];
}

extern "C" __global__ void strided_read(unsigned* sink, const Word* in, unsigned stride) {
  keep(sink, fold(in[size_t(global_thread()) * stride]));
}

extern "C" __global__ void strided_write(Word* out, unsigned stride) {
  out[size_t(global_thread()) * stride] = word_of(global_thread());
}

extern "C" __global__ void strided_update(Word* data, unsigned stride) {
  Word& word = data[size_t(global_thread()) * stride];
  word = word_of(fold(word) + 1);
}

// `run` neighbouring threads touch neighbouring words, in one of `runs` places (a power of two).
__device__ inline size_t random_place(unsigned run, unsigned runs, unsigned turn) {
  return size_t(mix(global_thread() / run * DEPTH + turn) & (runs - 1)) * run + global_thread() % run;
}

extern "C" __global__ void random_read(unsigned* sink, const Word* table, unsigned run, unsigned runs) {
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) sum += fold(table[random_place(run, runs, i)]);
  keep(sink, sum);
}

extern "C" __global__ void random_write(Word* table, unsigned run, unsigned runs) {
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) table[random_place(run, runs, i)] = word_of(7);
}

// Each thread has a structure of DEPTH words, and touches it field by field.
extern "C" __global__ void structure_read(unsigned* sink, const Word* in) {
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) sum += fold(in[global_thread() * DEPTH + i]);
  keep(sink, sum);
}

extern "C" __global__ void structure_write(Word* out, unsigned seed) {
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) out[global_thread() * DEPTH + i] = word_of(seed + i);
}

// A grid that stays resident. Its size, BYTES and DEPTH set the bytes in flight.
extern "C" __global__ void stream_read(unsigned* sink, const Word* __restrict__ in, unsigned steps) {
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) sum += fold(in[(step * DEPTH + i) * grid_threads() + global_thread()]);
  }
  keep(sink, sum);
}

// A warp to a row, as in a GEMV.
extern "C" __global__ void row_read(unsigned* sink, const Word* __restrict__ in, unsigned length,
                                    unsigned pitch) {
  const Word* row = in + size_t(global_thread() / 32) * pitch;
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned at = threadIdx.x % 32; at < length; at += 32 * DEPTH) {
#pragma unroll
    for (int i = 0; i < DEPTH; ++i) sum += fold(row[at + 32 * i]);
  }
  keep(sink, sum);
}

// A thread to a row, which lives on L1 keeping each sector until it is used up.
extern "C" __global__ void thread_row_read(unsigned* sink, const Word* in, unsigned length, unsigned pitch) {
  const Word* row = in + size_t(global_thread()) * pitch;
  unsigned sum = 0;
#pragma unroll 4
  for (unsigned at = 0; at < length; ++at) sum += fold(row[at]);
  keep(sink, sum);
}

// The grid goes round and round `chunks` chunks of a block's size, past L1. A chunk comes to another SM each
// time.
extern "C" __global__ void l2_read(unsigned* sink, const Word* in, unsigned chunks) {
  const Word* chunk = in + (blockIdx.x % chunks) * blockDim.x * DEPTH + threadIdx.x;
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) sum += fold(__ldcg(chunk + i * blockDim.x));
  keep(sink, sum);
}

extern "C" __global__ void l2_write(Word* out, unsigned chunks) {
  Word* chunk = out + (blockIdx.x % chunks) * blockDim.x * DEPTH + threadIdx.x;
#pragma unroll
  for (int i = 0; i < DEPTH; ++i) chunk[i * blockDim.x] = word_of(blockIdx.x);
}

// Every block reads the same words, past L1. With a skew they do so at different times.
extern "C" __global__ void broadcast_read(unsigned* sink, const Word* in, unsigned steps, unsigned skew) {
  unsigned sum = 0;
#pragma unroll 4
  for (unsigned step = 0; step < steps; ++step)
    sum += fold(__ldcg(in + ((step + blockIdx.x * skew) & (steps - 1)) * blockDim.x + threadIdx.x));
  keep(sink, sum);
}

// Each block goes over `rows` rows of its own again and again, in order or at random.
extern "C" __global__ void l1_reuse(unsigned* sink, const Word* in, unsigned rows, unsigned steps,
                                    int at_random) {
  const Word* own = in + blockIdx.x * rows * blockDim.x + threadIdx.x;
  unsigned sum = 0, next = 0;
#pragma unroll 4
  for (unsigned step = 0; step < steps; ++step) {
    next = next + 1 == rows ? 0 : next + 1;
    sum += fold(own[(at_random ? __umulhi(mix(step * 32 + threadIdx.x / 32), rows) : next) * blockDim.x]);
  }
  keep(sink, sum);
}

// Each warp loads one random line at a time, and waits for it: latency under load. The table holds zeros.
extern "C" __global__ void dependent_read(unsigned* sink, const unsigned* table, unsigned lines,
                                          unsigned steps) {
  unsigned value = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps; ++step)
    value =
        table[size_t(mix(global_thread() / 32 * steps + step + value) & (lines - 1)) * 32 + threadIdx.x % 32];
  keep(sink, value);
}

// cp.async with DEPTH stages, in blocks of 256.
extern "C" __global__ void async_stream(unsigned* sink, const uint4* in, unsigned steps) {
  __shared__ uint4 stages[DEPTH][256];
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned step = 0; step < steps + DEPTH - 1; ++step) {
    if (step < steps) {
      const unsigned to = __cvta_generic_to_shared(&stages[step % DEPTH][threadIdx.x]);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to),
                   "l"(in + step * grid_threads() + global_thread()));
    }
    asm volatile("cp.async.commit_group;");
    asm volatile("cp.async.wait_group %0;" ::"n"(DEPTH - 1) : "memory");
    if (step >= DEPTH - 1) sum += fold(stages[(step + 1) % DEPTH][threadIdx.x]);
  }
  keep(sink, sum);
}

// Adds to one of `slots` (a power of two) values that lie `spacing` apart, in order or at random.
template <class Value, bool kReturns>
__global__ void atomic_add(Value* out, unsigned* sink, unsigned slots, unsigned spacing, int at_random) {
  const unsigned slot = (at_random ? mix(global_thread()) : global_thread()) & (slots - 1);
  const Value old = atomicAdd(out + size_t(slot) * spacing, Value(1 + threadIdx.x % 2));
  if (kReturns) keep(sink, static_cast<unsigned>(old));
}

// An array of 16 * DEPTH words in local memory. `lane_mask` says how far the lanes' indices differ.
extern "C" __global__ void local_array(unsigned* sink, unsigned lane_mask, unsigned steps) {
  constexpr unsigned kWords = 16 * DEPTH;
  unsigned words[kWords];
#pragma unroll
  for (unsigned i = 0; i < kWords; ++i) words[i] = i + steps;
  unsigned sum = 0;
#pragma unroll 4
  for (unsigned step = 0; step < steps; ++step)
    sum += words[(step * 5 + (threadIdx.x & lane_mask)) % kWords]++;
  keep(sink, sum);
}
