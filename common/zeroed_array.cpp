#include "common/zeroed_array.hpp"

#include <sys/mman.h>

#include <new>

#include "common/bits.hpp"

namespace memwarp {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;
constexpr size_t kAlignment = 128;

/// Tag arrays, pools and buffers are large and accessed all over, so the host's TLB is their bottleneck.
std::shared_ptr<void> map_huge_pages(size_t bytes) {
  size_t mapped_bytes = round_up(bytes, kHugePageBytes) + kHugePageBytes;
  void* memory = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, mapped_bytes, MADV_HUGEPAGE);
  std::shared_ptr<void> mapping(memory, [mapped_bytes](void* start) { munmap(start, mapped_bytes); });
  return {mapping, std::align(kHugePageBytes, bytes, memory, mapped_bytes)};
}

}  // namespace

std::shared_ptr<void> allocate_zeroed(size_t bytes) {
  bytes = round_up(bytes + 1, kAlignment);
  if (bytes >= kHugePageBytes) return map_huge_pages(bytes);

  // Smaller arrays share a slab. It stays open when they have gone, or each small launch would zero a huge
  // page.
  constexpr size_t kSlabBytes = 4 * kHugePageBytes;
  thread_local std::shared_ptr<void> slab;
  thread_local size_t used_bytes = 0;
  if (!slab || used_bytes + bytes > kSlabBytes) {
    slab = map_huge_pages(kSlabBytes);
    used_bytes = 0;
  }
  used_bytes += bytes;
  return {slab, static_cast<std::byte*>(slab.get()) + used_bytes - bytes};
}

}  // namespace memwarp
