#include "kernels/user/npy.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

/// Kernels print what they were given.
class KernelArguments : public testing::Test {
 protected:
  /// What the kernel printed, or the error, after the exit status.
  std::string printed(const std::string& arguments, const std::string& file = "k.cu") const {
    return outcome_of("run " + file + " --grid 1 --block 1 " + arguments);
  }
  std::string from_yaml(const std::string& arguments, const std::string& more = "") const {
    sandbox.write("w.yaml",
                  "source: k.cu\nbuffers: {ones: 'f32[2]:1', twos: 'f32[2]:2', wide: 'f64[2]:1'}\n"
                  "launches: [{grid: 1, block: 1, arguments: " +
                      arguments + "}]\n" + more);
    return outcome_of("run w.yaml");
  }
  std::string outcome_of(const std::string& command) const {
    const Outcome outcome = sandbox.memwarp(command + " --threads 1");
    return std::to_string(outcome.status) + " " + outcome.err;
  }
  static testing::Matcher<std::string> shows(const std::string& text) {
    return testing::AllOf(testing::StartsWith("0 "), HasSubstr(text));
  }
  static testing::Matcher<std::string> refuses(const std::string& text) {
    return testing::AllOf(testing::StartsWith("2 "), HasSubstr(text));
  }

  Sandbox sandbox;
};

TEST_F(KernelArguments, WhatAKernelSaysIsHeardThoughNothingReadsItsResults) {
  sandbox.write("k.cu", R"(#include <cassert>
      __global__ void prints(float* x) { printf("<%d>", *x > 0); }
      __global__ void asserts(float* x) { assert(blockIdx.x == 1); }
      __global__ void shuffles(float* x) { if (threadIdx.x < 7) x[threadIdx.x] = __shfl_down_sync(~0u, x[99], 1);
                                           __syncthreads(); x[32 + threadIdx.x] = 0; }
      __global__ void multiplies(double* x) {
        if (threadIdx.x < 16)
          asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                       : "+d"(x[2 * threadIdx.x]), "+d"(x[2 * threadIdx.x + 1]) : "d"(x[99])); })");
  for (const std::string mode : {"", " --no-check"}) {
    const auto run = [&](const std::string& kernel, const std::string& type = "f32") {
      return outcome_of(fmt::format("run k.cu --grid 1 --block 32 --arg 'x={}[100]:random' --kernel {}{}",
                                    type, kernel, mode));
    };
    EXPECT_THAT(run("prints"), shows("<1>"));
    EXPECT_THAT(run("asserts"), HasSubstr("assertion failed: blockIdx.x == 1"));
    EXPECT_THAT(run("shuffles"), shows("mask do not execute it"));
    EXPECT_THAT(run("multiplies", "f64"), HasSubstr("needs all 32 lanes"));
  }
}

TEST_F(KernelArguments, AScalarIsConvertedOrRefused) {
  sandbox.write("k.cu", R"(typedef float real; enum Mode { kOff, kOn };
      extern "C" __global__ void k(real a, int n, unsigned u, bool on, Mode mode, double d) {
        printf("<%g %d %u %d %d %g>", a, n, u, on, mode, d); })");
  const auto with = [&](const std::string& a, const std::string& n, const std::string& u,
                        const std::string& on) {
    return printed("--arg a=" + a + " --arg n=" + n + " --arg u=" + u + " --arg on=" + on +
                   " --arg mode=u8:1 --arg d=i64:-3");
  };
  EXPECT_THAT(with("i32:2", "f32:100", "i64:4000000000", "i32:1"), shows("<2 100 4000000000 1 1 -3>"));
  EXPECT_THAT(with("f64:0.5", "i8:-1", "f16:8", "u8:0"), shows("<0.5 -1 8 0 1 -3>"));
  EXPECT_THAT(with("f64:1e300", "i32:1", "u32:1", "u8:1"),
              refuses("is 1e+300, but the parameter (float) cannot"));
  EXPECT_THAT(with("f64:1e-300", "i32:1", "u32:1", "u8:1"), refuses("('a')"));
  EXPECT_THAT(with("f32:1", "f32:2.5", "u32:1", "u8:1"), refuses("is 2.5, but the parameter (int) cannot"));
  EXPECT_THAT(with("f32:1", "f32:nan", "u32:1", "u8:1"), refuses("('n')"));
  EXPECT_THAT(with("f32:1", "u32:2147483648", "u32:1", "u8:1"), refuses("is 2147483648"));
  EXPECT_THAT(with("f32:1", "i32:1", "i32:-1", "u8:1"), refuses("is -1, but the parameter (unsigned int)"));
  EXPECT_THAT(with("f32:1", "i32:1", "u32:1", "u8:2"), refuses("(bool)"));
}

