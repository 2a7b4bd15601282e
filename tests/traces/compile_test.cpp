#include "common/error.hpp"
#include "tests/support/kernel_runner.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

int run_once(const ptx::KernelSource& source, const std::string& kernel = "") {
  KernelRunner runner;
  const Buffer& out = runner.buffer<int>("out", {0});
  runner.run(ptx::compile_kernel(source, kernel, 86), {{1}, {1}, {ptx::Argument::pointer(out)}});
  return out.as<int>()[0];
}

/// The width in bytes of each access of one kind, in the order in which the lowered kernel makes them.
std::vector<int> accesses(const std::string& body, OpClass op, Space space) {
  KernelRunner runner;
  const Buffer& data = runner.buffer("data", std::vector<float>(1 << 16));
  const LaunchInfo info =
      runner.run("__global__ void k(float* data) { const int t = threadIdx.x;" + body + "}",
                 {{1}, {32}, {ptx::Argument::pointer(data)}});
  std::vector<int> widths;
  for (const Instruction& instruction : info.code.instructions) {
    if (instruction.op == op && instruction.memory.space == space) widths.push_back(instruction.memory.bytes);
  }
  return widths;
}

TEST(Compile, KernelsAreFoundByTheirSourceNames) {
  const ptx::KernelSource source{"k.cu", R"(
      namespace a { __global__ void one(int* out) { *out = 1; } }
      extern "C" __global__ void two(int* out) { *out = 2; }
      template <class T, int N> __global__ void size(T* out) { *out = N * sizeof(T); })"};
  EXPECT_EQ(run_once(source, "one"), 1);
  EXPECT_EQ(run_once(source, "a::one"), 1);
  EXPECT_EQ(run_once(source, "_ZN1a3oneEPi"), 1);
  EXPECT_EQ(run_once(source, "two"), 2);
  EXPECT_EQ(run_once(source, "size<int, 2 + 1>"), 12);
  EXPECT_THAT(error_of<InputError>([&] { run_once(source, "tow"); }), HasSubstr("did you mean 'two'"));
  EXPECT_THAT(error_of<InputError>([&] { run_once(source); }), HasSubstr("Choose one with --kernel"));
}

TEST(Compile, AFileMayHoldHostCode) {
  const ptx::KernelSource source{.name = "k.cu",
                                 .text = R"(
      #include <vector>
      template <int N> __global__ void k(int* out) { *out = N + EXTRA; }
      int main() { std::vector<int> v(1); k<1><<<1, 1>>>(v.data()); })",
                                 .defines = {"EXTRA=(1,'$')"}};
  EXPECT_EQ(run_once(source), 1 + '$');
  EXPECT_EQ(run_once(source, "k<5>"), 5 + '$');
}

TEST(Compile, AMacroThatTheSourceReplacesIsRefused) {
  const auto run_with = [](const std::string& directives, const std::string& define) {
    return run_once({.name = "k.cu",
                     .text = directives + "\n__global__ void k(int* out) { *out = TILE; } // no line end",
                     .defines = {define}});
  };
  EXPECT_THAT(error_of<InputError>([&] { run_with("\n#define TILE 16", "TILE=32"); }),
              AllOf(HasSubstr("k.cu(2)"), HasSubstr("the source defines TILE itself")));
  EXPECT_EQ(run_with("#define TILE 16", "TILE=16"), 16);
  EXPECT_EQ(run_with("#define BASE 4\n#ifndef TILE\n#define TILE 16\n#endif", "TILE=2 * BASE"), 8);
  EXPECT_THAT(error_of<InputError>([&] {
                run_with(
                    "#define TILE 16\nconstexpr int kTile = TILE;\n#undef TILE\nconstexpr int TILE = kTile;",
                    "TILE=32");
              }),
              HasSubstr("the source defines TILE itself"));
  EXPECT_EQ(run_with("#undef TILE\n#define TILE 16", "TILE=32"), 16);
}

