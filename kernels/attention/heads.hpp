#pragma once

#include "common/error.hpp"
#include "kernels/parameters.hpp"

namespace memwarp {

/// How many of `heads` share each of `kv_heads`. It is an error unless they divide evenly.
inline uint64_t queries_per_kv_head(const Parameters& parameters) {
  const uint64_t heads = parameters.number("heads");
  const uint64_t kv_heads = parameters.number("kv_heads");
  if (heads % kv_heads != 0)
    throw InputError("heads is {}, but must be a multiple of kv_heads, which is {}", heads, kv_heads);
  return heads / kv_heads;
}

}  // namespace memwarp