TEST_F(KernelArguments, SlowNamesAreTakenFromWhereverTheKernelIsDeclared) {
  sandbox.write("kernels.h", R"(#define DECLARE(name) __global__ void name(const float* in, float* out, int n)
      #define SHOW { printf("<%g %g %d>", *in, *out, n); }
      namespace outer { DECLARE(by_macro) SHOW }
      namespace { DECLARE(hidden) SHOW }
      extern "C" DECLARE(plain) SHOW
      template <class T> __global__ void generic(const T* __restrict__ in, T* out, int n) SHOW
      __device__ void* keep = (void*)hidden;)");
  sandbox.write("k.cu", "#include \"kernels.h\"");
  const std::string in = " --arg 'in=f32[1]:1'";
  const std::string out = " --arg 'out=f32[1]:2'";
  for (const std::string kernel : {"by_macro", "hidden", "plain", "'generic<float>'"})
    EXPECT_THAT(printed(fmt::format("--kernel {} --arg n=i32:3{}{}", kernel, out, in)), shows("<1 2 3>"))
        << kernel;
  EXPECT_THAT(printed("--kernel plain" + out + " --arg 'x=f32[1]:1' --arg count=i32:3"), shows("<1 2 3>"));
  EXPECT_THAT(printed("--kernel plain --arg N=i32:3 --arg 'OUT=f32[1]:2'" + in), shows("<1 2 3>"));
  EXPECT_THAT(printed("--kernel plain --arg 'b=f32[1]:2' --arg 'a=f32[1]:1' --arg c=i32:3"),
              shows("<2 1 3>"));
  EXPECT_EQ(printed("--kernel plain --arg n=i32:3 --arg 'out=f32[1]:random' --arg 'in=f32[1]:random'"),
            printed("--kernel plain --arg 'in=f32[1]:random' --arg 'out=f32[1]:random' --arg n=i32:3"));
}

TEST_F(KernelArguments, RenamingAParameterInAHeaderIsNoticed) {
  sandbox.write("k.cu",
                "#include \"names.h\"\n__global__ void k(int FIRST, int LAST) { printf(\"<%d>\", FIRST); }");
  sandbox.write("names.h", "#define FIRST a\n#define LAST b\n");
  EXPECT_THAT(printed("--arg a=i32:1 --arg b=i32:2"), shows("<1>"));
  sandbox.write("names.h", "#define FIRST b\n#define LAST a\n");
  EXPECT_THAT(printed("--arg a=i32:1 --arg b=i32:2"), shows("<2>"));
}

TEST_F(KernelArguments, SlowAFileWithHostCodeHasNamesToo) {
  sandbox.write("k.cu", R"(#include <vector>
      extern "C" __global__ void k(float a, int n) { printf("<%g %d>", a, n); }
      int main() { k<<<1, 1>>>(1, std::vector<int>(2).size()); })");
  EXPECT_THAT(printed("--arg n=i32:7 --arg a=i32:2"), shows("<2 7>"));
}

