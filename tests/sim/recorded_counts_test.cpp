#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

// The expected counts are those that Nsight Compute recorded on a GA102.
namespace memwarp::test {
namespace {

LaunchResult run_example(const std::string& file, const FileLaunch& launch) {
  return run_cuda(read_text_file(source_path("examples/" + file), 1 << 20), launch, "rtx3090")
      .launches.front();
}

constexpr const char* kRequests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum";

TEST(RecordedCounts, Transpose) {
  FileLaunch launch{.grid = "256,256",
                    .block = "32,8",
                    .arguments = {"in=f32[67108864]", "out=f32[67108864]", "n=i32:8192"}};
  const LaunchResult unpadded = run_example("transpose.cu", launch);
  EXPECT_EQ(unpadded.metric(kRequests), 2'097'152);
  EXPECT_EQ(unpadded.metric(kSectors), 8'388'608);
  EXPECT_EQ(unpadded.metric(kConflicts), 65'011'712);
  launch.defines = {"WIDTH=33"};
  EXPECT_EQ(run_example("transpose.cu", launch).metric(kConflicts), 0);
}

TEST(RecordedCounts, AddingToDouble3) {
  const LaunchResult triples = run_example(
      "add_constant.cu", {.kernel = "add_to_double3",
                          .grid = "4096",
                          .block = "256",
                          .arguments = {"in=f64[3145728]", "out=f64[3145728]", "k=f64:1", "n=i32:1048576"}});
  EXPECT_EQ(triples.metric(kRequests), 98'304);
  EXPECT_EQ(triples.metric(kSectors), 2'359'296);
  const LaunchResult plain = run_example(
      "add_constant.cu", {.kernel = "add_to_double",
                          .grid = "12288",
                          .block = "256",
                          .arguments = {"in=f64[3145728]", "out=f64[3145728]", "k=f64:1", "n=i32:3145728"}});
  EXPECT_EQ(plain.metric(kSectors), 786'432);
}

}  // namespace
}  // namespace memwarp::test
