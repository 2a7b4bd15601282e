#include "tests/hazards/search.hpp"

#include <fmt/format.h>
#include <numeric>

#include "common/error.hpp"
#include "tests/support/kernel_runner.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/hazards/history.hpp"

namespace memwarp::test {

std::vector<Hazard> hazards_of(const std::string& body, const HazardLaunch& launch) {
  const std::string source = fmt::format("__global__ void k(const int* in, int* out, int* flags) {{ {}\n}}",
                                         body.substr(body.starts_with('\n') ? 1 : 0));
  KernelRunner runner;
  runner.options.find_hazards = true;
  runner.options.threads = launch.host_threads;
  std::vector<int> input(launch.elements);
  if (!launch.zero_input) std::iota(input.begin(), input.end(), 1);
  const auto pointer = [&](const char* name, const std::vector<int>& values) {
    return ptx::Argument::pointer(name, runner.buffer(name, values).address);
  };
  ptx::LaunchRequest request{{launch.blocks},
                             {launch.threads},
                             {pointer("in", input), pointer("out", std::vector<int>(launch.elements)),
                              pointer("flags", std::vector<int>(1024))}};
  if (launch.cluster != 1) request.cluster = Dim3{launch.cluster};
  const ptx::CompiledKernel kernel = ptx::compile_kernel({.name = "test.cu",
                                                          .text = "#include \"instructions.cuh\"\n" + source,
                                                          .include_folders = {source_path("tests/hazards")}},
                                                         "", 90);
  try {
    runner.run(kernel, request);
  } catch (const KernelFault& fault) {
    return {{.kind = "fault", .text = fault.what()}};
  }
  return runner.hazards;
}

std::vector<std::string> summaries(const std::vector<Hazard>& hazards) {
  std::vector<std::string> all;
  for (const Hazard& hazard : hazards) {
    const auto in_body = [](const std::string& path, uint32_t line) {
      return path == "test.cu" ? line - 1 : 0;
    };
    const auto [low, high] =
        std::minmax({in_body(hazard.path, hazard.line), in_body(hazard.other_path, hazard.other_line)});
    all.push_back(low == 0 ? fmt::format("{} {}", hazard.kind, high)
                           : fmt::format("{} {} {}", hazard.kind, low, high));
  }
  return all;
}

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Mistake {
  std::string name;
  std::string hazard;
  std::string body;
  HazardLaunch launch;
};

void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.name; }

