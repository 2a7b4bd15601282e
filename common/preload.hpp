#pragma once

namespace memwarp {

/// Asks the host to bring an address into its cache. It need not be valid.
inline void preload(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

}  // namespace memwarp
