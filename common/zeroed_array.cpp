#include "common/zeroed_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace memwarp {

std::shared_ptr<void> allocate_zeroed(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  // Tag arrays and buffers are large and accessed all over, so the host's TLB is their bottleneck.
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

}  // namespace memwarp
