#include "hwmodels/l2/write_handling.hpp"

namespace memwarp {
namespace {

class FetchOnWrite : public WriteHandling {
 public:
  void write(WriteBackCache& cache, const Write& write, L2Effect& effect) const override {
    effect.read.writeback = write.put_into(cache);
    if (write.complete != write.access.sectors) effect.line = &cache.read(write.access, 0, effect.read);
  }
};

}  // namespace

WriteHandlingPolicy fetch_on_write_write_handling() {
  return {"fetch_on_write", "As write_back, but a write waits while a partly written sector is completed",
          std::make_unique<FetchOnWrite>};
}

}  // namespace memwarp
