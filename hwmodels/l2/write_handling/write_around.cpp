#include "hwmodels/l2/write_handling.hpp"

namespace memwarp {
namespace {

class WriteAround : public WriteHandling {
 public:
  void write(WriteBackCache& cache, const Write& write, L2Effect& effect) const override {
    const WriteBackCache::Access& access = write.access;
    if (cache.find(access) != nullptr) {
      write.put_into(cache);
    } else {
      effect.is_kept = false;
      effect.passed_on = {access.line, access.sectors, access.sectors & ~write.complete, write.writer,
                          write.complete};
    }
  }
};

}  // namespace

WriteHandlingPolicy write_around_write_handling() {
  return {"write_around", "Kept only if the line is there already, and otherwise sent to memory at once",
          std::make_unique<WriteAround>};
}

}  // namespace memwarp
