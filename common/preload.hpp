#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace memwarp {

/// Asks the host to bring an address into its cache. It need not be valid.
inline void preload(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

/// How soon something is needed. What is preloaded at one lead can be read at the next, to find what else to
/// preload.
enum class Lead : uint8_t { kFar, kNear, kNext };

/// Calls `take` with each item, and `foresee` with it at each Lead, each `Gap` items before the next.
template <size_t Gap = 4, class T, class Take, class Foresee>
[[gnu::always_inline]] inline void for_each_foreseen(std::span<T> items, Take take, Foresee foresee) {
  if (items.empty()) return;
  // An index before the first wraps round to one beyond the last.
  for (size_t far = 0; far < items.size() + 3 * Gap; ++far) {
    if (far < items.size()) foresee(items[far], Lead::kFar);
    if (far - Gap < items.size()) foresee(items[far - Gap], Lead::kNear);
    if (far - 2 * Gap < items.size()) foresee(items[far - 2 * Gap], Lead::kNext);
    if (far >= 3 * Gap) take(items[far - 3 * Gap]);
  }
}

}  // namespace memwarp