const std::vector<Mistake>& mistakes() {
  static const std::vector<Mistake> all{
      {"ReadOfAnEarlierWarpsWrite", "race 1 2",
       "__shared__ int s[128]; s[T] = in[I];\nout[I] = s[T < 32 ? T : T - 32];"},
      {"AWriteOverAScatteredRead",
       "race 2 3",
       "__shared__ int s[512]; for (int i = T; i < 512; i += 128) s[i] = in[i]; __syncthreads();\n"
       "out[I] = T < 32 ? s[T * 5 ^ 3] : 0;\nif (T == 127) s[in[8] - 3] = 0; __syncthreads(); flags[T] = "
       "s[6];",
       {1}},
      {"APlainWriteBesidePendingCopies", "race 2 3",
       "__shared__ int s[256]; copy_async(&s[T], &in[I]); commit_copies(); __syncthreads();\ns[128 + T] = "
       "in[I];\n"
       "out[I] = s[128 + (T ^ 32)]; wait_for_copies<0>();"},
      {"ReadOfALaterWarpsWrite", "race 1 2", "__shared__ int s[128]; s[T] = in[I];\nout[I] = s[T ^ 32];"},
      {"ReadOfAnotherLanesWrite", "race 1 2", "__shared__ int s[128]; s[T] = in[I];\nout[I] = s[T ^ 1];"},
      {"VolatileIsNoBarrier", "race 1 2",
       "__shared__ volatile int s[128]; s[T] = in[I];\nout[I] = s[T ^ 32];"},
      {"OneByteOfAWord",
       "race 1 2",
       "__shared__ char s[128]; s[T] = in[I];\nif (T == 32) out[I] = s[in[30]];",
       {1}},
      {"ARaceInBlocksThatWriteNothing", "race 1 2",
       "__shared__ int s[128]; s[T] = in[I];\nif (s[T ^ 32] == -77) out[0] = 1;"},
      {"FieldsOfStructuresOverlap", "race 1 2",
       "out[3 * I] = 1; PTX(\"\" ::);\nif (I < 100) out[5 * I + 1] = 2;"},
      {"AFlagThatIsSetLater", "race 2 3",
       "__shared__ int any; if (T == 0) any = 0; __syncthreads(); out[I] = 0;\nif (in[T] > 100) any = 1; "
       "PTX(\"\" ::);\nif (any == 1) out[I] = 1;"},
      {"AVolatileMaximum", "race 1 2",
       "__shared__ volatile int s[128]; s[T] = in[I];\nif (s[T ^ 32] > 5) out[I] = 1;"},
      {"BlocksStoreVolatileValues", "race 1 1", "if (T == 0) *(volatile int*)out = in[I];"},
      {"ACountIsReadBeforeAllHaveAdded", "race 2 3",
       "__shared__ int n; if (T == 0) n = 0; __syncthreads();\natomicAdd(&n, 1);\nif (n > 100) out[I] = "
       "1;\n__syncthreads(); atomicAdd(&n, 1);"},
      {"OneLaneWaitsForItsCopy", "missing_wait 2",
       "__shared__ int s[128]; copy_async(&s[T], &in[I]); commit_copies(); if (T % 32 == 0) "
       "wait_for_copies<0>();\n__syncthreads(); out[I] = s[127 - T];"},
      {"GarbageThatMayBeOne", "uninitialized 2",
       "__shared__ int s[128]; if (T != 5) s[T] = 2;\n__syncthreads(); out[I] = s[T ^ 1] == 1;"},
      {"PastEitherOfTwoArrays", "array_overrun 2",
       "__shared__ int a[128], b[128]; a[T] = 1; b[T] = in[I]; __syncthreads(); int* p = in[0] ? a : "
       "b;\nout[I] = p[T + 1];"},
      {"ABarrierInAnIf", "divergent_barrier 1 2",
       "__shared__ int s[128]; if (T < 100) { s[T] = in[I];\n__syncthreads(); out[I] = s[99 - T]; }"},
      {"ABarrierInEachArm", "divergent_barrier 1 2",
       "if (T < 64) { out[I] = 1; __syncthreads(); flags[I] = 2; }\nelse { __syncthreads(); out[I] = in[I]; "
       "}"},
      {"LanesWriteOnePlace", "race 1 1", "out[blockIdx.x] = in[I];", {4, 32}},
      {"BlocksWriteOnePlace", "race 1 1", "out[T] = in[I];"},
      {"BlocksAddZerosWithoutAnAtomic", "race 1 1", "if (T == 0) out[0] += in[I];", {.zero_input = true}},
      {"AStencilInPlace", "race 1 2", "int v = out[I + 1]; __syncthreads();\nout[I] = v + 1;"},
      {"APointerFromMemory", "race 2 3",
       "__shared__ int* volatile p; if (T == 0) p = out; __syncthreads();\nint v = blockIdx.x ? 0 : out[I + "
       "128];\np[I] = v + 1;"},
      {"OneBlockZerosWhatAllAddTo", "race 1 2",
       "if (I == 0) out[0] = 0; __syncthreads();\natomicAdd(out, in[I]);"},
      {"AFenceForTheBlockOnly",
       "race 1 3",
       "out[I] = 1; __threadfence_block();\nif (atomicAdd(flags, 1) == 3)\nflags[1] = out[0];",
       {4, 1}},
      {"AWriteAfterTheFence",
       "race 2 4",
       "__threadfence();\nout[I] = 1;\nif (atomicAdd(flags, 1) == 3)\nflags[1] = out[0];",
       {4, 1}},
      {"HalfAWarpMeets", "race 1 3",
       "__shared__ int s[128]; s[T] = in[I];\n__syncwarp(T & 16 ? 0xffff0000 : 0xffff);\nout[I] = s[T ^ "
       "16];"},
      {"HalfABlockMeets", "race 1 3",
       "__shared__ int s[128]; s[T] = in[I];\nPTX(\"bar.sync %0, 64;\" ::\"r\"(1 + T / 64));\nout[I] = s[T ^ "
       "64];"},
      {"NeverZeroed", "uninitialized 1",
       "__shared__ int h[128]; atomicAdd(&h[in[I] % 128], 1);\n__syncthreads(); out[I] = h[T];"},
      {"OnlyTheLastBlockLeavesAGap", "uninitialized 2",
       "__shared__ int s[128]; if (I < 500) s[T] = in[I];\n__syncthreads(); out[I] = s[127 - T];"},
      {"GarbageThatOnlyTheLastBlockKeeps",
       "uninitialized 2",
       "__shared__ int s[128]; if (T < 100) s[T] = in[I]; __syncthreads();\nint v = __shfl_sync(~0u, s[T ^ "
       "1], T); out[I] = T < 100 || blockIdx.x == 19 ? v : 0;",
       {20}},
      {"GarbageInAMaximum", "uninitialized 2",
       "__shared__ int s[128]; if (T != 5) s[T] = in[I];\n__syncthreads(); out[I] = max(s[T ^ 1], 0);"},
      {"GarbageTimesZero",
       "uninitialized 2",
       "__shared__ float s[128]; if (T != 5) s[T] = 1;\n__syncthreads(); ((float*)out)[I] = s[T ^ 1] * "
       "in[I];",
       {.zero_input = true}},
      {"GarbageForAnIndex", "uninitialized 2",
       "__shared__ int s[128]; if (T != 5) s[T] = T;\n__syncthreads(); out[I] = in[s[T ^ 1]];"},
      {"WritePastAnArray", "array_overrun 2",
       "__shared__ int a[128], b[128]; a[T] = 1; b[T] = in[I]; __syncthreads();\na[T + 1] = "
       "in[I];\n__syncthreads(); out[I] = a[T] + b[T];"},
      {"ReadBeforeAnArray", "array_overrun 2",
       "__shared__ int a[128], b[128]; a[T] = 1; b[T] = in[I]; __syncthreads();\nout[I] = a[T] + b[(int)T - "
       "1];"},
      {"ALoopRunsPastAnArray", "array_overrun 2",
       "__shared__ int a[128], b[128]; a[T] = 1; b[T] = in[I]; __syncthreads(); int v = b[T];\nfor (int* p = "
       "a; p < a + in[129]; ++p) v += *p;\nout[I] = v;"},
      {"SomeThreadsPassABarrierBy", "divergent_barrier 2 3",
       "int v = in[I];\nif (T < 100) { __syncthreads(); v *= in[v]; }\nout[I] = v;"},
      {"SomeWarpsMeetTheNextBarrier", "divergent_barrier 1 3",
       "if (T < 64) __syncthreads();\nout[I] = 1;\n__syncthreads();\nflags[I] = 1;"},
      {"ALoopOfUnequalLengths", "divergent_barrier 2 3",
       "int v = 0; for (int i = T; i < in[199]; i += 128) { v += in[i];\n__syncthreads(); }\nout[I] = v;"},
      {"LanesAtTwoBarriers", "divergent_barrier 1 2",
       "if (T & 1) { out[I] = 1; __syncthreads(); flags[I] = 2; }\nelse { __syncthreads(); out[I] = in[I]; "
       "}"},
  };
  return all;
}

