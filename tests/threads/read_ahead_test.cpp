#include "traces/stream/read_ahead.hpp"

#include <gtest/gtest.h>

#include "common/error.hpp"

namespace memwarp::test {
namespace {

/// Each block holds its own index, and block 700 fails.
class Numbered : public BlockSource {
 public:
  BlockTrace next() override {
    if (index_++ == 700) throw KernelFault("block 700");
    return {.tails = {index_ - 1}};
  }

 private:
  uint32_t index_ = 0;
};

TEST(ReadAhead, AnErrorComesAtItsOwnBlock) {
  Numbered source;
  ReadAhead all(source, 5000);
  for (uint32_t index = 0; index < 700; ++index) ASSERT_EQ(all.next().tails[0], index);
  EXPECT_THROW(all.next(), KernelFault);
}

}  // namespace
}  // namespace memwarp::test
