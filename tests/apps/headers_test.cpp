#include "tests/support/support.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A kernel prints the macro V. With the parameter, host code leaves it to nvcc.
class Headers : public testing::TestWithParam<bool> {
 protected:
  void write_kernel(const std::string& directives) const {
    sandbox.write("src/k.cu", directives + (GetParam() ? "\n#include <utility>" : "") +
                                  "\n__global__ void k() { printf(\"V=%d\\n\", V); }");
  }
  Outcome run(const std::string& flags = "", const std::string& variables = "") const {
    return sandbox.shell(variables + " memwarp run src/k.cu --grid 1 --block 1 --threads 1 " + flags);
  }
  std::string value(const std::string& flags = "", const std::string& variables = "") const {
    const std::string printed = run(flags, variables).err;
    return printed.starts_with("V=") ? printed.substr(2, printed.find('\n') - 2) : printed;
  }
  void define(const std::string& header, int value) const {
    sandbox.write(header, "#define V " + std::to_string(value) + "\n");
  }

  Sandbox sandbox;
};
INSTANTIATE_TEST_SUITE_P(Nvrtc, Headers, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(NvccSlow, Headers, testing::Values(true));

TEST_P(Headers, AreFoundBesideTheSourceAndNotInTheCurrentFolder) {
  write_kernel("/* settings */ #include \"cfg.h\"");
  define("cfg.h", 1);
  define("src/cfg.h", 50);
  EXPECT_EQ(value(), "50");
  define("src/cfg.h", 51);
  EXPECT_EQ(value(), "51");
  fs::remove(sandbox.path("src/cfg.h"));
  EXPECT_THAT(value(), HasSubstr("src/k.cu does not compile"));
}

TEST_P(Headers, AreFoundBesideASourceInUtf16) {
  write_kernel("#include \"cfg.h\"");
  define("src/cfg.h", 3);
  ASSERT_EQ(sandbox.shell("iconv -t UTF-16 src/k.cu >wide && mv wide src/k.cu").status, 0);
  EXPECT_EQ(value(), "3");
}

TEST_P(Headers, OnlyTheSourcesOwnQuotedNamesAreLookedForBesideIt) {
  define("src/cfg.h", 1);
  define("second/cfg.h", 2);
  sandbox.write("first/outer.h", "#include \"cfg.h\"");
  for (const char* directive : {"#include <cfg.h>", "#include \"outer.h\""}) {
    write_kernel(directive);
    EXPECT_EQ(value("-I first -I second"), "2") << directive;
  }
}

TEST_P(Headers, ANewOneThatHidesAnotherIsNoticed) {
  write_kernel("#define NAME \"sub/cfg.h\"\n#include NAME");
  int next = 0;
  for (const std::string folder : {"last $one", "first", "src"}) {
    define(folder + "/sub/cfg.h", ++next);
    EXPECT_EQ(value("-I first -I 'last $one'"), std::to_string(next)) << folder;
  }
}

TEST_P(Headers, OneThatWasLookedForInVainIsNoticed) {
  write_kernel("#if __has_include(\"local.h\")\n#define V 2\n#else\n#define V 1\n#endif");
  EXPECT_EQ(value(), "1");
  sandbox.write("src/local.h", "");
  EXPECT_EQ(value(), "2");
}

TEST_P(Headers, AUsersOwnMayHaveAStandardName) {
  write_kernel("#include \"math.h\"\n#ifndef V\n#define V 1\n#endif");
  EXPECT_EQ(value(), "1");
  define("src/math.h", 2);
  EXPECT_EQ(value(), "2");
}

TEST_P(Headers, TheEnvironmentCounts) {
  write_kernel("#if __has_include(<e.h>)\n#include <e.h>\n#endif\n#ifndef V\n#define V 1\n#endif");
  EXPECT_EQ(value(), "1");
  for (const int given : {2, 3}) {
    define("inc/e.h", given);
    EXPECT_EQ(value("", "CPATH=inc"), std::to_string(given));
  }
  EXPECT_EQ(value("", "NVCC_APPEND_FLAGS=-DV=4"), "4");
  EXPECT_EQ(value("", "NVCC_PREPEND_FLAGS=-DV=5"), "5");
}

TEST_P(Headers, TheTemporaryFolderMayHaveASpace) {
  write_kernel("#include \"cfg.h\"");
  define("my headers/cfg.h", 6);
  fs::create_directory(sandbox.path("my tmp"));
  EXPECT_EQ(value("-I 'my headers'", "TMPDIR='my tmp'"), "6");
  EXPECT_FALSE(fs::exists(sandbox.path("my")));
}

TEST_P(Headers, NoneIsOverwritten) {
  write_kernel("#include \"cfg.h\"");
  define("src/cfg.h", 7);
  sandbox.shell("ln -s src/cfg.h soft; ln src/cfg.h hard");
  // The first is compiled, and the others come from the cache.
  for (const char* flag : {"--json src/cfg.h", "--csv soft", "--timeline hard", "--save-trace src/cfg.h"}) {
    const Outcome outcome = run(flag);
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("is named twice"), Not(HasSubstr("V=7")))) << flag;
  }
  EXPECT_EQ(sandbox.read("src/cfg.h"), "#define V 7\n");
}

