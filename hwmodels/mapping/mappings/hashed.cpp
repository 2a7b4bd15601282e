#include "hwmodels/mapping/mapping.hpp"

namespace memwarp {
namespace {

class HashedMapping : public Mapping {
 public:
  HashedMapping(uint32_t bins, uint64_t salt) : interleave_(bins, salt) {}
  Interleave::Place place(uint64_t chunk) const override { return interleave_.place(chunk); }

 private:
  Interleave interleave_;
};

}  // namespace

MappingPolicy hashed_mapping() {
  return {"hashed", "In turn, each round starting at a hashed place, so that any stride is spread",
          [](uint32_t bins, uint64_t salt) { return std::make_unique<HashedMapping>(bins, salt); }};
}

}  // namespace memwarp
