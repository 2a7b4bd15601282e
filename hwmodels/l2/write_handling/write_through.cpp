#include "hwmodels/l2/write_handling.hpp"

namespace memwarp {
namespace {

class WriteThrough : public WriteHandling {
 public:
  void write(WriteBackCache& cache, const Write& write, L2Effect& effect) const override {
    effect.read.writeback = write.put_into(cache);
    effect.passed_on = cache.clean(write.access);
  }
};

}  // namespace

WriteHandlingPolicy write_through_write_handling() {
  return {"write_through", "Kept, and sent to memory at once", std::make_unique<WriteThrough>};
}

}  // namespace memwarp
