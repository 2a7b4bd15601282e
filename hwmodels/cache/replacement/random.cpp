#include "common/bits.hpp"
#include "hwmodels/cache/replacement.hpp"

namespace memwarp {
namespace {

class RandomVictim : public Replacement {
 public:
  uint32_t on_insert(uint64_t /*line*/) override { return 0; }
  uint32_t on_hit(uint64_t /*line*/, uint32_t state) override { return state; }
  size_t choose_victim(std::span<uint32_t> states) override {
    return random_bits(1, draws_++) % states.size();
  }
  std::unique_ptr<Replacement> clone() const override { return std::make_unique<RandomVictim>(*this); }

 private:
  uint64_t draws_ = 0;
};

}  // namespace

ReplacementPolicy random_replacement() {
  return {"random", "Any line, with equal chances. The choices are the same in every run",
          std::make_unique<RandomVictim>};
}

}  // namespace memwarp
