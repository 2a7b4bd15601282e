#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "hwmodels/policy.hpp"

namespace memwarp {

/// Chooses what a full set evicts. There is one for each SM's L1, each slice of L2 and each bank of L3.
///
/// The cache keeps one word beside each line, its state, whose meaning is the policy's. The cache itself
/// fills empty ways first, follows the hints to evict a line first or last, and asks again if the victim is
/// still being fetched.
class Replacement {
 public:
  virtual ~Replacement() = default;

  /// The state of a line that has just been brought in. `line` is its address divided by the line size.
  virtual uint32_t on_insert(uint64_t line) = 0;
  /// Its state after a hit.
  virtual uint32_t on_hit(uint64_t line, uint32_t state) = 0;
  /// The position of the one to evict, among the states of the lines that may go. It may change them.
  virtual size_t choose_victim(std::span<uint32_t> states) = 0;
  /// One that goes on from where this one is.
  virtual std::unique_ptr<Replacement> clone() const = 0;
};

/// Each is a file replacement/NAME.cpp that defines `ReplacementPolicy NAME_replacement()`.
using ReplacementPolicy = Policy<Replacement>;
template <>
std::deque<ReplacementPolicy>& policies();

/// For states that are readings of a clock, which may have wrapped round: the position of the earliest.
size_t oldest_state(std::span<const uint32_t> states, uint32_t now);

}  // namespace memwarp
