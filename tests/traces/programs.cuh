// Functions that are compiled both for the GPU and for the host, so that the two can be compared.
#ifndef __CUDACC__
#define SHARED_CODE inline
#define NOT_INLINED inline
#else
#define SHARED_CODE __device__
#define NOT_INLINED __device__ __noinline__
#endif

namespace programs {

using Word = unsigned long long;

SHARED_CODE Word collatz(unsigned seed) {
  Word steps = 0;
  for (Word n = seed + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

SHARED_CODE Word nested_loops(unsigned seed) {
  Word sum = 0;
  for (unsigned i = 0; i < seed % 11; ++i) {
    if ((seed >> i) % 3 == 0) continue;
    for (unsigned j = i; j < 9; ++j) {
      if (i * j == seed % 23) return sum + 1000;
      if (j * 7 % 5 == seed % 4) break;
      sum = sum * 31 + j;
    }
  }
  return sum;
}

SHARED_CODE Word sort_local_array(unsigned seed) {
  short values[13];
  for (short& value : values) value = static_cast<short>((seed = seed * 1664525 + 1013904223) >> 16);
  for (int i = 1; i < 13; ++i) {
    for (int j = i; j > 0 && values[j] < values[j - 1]; --j) {
      const short lower = values[j];
      values[j] = values[j - 1];
      values[j - 1] = lower;
    }
  }
  return values[seed % 13] + 100000LL * values[0];
}

struct Pair {
  Word count;
  unsigned char tags[5];
};

NOT_INLINED Pair count_leaves(unsigned depth, Pair pair) {
  pair.tags[depth % 5] += 1;
  if (depth < 2) return pair;
  Pair left = count_leaves(depth - 1, pair);
  const Pair right = count_leaves(depth - 2, left);
  left.count += right.count + right.tags[depth % 3] + depth;
  return left;
}

SHARED_CODE Word recursion(unsigned seed) { return count_leaves(seed % 8, {seed, {}}).count; }

NOT_INLINED Word twice(Word x) { return 2 * x; }
NOT_INLINED Word square(Word x) { return x * x + twice(x); }

SHARED_CODE Word function_pointers(unsigned seed) {
  Word (*const volatile table[])(Word) = {twice, square};
  return table[seed % 2](table[seed / 2 % 2](seed));
}

SHARED_CODE Word big_switch(unsigned seed) {
  Word x = seed;
  for (int round = 0; round < 4; ++round) {
    switch ((x >> 1) % 9) {
      case 0:
        x += 11;
        break;
      case 1:
        x = x * 5 + 1;
        [[fallthrough]];
      case 2:
        x ^= 0x55;
        break;
      case 3:
        x = x / 3 + (x << 33);
        break;
      case 5:
        return ~x;
      case 6:
        x = static_cast<Word>(static_cast<long long>(-x) / 7);
        break;
      default:
        x -= static_cast<signed char>(x);
    }
  }
  return x;
}

SHARED_CODE Word irreducible_loop(unsigned seed) {
  Word x = seed;
  if (seed % 2 != 0) goto second;
first:
  x = x * 3 + 1;
second:
  x += x % 7 + 1;
  if (x < 5000) goto first;
  return x;
}

SHARED_CODE Word floats(unsigned seed) {
  const float quotient = static_cast<float>(seed) / 7.0F;
  const double ratio = static_cast<double>(quotient) / (seed % 5 + 0.5);
  return static_cast<Word>(ratio * 4096) ^ static_cast<Word>(static_cast<int>(-quotient));
}

constexpr int kCount = 8;

SHARED_CODE Word run(int program, unsigned seed) {
  switch (program) {
    case 0:
      return collatz(seed);
    case 1:
      return nested_loops(seed);
    case 2:
      return sort_local_array(seed);
    case 3:
      return recursion(seed);
    case 4:
      return function_pointers(seed);
    case 5:
      return big_switch(seed);
    case 6:
      return irreducible_loop(seed);
    default:
      return floats(seed);
  }
}

}  // namespace programs
