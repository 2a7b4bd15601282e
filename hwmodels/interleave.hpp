#pragma once

#include <cstdint>

#include "common/bits.hpp"

namespace memwarp {

/// Deals consecutive items out to any number of bins (slices, sets, channels, banks).
///
/// Each round of `bins` items fills every bin once, so a stream is spread perfectly. Each round starts at
/// a hashed bin, so a stride does not camp on a few of them.
class Interleave {
 public:
  struct Place {
    uint32_t bin;
    uint64_t round;  ///< The item's position within its bin.
  };

  /// `salt` keeps the hashes of nested interleavings independent.
  Interleave(uint32_t bins, uint64_t salt)
      : bins_(bins), reciprocal_(~uint64_t{0} / bins), salt_(mix_bits(salt)) {}

  Place place(uint64_t item) const {
    // The reciprocal gives the quotient or one less, much faster than a division.
    auto round = static_cast<uint64_t>((Uint128{item} * reciprocal_) >> 64);
    uint64_t rest = item - round * bins_;
    if (rest >= bins_) {
      rest -= bins_;
      ++round;
    }
    const uint64_t bin = rest + (((mix_high_bits(round + salt_) >> 32) * bins_) >> 32);
    return {static_cast<uint32_t>(bin >= bins_ ? bin - bins_ : bin), round};
  }
  uint32_t bins() const { return static_cast<uint32_t>(bins_); }

 private:
  uint64_t bins_;
  uint64_t reciprocal_;
  uint64_t salt_;
};

}  // namespace memwarp
