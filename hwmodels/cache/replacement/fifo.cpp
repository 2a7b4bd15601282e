#include "hwmodels/cache/replacement.hpp"

namespace memwarp {
namespace {

/// A line's state is the time at which it came in.
class FirstInFirstOut : public Replacement {
 public:
  uint32_t on_insert(uint64_t /*line*/) override { return ++clock_; }
  uint32_t on_hit(uint64_t /*line*/, uint32_t state) override { return state; }
  size_t choose_victim(std::span<uint32_t> states) override { return oldest_state(states, clock_); }
  std::unique_ptr<Replacement> clone() const override { return std::make_unique<FirstInFirstOut>(*this); }

 private:
  uint32_t clock_ = 0;
};

}  // namespace

ReplacementPolicy fifo_replacement() {
  return {"fifo", "The line that came in first, however often it was used",
          std::make_unique<FirstInFirstOut>};
}

}  // namespace memwarp
