#include "common/process.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/reference.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::test {
namespace {

TEST(Workloads, PassTheirChecksOnOddShapes) {
  for (const char* settings : {"format=fp16 batch=3", "format=int8 group=0 layout=column pad=4",
                               "format=int4 group=24 scales=inline pad=1 layout=interleaved"}) {
    expect_passes("gemv", std::string("rows=37 cols=1001 ") + settings);
  }
  expect_passes("saxpy", "elements=1003 data=ramp");
  expect_passes("copy", "elements=1003 width=2 stride=3 offset=1");
  expect_passes("transpose", "rows=45 cols=70");
  expect_passes("transpose", "rows=45 cols=70 kernel=naive");
}

TEST(WorkloadsSlow, NvccCompilesEveryKernel) {
  const Sandbox sandbox;
  for (const EmbeddedFile& file : embedded_kernels()) {
    if (!file.name.ends_with(".cu")) continue;
    // LoweringSlow compiles each for the other architectures, with NVRTC.
    const int only = only_architecture_of(file.name);
    const std::string architecture = only != 0 ? fmt::format("-arch=sm_{}a", only) : "-arch=sm_89";
    const ProcessResult result = run_process({ptx::find_toolkit().nvcc, "-cubin", architecture, "-o",
                                              sandbox.path("out"), source_path("kernels") / file.name});
    EXPECT_TRUE(result.succeeded) << file.name << ": " << result.output;
  }
}

TEST(Gemv, WeightBytesCountScalesAndPadding) {
  const auto bytes = [](const std::string& settings) {
    const BuiltinWorkload& gemv = find_builtin_workload("gemv");
    std::vector<Assignment> assignments{{"rows", "8"}, {"cols", "256"}};
    for (const std::string& setting : split(settings, ' '))
      assignments.push_back(parse_assignment(setting, ""));
    DeviceMemory memory(1 << 20);
    Parameters parameters("gemv", gemv.parameters, assignments);
    return gemv.build(parameters, {memory, {}, false}).weight_bytes;
  };
  EXPECT_EQ(bytes("format=fp16"), 8 * 512);
  EXPECT_EQ(bytes("format=int4"), 8 * (128 + 2 * 2));
  EXPECT_EQ(bytes("format=int8 pad=16"), 8 * (256 + 16 + 2 * 2));
  EXPECT_EQ(bytes("group=32 scales=inline"), 8 * 8 * 18);
  EXPECT_EQ(bytes("group=32 scales=inline align=32"), 8 * 8 * 32);
  EXPECT_EQ(bytes("group=128 align=128"), 8 * 2 * (128 + 2));
}

TEST(References, NoticeAWrongElement) {
  const std::vector<float> values{1, 2, 3, 4};
  EXPECT_EQ(check_transpose(values, std::vector<float>{1, 3, 2, 4}, 2, 2), "");
  EXPECT_EQ(check_transpose(values, values, 2, 2), "2 of 4 elements are wrong; element 1 is 2, not 3");
  EXPECT_NE(check_copy(values, std::vector<float>{1, 2}, 1, 2), "");
  EXPECT_NE(check_saxpy(1, values, values, std::vector<float>{2, 4, 6, NAN}), "");
  ProductReference product(values, 1, 1);
  product.add_stored_row(0, values);
  EXPECT_EQ(product.check(std::vector<float>{30}, 0.01F), "");
  EXPECT_NE(product.check(std::vector<float>{29}, 0.01F), "");
  EXPECT_NE(check_sum(values, 10.01F), "");
  EXPECT_NE(check_close(values, std::vector<float>{1, 2, 3, 4.2F}, 0.04F), "");
}

TEST(References, NoticeOneWrongElementOfALargeBatch) {
  const std::vector<float> ones(300, 1);
  ProductReference product(ones, 300, 1);
  product.add_stored_row(0, std::vector<float>{1});
  EXPECT_EQ(product.check(ones, 0.01F), "");
  for (size_t index = 0; index < ones.size(); ++index) {
    std::vector<float> results = ones;
    results[index] = 0.5;
    EXPECT_NE(product.check(results, 0.01F), "") << index;
  }
}

}  // namespace
}  // namespace memwarp::test
