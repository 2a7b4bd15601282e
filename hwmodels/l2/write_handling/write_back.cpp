#include "hwmodels/l2/write_handling.hpp"

namespace memwarp {
namespace {

class WriteBack : public WriteHandling {
 public:
  void write(WriteBackCache& cache, const Write& write, L2Effect& effect) const override {
    effect.read.writeback = write.put_into(cache);
  }
};

}  // namespace

WriteHandlingPolicy write_back_write_handling() {
  return {"write_back",
          "Kept until the line is evicted or its set is too dirty. Only then is a partly written sector "
          "completed from memory",
          std::make_unique<WriteBack>};
}

}  // namespace memwarp