class EachMistake : public testing::TestWithParam<Mistake> {};

TEST_P(EachMistake, IsNamedWithItsLines) {
  EXPECT_THAT(summaries(hazards_of(GetParam().body, GetParam().launch)), ElementsAre(GetParam().hazard));
}

INSTANTIATE_TEST_SUITE_P(Hazards, EachMistake, testing::ValuesIn(mistakes()),
                         testing::PrintToStringParamName());

const std::vector<Mistake>& idioms() {
  static const std::vector<Mistake> all{
      {"InPlace", "", "for (int i = 0; i < in[4]; ++i) { out[I] += in[i]; PTX(\"\" ::); }"},
      {"FieldsOfStructures", "",
       "out[3 * I] += 1; out[3 * (I ^ 32) + 1] += in[I]; if (I % 2) out[6 * I + 2] = 1;"},
      {"NeighbouringBytes", "", "((char*)out)[T * gridDim.x + blockIdx.x] = I;"},
      {"AllWriteOneValue", "", "if (in[I] % 3 == 0) out[0] = 1;"},
      {"AllWriteOneValueAndReadIt", "",
       "__shared__ int s[2]; s[in[0]] = in[blockIdx.x]; PTX(\"\" ::); out[I] = s[1];"},
      {"EachBlockWritesOneValueAndReadsIt", "",
       "if (T == 0) flags[0] = 7; __syncthreads(); out[I] = flags[0];"},
      {"AnEarlyReturn", "",
       "__shared__ int s[128]; if (I >= 500) return; s[T] = in[I]; __syncthreads(); out[I] = s[T / 2];"},
      {"AReturnFromALoop", "",
       "for (int i = T; i < in[199]; i += 128) { __syncthreads(); out[blockIdx.x * 256 + i] = 1; "
       "__syncthreads(); }"},
      {"WarpsWithRoles", "",
       "__shared__ int s[64]; if (T < 64) { s[T] = in[I]; PTX(\"barrier.sync 0;\" ::); }\nelse { "
       "PTX(\"barrier.sync 0;\" ::); out[I] = s[T - 64]; }"},
      {"CompareAndSwap", "",
       "int seen = *out, old; do { old = seen; seen = atomicCAS(out, old, old * 3 + in[I]); } while (seen != "
       "old);"},
      {"ATestBeforeAnAtomic", "", "int* best = out + T % 4; if (in[I] > *best) atomicMax(best, in[I]);"},
      {"TheLastResetsACounter", "", "if (T == 0 && atomicAdd(flags, 1) == gridDim.x - 1) *flags = 0;"},
      {"AVolatileWarp",
       "",
       "__shared__ volatile int s[64]; s[T] = in[I]; s[T + 32] = 0; for (int d = 16; d; d /= 2) s[T] += s[T "
       "+ d]; out[I] = s[0];",
       {4, 32}},
      {"AShuffleGathersTheLanes", "",
       "__shared__ int s[128]; s[T] = in[I]; int v = __shfl_xor_sync(~0u, T, 1); out[I] = s[T ^ 2] + v;"},
      {"TilesOfAWarp", "",
       "__shared__ int s[128]; s[T] = in[I]; __syncwarp(0xffu << (T & 24)); out[I] = s[T ^ 7];"},
      {"RowsBeyondTheMatrix", "",
       "__shared__ int s[128]; if (T < 100) s[T] = in[I]; __syncthreads(); int v = __shfl_xor_sync(~0u, s[T "
       "^ 1], 1);"
       "if (T < 100) out[I] += v;"},
      {"APrefetchThatIsDropped", "",
       "__shared__ int s[256]; s[T] = in[I]; __syncthreads(); int v = 0, next = s[T ^ 32];"
       "_Pragma(\"unroll 1\") for (int i = 1; i <= in[0]; ++i) { v += next; PTX(\"ld.shared.b32 %0, [%1];\" "
       ": \"=r\"(next) : \"r\"(at(&s[128 * i + (T ^ 32)]))); }"
       "s[128 + T] = v; __syncthreads(); out[I] = s[255 - T];"},
      {"AClampedReadThatIsDropped", "",
       "int* row = out + 128 * blockIdx.x; int v = __shfl_sync(~0u, row[min(T, 99)], T); if (T < 100) row[T] "
       "= v + 1;"},
      {"AnEarlyReturnThatStores", "",
       "__shared__ int s[128]; int* o = out + I;\nif (T >= in[99]) { *o = 0; return; }\ns[T] = in[I]; "
       "__syncthreads();\n*o = s[T / 2];"},
      {"AStructureIsCopiedWithItsPadding", "",
       "struct Best { double value; int index; }; __shared__ Best s[128]; s[T].value = in[I]; s[T].index = T;"
       "__syncthreads(); if (T == 0) ((Best*)out)[blockIdx.x] = s[in[3]];"},
      {"AnUnusedFieldInTheMiddle", "",
       "const int4 v = ((int4*)out)[T]; flags[I] = v.x + v.y + v.w; if (blockIdx.x == 2) out[4 * T + 2] = "
       "1;"},
      {"APrefetchPastAnArray", "",
       "__shared__ int a[128], b[128]; a[T] = in[I]; b[T] = 1; __syncthreads();"
       "const int v = __shfl_sync(~0u, a[T + 1], T); out[I] = b[T ^ 1]; if (T != 127) flags[I] = v;"},
      {"CompareAndSwapAtAComputedAddress", "",
       "int* p = out + 1 + I % 16; int seen = *p, old; do { old = seen; if (old >= in[I]) break; seen = "
       "atomicCAS(p, old, in[I]); } while (seen != old);"},
      {"LanesWaitForTheirOwnCopies", "",
       "__shared__ int s[128]; copy_async(&s[T], &in[I]); commit_copies(); if (T & 1) { "
       "wait_for_copies<0>(); out[I] = s[T]; }"},
      {"ManyBlocksPassThroughALock",
       "",
       "if (T % 32 == 0) { while (atomicCAS(flags, 0, 1)) {} out[I % 5] += 1; __threadfence(); "
       "atomicExch(flags, 0); }",
       {500}},
      {"OneThreadPollsForItsBlock", "",
       "__shared__ int seen; if (blockIdx.x == 0) { out[T] = 1; __syncthreads(); if (T == 0) { "
       "__threadfence(); *(volatile int*)flags = 1; } return; }"
       "do { __syncthreads(); if (T == 0) seen = *(volatile int*)flags + 1; __syncthreads(); } while (seen "
       "!= 2); out[I] = out[127 - T];"},
      {"PaddingInAWideLoad", "",
       "__shared__ int4 s[128]; s[T].x = s[T].y = s[T].z = in[I]; __syncthreads(); int4 v = s[T ^ 64]; s[T ^ "
       "64].w = 1;"
       "out[I] = v.x + v.y + v.z;"},
      {"APointerToEitherArray", "",
       "__shared__ int a[128], b[128]; int *p = a, *q = b; p[T] = in[I]; for (int i = 0; i < in[2]; ++i) {"
       "__syncthreads(); q[T] = p[127 - T]; int* r = p; p = q; q = r; } out[I] = p[T];"},
  };
  return all;
}

