#include <fmt/format.h>

#include "common/error.hpp"
#include "common/small_float.hpp"
#include "tests/support/kernel_runner.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/execute/dispatch.hpp"

namespace memwarp::test {
namespace {

using ptx::Argument;
using testing::HasSubstr;

/// The coordinates of element i of a lane's fragment, written out for each shape as the PTX ISA gives them.
struct MmaCase {
  std::string opcode;
  int m, k, bits;
  const FloatFormat* format;  ///< Null for integers.
  int (*a_row)(int i);        ///< Added to the lane's group.
  int (*a_col)(int i, int t);
  int (*b_row)(int i, int t);
};

const std::vector<MmaCase>& mma_cases() {
  const auto row16 = [](int i) { return i % 4 >= 2 ? 8 : 0; };
  const auto col16 = [](int i, int t) { return t * 2 + (i & 1) + (i >= 4 ? 8 : 0); };
  const auto b16 = [](int i, int t) { return t * 2 + (i & 1) + (i >= 2 ? 8 : 0); };
  const auto row8 = [](int i) { return i % 8 >= 4 ? 8 : 0; };
  const auto col8 = [](int i, int t) { return t * 4 + (i & 3) + (i >= 8 ? 16 : 0); };
  const auto b8 = [](int i, int t) { return t * 4 + (i & 3) + (i >= 4 ? 16 : 0); };
  static const std::vector<MmaCase> cases{
      {"m16n8k16.row.col.f32.f16.f16.f32", 16, 16, 16, &kF16, row16, col16, b16},
      {"m16n8k16.row.col.f32.bf16.bf16.f32", 16, 16, 16, &kBf16, row16, col16, b16},
      {"m16n8k16.row.col.f16.f16.f16.f16", 16, 16, 16, &kF16, row16, col16, b16},
      {"m16n8k8.row.col.f32.bf16.bf16.f32", 16, 8, 16, &kBf16, row16, col16, b16},
      {"m16n8k8.row.col.f32.tf32.tf32.f32", 16, 8, 32, &kF32, [](int i) { return i % 2 * 8; },
       [](int i, int t) { return t + (i >= 2 ? 4 : 0); }, [](int i, int t) { return t + 4 * i; }},
      {"m16n8k32.row.col.f32.e4m3.e4m3.f32", 16, 32, 8, &kE4m3, row8, col8, b8},
      {"m16n8k32.row.col.f32.e5m2.e5m2.f32", 16, 32, 8, &kE5m2, row8, col8, b8},
      {"m16n8k32.row.col.s32.s8.s8.s32", 16, 32, 8, nullptr, row8, col8, b8},
      {"m8n8k16.row.col.s32.s8.s8.s32", 8, 16, 8, nullptr, row8, col8, b8},
      {"m16n8k64.row.col.s32.s4.s4.s32", 16, 64, 4, nullptr, [](int i) { return i % 16 >= 8 ? 8 : 0; },
       [](int i, int t) { return t * 8 + (i & 7) + (i >= 16 ? 32 : 0); },
       [](int i, int t) { return t * 8 + (i & 7) + (i >= 8 ? 32 : 0); }},
  };
  return cases;
}

/// Each lane has 16 words: A from 0, B from 4, the sums from 8 and the metadata at 12.
std::vector<uint32_t> run_mma(const std::string& opcode, std::array<int, 3> registers,
                              const std::vector<uint32_t>& words, const std::string& last = "") {
  const auto list = [&](int operand) {
    std::vector<std::string> names(registers[operand]);
    for (int index = 0; index < registers[operand]; ++index)
      names[index] = fmt::format("%r{}", 4 * operand + index);
    return fmt::format("{{{}}}", fmt::join(names, ","));
  };
  const std::string text = fmt::format(R"(.entry k(.param .u64 words) {{ .reg .b32 %r<17>; .reg .b64 %p;
      ld.param.u64 %p, [words]; mov.u32 %r16, %tid.x; mad.wide.u32 %p, %r16, 64, %p;
      ld.global.v4.b32 {{%r0,%r1,%r2,%r3}}, [%p]; ld.global.v4.b32 {{%r4,%r5,%r6,%r7}}, [%p+16];
      ld.global.v4.b32 {{%r8,%r9,%r10,%r11}}, [%p+32]; ld.global.b32 %r12, [%p+48];
      {0} {1}, {2}, {3}, {1}{4};
      st.global.v4.b32 [%p+32], {{%r8,%r9,%r10,%r11}}; }})",
                                       opcode, list(2), list(0), list(1), last);
  KernelRunner runner;
  const Buffer& buffer = runner.buffer("words", words);
  runner.run(parse_kernel(".version 8.5\n.target sm_89\n.address_size 64\n" + text),
             {{1}, {32}, {Argument::pointer(buffer)}});
  return contents<uint32_t>(buffer);
}

