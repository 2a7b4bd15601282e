#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

TEST(FuzzInputs, SeedsAreAcceptedAndFindingsDoNoHarm) {
  int seeds = 0;
  for (const fs::directory_entry& input :
       fs::recursive_directory_iterator(source_path("tests/fuzz/inputs"))) {
    if (input.is_directory()) continue;
    SCOPED_TRACE(input.path());
    const bool accepted =
        run_fuzz_target(input.path().parent_path().filename().string(), read_file(input.path(), 1 << 20));
    const bool is_seed = input.path().filename().string().starts_with("seed");
    EXPECT_TRUE(accepted || !is_seed);
    seeds += is_seed ? 1 : 0;
  }
  EXPECT_GE(seeds, 7);
}

}  // namespace

}  // namespace memwarp::test