TEST(Compile, AnErrorShowsTheCompilersMessage) {
  EXPECT_THAT(
      error_of<InputError>([] { run_once({"bad.cu", "__global__ void k(int* out) {\n *out = missing; }"}); }),
      AllOf(HasSubstr("bad.cu(2)"), HasSubstr("\"missing\" is undefined")));
}

TEST(Compile, AnUnsupportedInstructionNamesItsSourceLine) {
  EXPECT_THAT(error_of<InputError>([] {
                run_once({"k.cu", "__global__ void k(int* out) {\n\n *out = tex1Dfetch<int>(*out, 0); }"});
              }),
              AllOf(HasSubstr("k.cu:3"), HasSubstr("unsupported instruction 'tex.1d")));
}

TEST(Compile, TheCacheNoticesAChangedHeader) {
  const Sandbox sandbox;
  const std::string text = "#include \"outer.h\"\n__global__ void k(int* out) { *out = kValue; }";
  const ptx::KernelSource source{sandbox.write("k.cu", text), text, true, {}, {sandbox.path("include")}};
  sandbox.write("outer.h", "#include <inner.h>");
  for (const int value : {1, 2}) {
    sandbox.write("include/inner.h", "constexpr int kValue = " + std::to_string(value) + ";");
    EXPECT_EQ(run_once(source), value);
  }
}

TEST(Parse, ErrorsNameTheLine) {
  const auto error = [](const std::string& text) {
    return error_of<InputError>([&] { ptx::parse_module(text, "f.ptx"); });
  };
  EXPECT_EQ(error("hello"), "f.ptx:1: expected '.version', with which PTX starts, but found 'hello'");
  EXPECT_EQ(error(".version 8.0\n.entry k() {\n add.s32 a, b c;"), "f.ptx:3: expected ';', but found 'c'");
  EXPECT_THAT(error(".version 8.0\n.entry k() " + std::string(100000, '{')),
              HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(error(".version 8.0\n.entry k() { mov.b32 a, " + std::string(100000, '(')),
              HasSubstr("nested more than 64 deep"));
}

TEST(Lowering, MergesSharedLoadsOnlyWhereAlignmentIsCertain) {
  const auto loads = [](const std::string& width) {
    return accesses("__shared__ float tile[32][" + width +
                        "]; tile[t][t] = t; __syncthreads();"
                        "float sum = 0; for (int i = 0; i < 6; ++i) sum += tile[t][i]; data[t] = sum;",
                    OpClass::kLoad, Space::kShared);
  };
  EXPECT_THAT(loads("32"), ElementsAre(16, 8));
  EXPECT_THAT(loads("34"), ElementsAre(8, 8, 8));
  EXPECT_THAT(loads("33"), ElementsAre(4, 4, 4, 4, 4, 4));
}

TEST(Lowering, HoistsLoadsButNotAboveAStoreThatMayOverlap) {
  const auto order = [](const std::string& qualifier) {
    KernelRunner runner;
    const Buffer& data = runner.buffer("data", std::vector<float>(256));
    const LaunchInfo info = runner.run(
        "__global__ void k(const float* " + qualifier + " in, float* " + qualifier +
            " out) {"
            "for (int i = 0; i < 3; ++i) out[threadIdx.x + 32 * i] = 2 * in[threadIdx.x + 32 * i]; }",
        {{1}, {32}, {ptx::Argument::pointer(data), ptx::Argument::pointer("out", data.address + 512)}});
    std::string letters;
    for (const Instruction& instruction : info.code.instructions) {
      if (has_addresses(instruction.op)) letters += instruction.op == OpClass::kLoad ? 'L' : 'S';
    }
    return letters;
  };
  EXPECT_EQ(order("__restrict__"), "LLLSSS");
  EXPECT_EQ(order(""), "LSLSLS");
}

}  // namespace
}  // namespace memwarp::test
