#pragma once

#include <cstdint>

#include "hwmodels/interleave.hpp"
#include "hwmodels/policy.hpp"

namespace memwarp {

/// Deals consecutive chunks of memory out to bins: partitions, slices, channels or banks. No two chunks may
/// get the same place. It is shared by all threads.
class Mapping {
 public:
  virtual ~Mapping() = default;
  virtual Interleave::Place place(uint64_t chunk) const = 0;
};

/// It is made from the count of bins, and a salt that differs from level to level. Each is a file
/// mappings/NAME.cpp that defines `MappingPolicy NAME_mapping()`.
using MappingPolicy = Policy<Mapping, uint32_t, uint64_t>;
template <>
std::deque<MappingPolicy>& policies();

}  // namespace memwarp