int small(int seed, int row, int col) { return static_cast<int>(random_bits(seed, row * 64 + col) % 9) - 4; }

void put(std::vector<uint32_t>& words, int first, int i, int bits, const FloatFormat* format, int value) {
  words[first + i * bits / 32] |= (format != nullptr ? format->encode(value) : value & low_bits(bits))
                                  << (i * bits % 32);
}

void expect_sums_with_each_vector_set(const std::string& opcode, std::array<int, 3> registers,
                                      const std::vector<uint32_t>& words, const std::vector<uint32_t>& sums) {
  for (const ptx::VectorIsa isa :
       {ptx::VectorIsa::kBaseline, ptx::VectorIsa::kAvx2, ptx::VectorIsa::kAvx512}) {
    ptx::limit_vector_isa(isa);
    std::vector<uint32_t> results = run_mma(opcode, registers, words);
    for (size_t index = 0; index < results.size(); ++index)
      results[index] = index % 16 >= 8 ? results[index] : 0;
    EXPECT_EQ(results, sums) << opcode << " with set " << static_cast<int>(isa);
  }
}

TEST(Mma, MultipliesFragmentsInEveryShape) {
  for (const MmaCase& one : mma_cases()) {
    const FloatFormat* sum_format =
        one.opcode.ends_with("f16") ? &kF16 : (one.format != nullptr ? &kF32 : nullptr);
    const int sum_bits = sum_format == &kF16 ? 16 : 32;
    std::vector<uint32_t> words(size_t{32} * 16);
    std::vector<uint32_t> sums(words.size());
    for (int lane = 0; lane < 32; ++lane) {
      const int g = lane / 4;
      const int t = lane % 4;
      for (int i = 0; i < one.m * one.k / 32; ++i)
        put(words, 16 * lane, i, one.bits, one.format, small(1, g + one.a_row(i), one.a_col(i, t)));
      for (int i = 0; i < one.k / 4; ++i)
        put(words, 16 * lane + 4, i, one.bits, one.format, small(2, one.b_row(i, t), g));
      for (int i = 0; i < one.m / 4; ++i) {
        int sum = lane + i;
        put(words, 16 * lane + 8, i, sum_bits, sum_format, sum);
        for (int k = 0; k < one.k; ++k) sum += small(1, g + i / 2 * 8, k) * small(2, k, t * 2 + i % 2);
        put(sums, 16 * lane + 8, i, sum_bits, sum_format, sum);
      }
    }
    expect_sums_with_each_vector_set(
        "mma.sync.aligned." + one.opcode,
        {one.m * one.k * one.bits / 1024, one.k * one.bits / 128, one.m * sum_bits / 128}, words, sums);
  }
}

TEST(Mma, SparseMetadataPlacesEachElement) {
  // Row 9 has one element that is not zero, the second of the last four columns, and B holds its row's
  // number.
  for (const int bits : {16, 8}) {
    const int k = 512 / bits;
    const int per_word = 32 / bits;
    const FloatFormat* format = bits == 16 ? &kF16 : nullptr;
    std::vector<uint32_t> words(size_t{32} * 16);
    put(words, 16 * 7, 4 * per_word - 1, bits, format, 1);
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < 4 * per_word; ++i)
        put(words, 16 * lane + 4, i, bits, format, (i / per_word * 4 + lane % 4) * per_word + i % per_word);
      words[16 * lane + 12] = lane == 7 ? 0x94444444 : 0x44444444;
    }
    const std::vector<uint32_t> results =
        run_mma(bits == 16 ? "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32"
                           : "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s8.s8.s32",
                {4, 4, 4}, words, bits == 16 ? ", %r12, 1" : ", %r12, 0");
    EXPECT_EQ(results[16 * 4 + 10], bits == 16 ? kF32.encode(k - 2) : k - 2);
    EXPECT_EQ(results[16 * 4 + 8], 0);
  }
}

