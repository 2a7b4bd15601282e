#include "hwmodels/mapping/mapping.hpp"

namespace memwarp {
namespace {

class LinearMapping : public Mapping {
 public:
  explicit LinearMapping(uint32_t bins) : bins_(bins) {}
  Interleave::Place place(uint64_t chunk) const override {
    return {static_cast<uint32_t>(chunk % bins_), chunk / bins_};
  }

 private:
  uint32_t bins_;
};

}  // namespace

MappingPolicy linear_mapping() {
  return {"linear", "Strictly in turn, so that a stride with a factor of their count camps on a few",
          [](uint32_t bins, uint64_t /*salt*/) { return std::make_unique<LinearMapping>(bins); }};
}

}  // namespace memwarp
