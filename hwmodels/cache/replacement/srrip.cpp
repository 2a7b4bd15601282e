#include <algorithm>

#include "hwmodels/cache/replacement.hpp"

namespace memwarp {
namespace {

/// Static re-reference interval prediction with two bits (Jaleel et al., ISCA 2010). A line's state says how
/// far off its next use is thought to be.
class ReReferenceInterval : public Replacement {
 public:
  uint32_t on_insert(uint64_t /*line*/) override { return kDistant - 1; }
  uint32_t on_hit(uint64_t /*line*/, uint32_t /*state*/) override { return 0; }
  size_t choose_victim(std::span<uint32_t> states) override {
    const auto farthest = std::ranges::max_element(states);
    const uint32_t ageing = kDistant - *farthest;
    for (uint32_t& state : states) state += ageing;
    return farthest - states.begin();
  }
  std::unique_ptr<Replacement> clone() const override { return std::make_unique<ReReferenceInterval>(*this); }

 private:
  static constexpr uint32_t kDistant = 3;
};

}  // namespace

ReplacementPolicy srrip_replacement() {
  return {"srrip", "A line that has not been hit yet, so that a scan spares those that have",
          std::make_unique<ReReferenceInterval>};
}

}  // namespace memwarp