TEST(Ldmatrix, TransposesAndNeedsTheWholeWarp) {
  const std::string source = R"(__global__ void k(unsigned* out) {
      __shared__ alignas(16) unsigned short tile[16][8];
      for (int i = threadIdx.x; i < 128; i += blockDim.x) tile[i / 8][i % 8] = i;
      __syncthreads();
      unsigned a, b;
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(tile[threadIdx.x]));
      out[threadIdx.x] = b; })";
  KernelRunner runner;
  const Buffer& out = runner.buffer("out", std::vector<uint32_t>(32));
  runner.run(source, {{1}, {32}, {Argument::pointer(out)}});
  EXPECT_EQ(contents<uint32_t>(out)[4 * 5 + 1], (64 + 2 * 8 + 5) | (64 + 3 * 8 + 5) << 16);
  EXPECT_THAT(error_of<KernelFault>([&] { runner.run(source, {{1}, {16}, {Argument::pointer(out)}}); }),
              HasSubstr("needs all 32 lanes"));
}

TEST(AsyncCopy, FillsWithZerosAndChecksOnlyWhatItReads) {
  const std::string source = R"(__global__ void k(int* data, int bytes) {
      __shared__ int4 tile;
      tile = {9, 9, 9, 9};
      asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"((unsigned)__cvta_generic_to_shared(&tile)), "l"(data), "r"(bytes) : "memory");
      data[0] = tile.x + 10 * tile.y + 100 * tile.z; })";
  KernelRunner runner;
  const Buffer& data = runner.buffer("data", std::vector<int>{1, 2});
  const auto run = [&](int bytes) {
    runner.run(source, {{1}, {1}, {Argument::pointer(data), Argument::value("bytes", bytes)}});
    return contents<int>(data)[0];
  };
  EXPECT_EQ(run(8), 21);
  EXPECT_EQ(run(0), 0);
  EXPECT_THAT(error_of<KernelFault>([&] { run(12); }), HasSubstr("data"));
}

TEST(AsyncCopy, AWaitLetsItsLatestGroupsStayInFlight) {
  const auto cycles = [](int pending) {
    const std::string source = fmt::format(R"(__global__ void k(int4* data) {{
        __shared__ int4 tile[32];
        for (int i = 0; i < 256; ++i) {{
          asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.commit_group; cp.async.wait_group {};"
                       ::"r"((unsigned)__cvta_generic_to_shared(tile + threadIdx.x)), "l"(data + 32 * i + threadIdx.x)); }} }})",
                                           pending);
    return run_cuda(source, {.grid = "1", .block = "32", .arguments = {"data=i32[32768]"}}, "a40",
                    "gpu.launch.overhead_ns=0")
        .launches[0]
        .metric("sm__cycles_elapsed.max");
  };
  EXPECT_NEAR(cycles(0) / cycles(1), 2, 0.2);
  EXPECT_NEAR(cycles(0) / cycles(3), 4, 0.5);
}

TEST(Mma, RunsAtTheTensorCoresRate) {
  const auto macs_per_cycle = [](const std::string& types, int k, const std::string& gpu) {
    const std::string source = fmt::format(R"(__global__ void k(int* out) {{
        int s[4] = {{}}, a = *out;
        for (int i = 0; i < 256; ++i)
          asm volatile("mma.sync.aligned.m16n8k{}.row.col.{} {{%0,%1,%2,%3}}, {{%4,%4,%4,%4}}, {{%4,%4}}, {{%0,%1,%2,%3}};"
                       : "+r"(s[0]), "+r"(s[1]), "+r"(s[2]), "+r"(s[3]) : "r"(a));
        *out = s[0]; }})",
                                           k, types);
    return 32.0 * 256 * 16 * 8 * k /
           run_cuda(source, {.grid = "1", .block = "1024", .arguments = {"out=i32[1]"}}, gpu,
                    "gpu.launch.overhead_ns=0")
               .launches[0]
               .metric("sm__cycles_elapsed.max");
  };
  EXPECT_NEAR(macs_per_cycle("f32.f16.f16.f32", 16, "a100") / 1024, 1, 0.1);
  EXPECT_NEAR(macs_per_cycle("f32.f16.f16.f32", 16, "rtx4090") / 256, 1, 0.1);
  EXPECT_NEAR(macs_per_cycle("s32.s8.s8.s32", 32, "rtx4090") / 1024, 1, 0.1);
}

}  // namespace
}  // namespace memwarp::test