class EachIdiom : public testing::TestWithParam<Mistake> {};

TEST_P(EachIdiom, IsNoHazard) {
  EXPECT_THAT(summaries(hazards_of(GetParam().body, GetParam().launch)), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Hazards, EachIdiom, testing::ValuesIn(idioms()), testing::PrintToStringParamName());

TEST(Hazards, BothThreadsAndThePlaceAreNamed) {
  const std::vector<Hazard> found = hazards_of("if (I == 133) out[9] = 1;\nif (I == 300) flags[0] = out[9];");
  ASSERT_EQ(found.size(), 1);
  EXPECT_THAT(found[0].text,
              AllOf(HasSubstr("thread (44,0,0) of block (2,0,0) reads byte 36 of buffer 'out' at test.cu:3"),
                    HasSubstr("thread (5,0,0) of block (1,0,0) writes it at test.cu:2")));
}

TEST(Hazards, AFaultNamesTheHazardBeforeIt) {
  const std::vector<Hazard> found =
      hazards_of("__shared__ int s[128]; s[T] = T + 1;\nout[I] = in[s[T ^ 32] - 1];");
  ASSERT_THAT(summaries(found), ElementsAre("fault 0"));
  EXPECT_THAT(found[0].text, AllOf(HasSubstr("out of bounds"), HasSubstr("nothing has written")));
}

TEST(Hazards, TheyDoNotDependOnTheHostsThreads) {
  const std::string body =
      "int v = in[I]; for (int i = 0; i < in[99]; ++i) v = v * v + i;\nout[I == 100000 ? 99000 : I] = v + I;";
  HazardLaunch launch{.blocks = 1000, .elements = 128000};
  const std::vector<Hazard> alone = hazards_of(body, launch);
  launch.host_threads = 3;
  const std::vector<Hazard> together = hazards_of(body, launch);
  ASSERT_THAT(summaries(alone), ElementsAre("race 2 2"));
  ASSERT_EQ(together.size(), 1);
  EXPECT_EQ(together[0].text, alone[0].text);
}

TEST(Hazards, ARaceWithABlockThatTheHistoryHasForgotten) {
  // Backwards, so that each lane makes a touch of its own.
  constexpr uint32_t kBlocks = ptx::History::kMaxTouches / 1024 + 64;
  const HazardLaunch launch{.blocks = kBlocks, .threads = 1024, .elements = size_t{2048} * kBlocks};
  const auto ending_with = [&](const std::string& index) {
    return summaries(
        hazards_of("out[2 * (I ^ 31)] = 1;\nif (I == gridDim.x * 1024 - 1) out[" + index + "] = 2;", launch));
  };
  EXPECT_THAT(ending_with("6"), ElementsAre("race 1 2"));
  EXPECT_THAT(ending_with("7"), IsEmpty());
}

}  // namespace
}  // namespace memwarp::test