TEST_F(KernelArguments, OnlyABufferThatWouldBeMisreadIsRefused) {
  sandbox.write("k.cu", R"(struct Pair { float a; int b; }; using Row = float[4];
      extern "C" __global__ void k(float* f, const int* i, unsigned* u, float4* v, Pair* s, void* any, char* c,
                                   Row* rows, bool* flags) {})");
  const auto with = [&](const std::string& name, const std::string& spec) {
    std::string flags;
    for (const std::string one : {"f", "i", "u", "v", "s", "any", "c", "rows", "flags"})
      flags += " --arg '" + one + "=" + (one == name ? spec : "null") + "'";
    return printed(flags);
  };
  using Cases = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [name, spec] : Cases{{"f", "f64[4]"},
                                        {"f", "u8[4]:1"},
                                        {"f", "u32[4]:random"},
                                        {"i", "u32[4]:1"},
                                        {"u", "f16[4]:1"},
                                        {"u", "i32[4]:1"},
                                        {"v", "f64[4]:1"},
                                        {"s", "f32[4]:1"},
                                        {"any", "f64[4]:1"},
                                        {"c", "f32[4]:1"}})
    EXPECT_THAT(with(name, spec), shows("")) << name << "=" << spec;
  for (const auto& [name, spec] : Cases{{"f", "f64[4]:1"},
                                        {"f", "i32[4]:iota"},
                                        {"f", "f16[4]:random"},
                                        {"i", "i64[4]:1"},
                                        {"i", "f32[4]:1"},
                                        {"u", "i64[4]:1"},
                                        {"rows", "f64[4]:1"},
                                        {"flags", "i32[4]:1"}})
    EXPECT_THAT(with(name, spec), refuses("('" + name + "') of kernel 'k' is a buffer of")) << spec;

  std::array<double, 2> values{};
  const auto with_file = [&] {
    write_npy(sandbox.path("x.npy"), {find_element_type("f64"), {2}},
              std::as_bytes(std::span(values)).data());
    return with("f", "@x.npy");
  };
  EXPECT_THAT(with_file(), shows(""));
  values[1] = 1;
  EXPECT_THAT(with_file(), refuses("is a buffer of f64, but the parameter (float*) points to f32"));
}

TEST_F(KernelArguments, ZerosOfAnotherTypeAreNotDumpedOnceWritten) {
  sandbox.write("k.cu", "__global__ void k(float* out) { *out = 1; }");
  EXPECT_THAT(printed("--arg 'out=f64[1]'"), shows(""));
  EXPECT_THAT(printed("--arg 'out=u32[1]' --dump out=bits.npy"), shows(""));
  EXPECT_THAT(printed("--arg 'out=f64[1]' --dump out=out.npy"), refuses("would be misread"));
  EXPECT_FALSE(fs::exists(sandbox.path("out.npy")));
}

TEST_F(KernelArguments, SlowSmallFloatsAreToldApart) {
  sandbox.write("k.cu", R"(#include <cuda_bf16.h>
      #include <cuda_fp16.h>
      __global__ void k(half h, __nv_bfloat16 b, half2 two, half* p) {
        printf("<%g %g %g>", float(h), float(b), float(two.y)); })");
  const std::string scalars = "--arg h=f32:1.5 --arg b=f16:3 ";
  EXPECT_THAT(printed(scalars + "--arg two=u32:0x40003c00 --arg 'p=f16[2]:1'"), shows("<1.5 3 2>"));
  EXPECT_THAT(printed(scalars + "--arg two=f32:2 --arg p=null"), refuses("('two')"));
  EXPECT_THAT(printed(scalars + "--arg two=u32:0 --arg 'p=bf16[2]:1'"), refuses("points to f16"));
}

TEST_F(KernelArguments, InYamlAMappingGoesByNameAndAListByPosition) {
  sandbox.write("k.cu",
                R"(__global__ void k(float* ones, float* twos) { printf("<%g %g>", *ones, *twos); })");
  EXPECT_THAT(from_yaml("{twos: twos, ones: ones}"), shows("<1 2>"));
  EXPECT_THAT(from_yaml("[twos, ones]"), shows("<2 1>"));
  EXPECT_THAT(from_yaml("[ones, wide]"),
              refuses("w.yaml:3: argument 2 ('twos') of kernel 'k' is a buffer of f64"));
  EXPECT_THAT(from_yaml("[ones, 'f32[2]']"), refuses("under 'buffers'"));
}

