#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::HasSubstr;

TEST(Mishaps, AnInterruptKeepsTheOldOutputsAndLeavesNoOthers) {
  const Sandbox sandbox;
  sandbox.write("out/report.json", "old");
  const Outcome outcome = sandbox.shell(
      R"(set -m; memwarp run gemm --set batch=4096 --no-check --json out/report.json --save-trace out/trace &
      until ls -l /proc/$!/fd | grep -q "$PWD/out/"; do kill -0 $! || exit; sleep 0.05; done; sleep 0.2; kill -INT $!; wait $!; echo $? $(ls out))");
  EXPECT_EQ(outcome.out, "130 report.json\n");
  EXPECT_EQ(sandbox.read("out/report.json"), "old");
}

TEST(Mishaps, AFullDiskKeepsTheOldOutputAndSaysSo) {
  const Sandbox sandbox;
  sandbox.json("run saxpy --set elements=99");
  sandbox.write("out/report.json", "old");
  const Outcome outcome = sandbox.shell(
      "trap '' XFSZ; ulimit -f 1; memwarp run saxpy --set elements=99 --json out/report.json; echo $? $(ls "
      "out)");
  EXPECT_EQ(outcome.out, "2 report.json\n");
  EXPECT_THAT(outcome.err, HasSubstr("out/report.json: cannot be written"));
  EXPECT_EQ(sandbox.read("out/report.json"), "old");
  EXPECT_EQ(sandbox.shell("memwarp run saxpy --set elements=99 >/dev/full").status, 2);
}

TEST(Mishaps, RunsShareACacheAndMendItsDamagedEntries) {
  const Outcome outcome = Sandbox().shell(
      R"(set -e; export MEMWARP_CACHE_DIR=cache; run() { memwarp run saxpy --set elements=99 --json $1 >/dev/null; }
      run a & run b; wait $!; cmp a b
      for entry in cache/*; do printf damage | dd of=$entry bs=1 seek=200 conv=notrunc status=none; done; run c; cmp a c
      for entry in cache/*; do : >$entry; done; run d; cmp a d; find cache -size +0 -type f | wc -l)");
  EXPECT_EQ(outcome.out, "3\n") << outcome.err;
}

}  // namespace

}  // namespace memwarp::test
