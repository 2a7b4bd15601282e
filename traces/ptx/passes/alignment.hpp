#pragma once

#include "traces/ptx/lower/ir.hpp"

namespace memwarp::ptx {

/// What is known of a value's lowest bits: it is `residue` modulo 2^`bits`.
struct LowBits {
  static constexpr int kTracked = 4;
  int bits = 0;
  uint64_t residue = 0;

  bool operator==(const LowBits&) const = default;
  /// Whether the value plus `offset` is certain to be a multiple of `bytes`.
  bool is_aligned(int64_t offset, uint64_t bytes) const {
    return (uint64_t{1} << bits) >= bytes && (residue + offset) % bytes == 0;
  }
};

/// For each register, what holds of every value that it is ever given.
std::vector<LowBits> find_low_bits(const Unit& unit);

}  // namespace memwarp::ptx
