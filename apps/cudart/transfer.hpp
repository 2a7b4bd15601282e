#pragma once

#include "apps/cudart/runtime.hpp"

namespace memwarp::cudart {

// A copy or a set takes its bytes over the peak of the host link or of DRAM, and leaves the caches as they
// are.

/// One end of a copy or set: rows that are `pitch` apart, in slices of `slice_rows` rows.
struct Rows {
  const void* start = nullptr;
  size_t pitch = 0;
  size_t slice_rows = 0;
};

void copy_rows(Runtime& runtime, Rows to, Rows from, cudaExtent extent, cudaMemcpyKind kind,
               cudaStream_t stream);
void set_rows(Runtime& runtime, Rows to, uint32_t value, cudaExtent extent, cudaStream_t stream,
              size_t value_bytes = 1);

}  // namespace memwarp::cudart