TEST_P(Headers, OneThatReplacesAGivenMacroIsRefused) {
  write_kernel("#include \"cfg.h\"");
  define("src/cfg.h", 7);
  EXPECT_THAT(value("-D V=8"), AllOf(HasSubstr("cfg.h"), HasSubstr("defines V itself")));
}

TEST_P(Headers, AReportShowsOnlyWhatWasCompiled) {
  sandbox.write("private.cu", "// not for others");
  sandbox.write("src/cfg.h", "// in a header\n__device__ int f() { return clock(); }\n#define V f()\n");
  write_kernel("#include \"cfg.h\"\n#line 1 \"private.cu\"");
  EXPECT_EQ(run("--html run.html --save-trace t").status, 0);
  EXPECT_THAT(sandbox.read("run.html"), AllOf(HasSubstr("in a header"), Not(HasSubstr("not for others"))));
  EXPECT_EQ(sandbox.memwarp("replay t --html replay.html").status, 0);
  EXPECT_THAT(sandbox.read("replay.html"), AllOf(HasSubstr("private.cu"), Not(HasSubstr("not for others"))));
}

TEST_P(Headers, DebugInformationIsACompilationOfItsOwn) {
  write_kernel("#define V 1");
  const ptx::KernelSource source{sandbox.path("src/k.cu"), sandbox.read("src/k.cu"), true};
  EXPECT_THAT(ptx::to_ptx(source, "", 89), Not(HasSubstr(".debug_info")));
  EXPECT_THAT(ptx::to_debug_ptx(source, "", 89), HasSubstr(".debug_info"));
}

/// A toolkit whose ptxas and nvcc write their names to the file `calls`.
class CompilerCalls : public testing::Test {
 protected:
  /// The second nvcc is for the parameters' names and types.
  static constexpr const char* kOneCompile = "nvcc nvcc ptxas\n";

  CompilerCalls() {
    for (const fs::path& tool : {ptx::find_toolkit().ptxas, ptx::find_toolkit().nvcc}) {
      const std::string name = tool.filename();
      fs::permissions(sandbox.write("cuda/bin/" + name, "#!/bin/sh\necho " + name + " >>calls\nexec " +
                                                            tool.string() + " \"$@\"\n"),
                      fs::perms::owner_all);
    }
    fs::create_directory_symlink(ptx::find_toolkit().include_folders.front(), sandbox.path("cuda/include"));
  }
  Outcome calls_of(const std::string& script) const {
    return sandbox.shell("export MEMWARP_CUDA_HOME=$PWD/cuda MEMWARP_CACHE_DIR=cache; : >calls; { " + script +
                         "; } >/dev/null && sort calls | xargs");
  }

  Sandbox sandbox;
};

TEST_F(CompilerCalls, OtherFilesBesideTheSourceLeaveTheCacheValid) {
  sandbox.write("k.cu", "#include \"k.h\"\n__global__ void k() {}");
  sandbox.write("k.h", "");
  const std::string run = "memwarp run k.cu --grid 1 --block 1";
  EXPECT_EQ(calls_of(run).out, kOneCompile);
  EXPECT_EQ(calls_of("touch k.h other.h; " + run).out, "\n");
}

TEST_F(CompilerCalls, WithoutACacheARunCompilesOnceAndSaysSo) {
  sandbox.write("cache", "a file, in which no folder can be made");
  sandbox.write("k.cu", "__global__ void k() {}");
  const Outcome outcome = calls_of("memwarp sweep k.cu --block 1 --vary grid=1..6 --threads 2");
  EXPECT_EQ(outcome.out, kOneCompile);
  EXPECT_EQ(outcome.err,
            "memwarp: warning: the cache folder cache cannot be written, so every command compiles its "
            "kernels anew, and an interrupted sweep cannot resume. Set MEMWARP_CACHE_DIR to a folder that "
            "can be written\n");
}

using CompilerCallsSlow = CompilerCalls;

TEST_F(CompilerCallsSlow, AProgramsModuleIsAssembledOnce) {
  sandbox.write("p.cu", R"(
      template <int N> __global__ void k() { __shared__ volatile int s[N]; s[threadIdx.x] = 1; }
      template <int... N> void all() { (k<N><<<1, 1>>>(), ...); }
      int main() { all<1, 2, 3, 4, 5, 6, 7, 8>(); })");
  EXPECT_EQ(calls_of("memwarp exec p.cu --json r.json").out, "nvcc ptxas\n");
  EXPECT_EQ(nlohmann::json::parse(sandbox.read("r.json"))["runs"][0]["launches"].size(), 8);
}

}  // namespace
}  // namespace memwarp::test
