#include "hwmodels/cache/replacement.hpp"

namespace memwarp {
namespace {

/// A line's state is the time of its last use.
class LeastRecentlyUsed : public Replacement {
 public:
  uint32_t on_insert(uint64_t /*line*/) override { return ++clock_; }
  uint32_t on_hit(uint64_t /*line*/, uint32_t /*state*/) override { return ++clock_; }
  size_t choose_victim(std::span<uint32_t> states) override { return oldest_state(states, clock_); }
  std::unique_ptr<Replacement> clone() const override { return std::make_unique<LeastRecentlyUsed>(*this); }

 private:
  uint32_t clock_ = 0;
};

}  // namespace

ReplacementPolicy lru_replacement() {
  return {"lru", "The line that was used longest ago", std::make_unique<LeastRecentlyUsed>};
}

}  // namespace memwarp