TEST_F(KernelArguments, FieldsAreMatchedAndConverted) {
  sandbox.write("k.cu", R"(struct Base { char tag; };
      struct alignas(64) Job : Base { float scale; const float* data; short pair[2]; float2 point; };
      __global__ void k(Job j) { printf("<%d %g %g %d %g>", j.tag, j.scale, *j.data, j.pair[1], j.point.y); })");
  const auto job = [&](const std::string& data, const std::string& pair) {
    return from_yaml("[{point: {y: i32:9, x: f32:8}, data: " + data + ", pair: " + pair +
                     ", scale: i32:3, tag: i32:7}]");
  };
  EXPECT_THAT(job("twos", "[i32:4, i32:5]"), shows("<7 3 2 5 9>"));
  EXPECT_THAT(job("twos", "'i16[2]:6'"), shows("<7 3 2 6 9>"));
  EXPECT_THAT(job("wide", "[i32:4, i32:5]"), refuses("but 'data' (float*) points to f32"));
  EXPECT_THAT(job("twos", "[i32:4, i32:70000]"), refuses("holds 70000, but 'pair[1]' (short) cannot"));
  EXPECT_THAT(job("twos", "'f16[2]:6'"), refuses("'pair'"));
}

TEST_F(KernelArguments, AStructureInAnotherShapeIsCheckedByteByByte) {
  sandbox.write("k.cu", R"(struct Point { float x, y; }; struct Shape { Point at; int sides; };
      __global__ void k(Shape s) { printf("<%g %g %d>", s.at.x, s.at.y, s.sides); })");
  EXPECT_THAT(from_yaml("[[f32:1, i32:2, i32:3]]"), shows("<1 2 3>"));
  EXPECT_THAT(from_yaml("[['f32[2]:4', i32:3]]"), shows("<4 4 3>"));
  EXPECT_THAT(from_yaml("['f32[3]:4']"), refuses("f32 at byte 8, but the parameter (Shape) has int there"));
  EXPECT_THAT(from_yaml("[{sides: i32:3, x: f32:1, y: f32:2}]"), refuses("'sides' at byte 0"));
  EXPECT_THAT(from_yaml("[[f32:1, f32:2, f32:3, f32:4]]"), refuses("is 16 bytes"));
}

TEST_F(KernelArguments, ConstantsAreConvertedOrRefused) {
  sandbox.write("k.cu", R"(namespace n { __constant__ float taps[3] = {7, 8, 9}; } __constant__ double gain;
      __global__ void k() { printf("<%g %g %g>", n::taps[1], n::taps[2], gain); })");
  EXPECT_THAT(from_yaml("[]", "constants: {'n::taps': [i32:1, f64:2], gain: i32:5}"), shows("<2 9 5>"));
  EXPECT_THAT(from_yaml("[]", "constants: {'n::taps': 'f32[3]:iota'}"), shows("<1 2 0>"));
  EXPECT_THAT(from_yaml("[]", "constants: {'n::taps': 'i32[3]:iota'}"),
              refuses("w.yaml:4: the constant 'n::taps'"));
  EXPECT_THAT(from_yaml("[]", "constants: {gain: ones}"), refuses("is a buffer"));
}

TEST_F(KernelArguments, PtxIsCheckedAsFarAsItSays) {
  sandbox.write("k.ptx", R"(.version 8.0
      .target sm_80
      .address_size 64
      .visible .entry k(.param .u64 .ptr .global .align 1 k_param_0, .param .b32 gain, .param .u32 count) {
        .reg .b32 %r<3>; .reg .b64 %a<2>;
        ld.param.b64 %a0, [k_param_0]; ld.param.b32 %r0, [gain]; ld.param.b32 %r1, [count];
        cvt.rn.f32.s32 %r1, %r1; mul.f32 %r2, %r0, %r1; add.s64 %a1, %a0, 0; st.global.b32 [%a1], %r2; ret; })");
  const float product = -6;
  write_npy(sandbox.path("want.npy"), {find_element_type("f32"), {1}},
            std::as_bytes(std::span(&product, 1)).data());
  const std::string out = "--arg 'out=f32[1]' --expect out=want.npy ";
  EXPECT_THAT(printed(out + "--arg count=f32:-3 --arg gain=i32:2", "k.ptx"), shows(""));
  EXPECT_THAT(printed(out + "--arg gain=f32:2 --arg count=f32:0.5", "k.ptx"), refuses("(.u32) cannot hold"));
  EXPECT_THAT(printed("--arg out=i32:4 --arg gain=f32:2 --arg count=i32:1", "k.ptx"),
              refuses("is a pointer"));
}

}  // namespace
}  // namespace memwarp::test
