#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

TEST(InstallSlow, TheInstalledProgramAndLibraryWorkOutsideTheTree) {
  const Sandbox sandbox;
  const Outcome outcome =
      sandbox.shell("set -e; cmake --install '" MEMWARP_BUILD_DIR R"(' --prefix 'my prefix' >&2
      cp -r my\ prefix/share/doc/memwarp/examples .
      cmake -S examples/library -B built -G Ninja "-DCMAKE_PREFIX_PATH=$PWD/my prefix" >&2
      cmake --build built >&2
      built/own_requests
      own="built/own_policy run saxpy --set elements=262144 --set gpu.l2.size=1152KiB --cache warm"
      $own --require 'dram__bytes_read.sum>=1700000' >&2
      $own --set gpu.l2.replacement=mru --require 'dram__bytes_read.sum<=1400000' --html own.html --save-trace own.mwt >&2
      built/own_policy replay own.mwt --set gpu.l1.replacement=mru >&2
      built/own_policy run copy --set elements=4096 --set stride=64 --set gpu.l2.prefetcher=buddy --require 'lts__t_sectors_prefetched.sum>=1000' >&2
      built/own_policy list policies
      built/own_policy exec examples/program.cu --set gpu.l2.replacement=mru 2>&1 || true
      my\ prefix/bin/memwarp exec examples/program.cu)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("16 MiB: 50%"));
  EXPECT_THAT(
      outcome.out,
      testing::ContainsRegex("128 MiB: 100% of the lines miss, and DRAM serves them at [89][0-9][0-9] GB/s"));
  EXPECT_THAT(
      outcome.out,
      testing::HasSubstr("zeros, a unit of indices takes 4 sectors\nwith ramp, a unit of indices takes 1 "));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mru +The line that was used last"));
  EXPECT_THAT(outcome.out, testing::HasSubstr("lacks the policy 'mru'"));
  EXPECT_THAT(outcome.out, testing::HasSubstr("kernel square"));
}

}  // namespace

}  // namespace memwarp::test
