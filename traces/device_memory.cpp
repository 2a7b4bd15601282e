#include "traces/device_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <sys/mman.h>
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/zeroed_array.hpp"

namespace memwarp {

namespace {

/// Managed memory is a shared mapping, whose pages keep their values when they are taken out of the page
/// table.
std::shared_ptr<void> map_at(uint64_t address, uint64_t bytes, MemoryKind kind) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the point
  void* wanted = reinterpret_cast<void*>(address);
  bytes = std::max<uint64_t>(bytes, 1);
  const int sharing = kind == MemoryKind::kManaged ? MAP_SHARED : MAP_PRIVATE;
  void* mapped = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                      sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (mapped != wanted)
    throw InputError("{} cannot be mapped at {:#x}", format_bytes(static_cast<double>(bytes)), address);
  if (kind == MemoryKind::kManaged) madvise(mapped, bytes, MADV_NOHUGEPAGE);
  return {mapped, [bytes](void* memory) { munmap(memory, bytes); }};
}

/// A small array of allocate_zeroed() would keep a whole slab of some launch's tag arrays alive.
std::shared_ptr<void> lasting_zeros(uint64_t bytes) {
  if (bytes >= DeviceMemory::kPageBytes) return allocate_zeroed(bytes);
  std::shared_ptr<void> zeros(std::calloc(bytes + 1, 1), &std::free);
  if (!zeros) throw std::bad_alloc();
  return zeros;
}

/// The unused page keeps an overrun from landing unnoticed in the next buffer.
uint64_t address_after(uint64_t address, uint64_t bytes) {
  return round_up(address + bytes, DeviceMemory::kPageBytes) + DeviceMemory::kPageBytes;
}

}  // namespace

bool DeviceMemory::release(uint64_t address) {
  const auto found = std::ranges::lower_bound(buffers_, address, {}, &Buffer::address);
  if (found == buffers_.end() || found->address != address) return false;
  if (found->storage) bytes_of(found->kind) -= found->bytes;
  buffers_.erase(found);
  return true;
}

void DeviceMemory::require_room(const std::string& name, uint64_t bytes, MemoryKind kind) const {
  const auto require = [&](const char* owner, uint64_t limit, uint64_t taken) {
    if (bytes <= limit - taken) return;
    throw InputError("buffer '{}' of {} does not fit: {} has {} of memory, and other buffers take {}", name,
                     format_bytes(static_cast<double>(bytes)), owner,
                     format_bytes(static_cast<double>(limit)), format_bytes(static_cast<double>(taken)));
  };
  static const uint64_t host_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (kind != MemoryKind::kPinned) require("the GPU", capacity_bytes_, allocated_bytes_);
  require("this computer", host_bytes, allocated_bytes_ + pinned_bytes_);
}

uint64_t DeviceMemory::take_addresses(uint64_t bytes) {
  for (int laps = 0; is_of_program_;) {
    const uint64_t end = address_after(next_address_, bytes);
    if (end > kProgramEnd) {
      if (++laps == 2) throw InputError("the program's buffers have taken all of the GPU's addresses");
      next_address_ = kProgramBegin;
    } else if (const Buffer* taken = overlapping(next_address_, end - next_address_)) {
      next_address_ = address_after(taken->address, taken->bytes);
    } else {
      break;
    }
  }
  return std::exchange(next_address_, address_after(next_address_, bytes));
}

const Buffer& DeviceMemory::insert(Buffer buffer) {
  if (buffer.storage) {
    buffer.data = static_cast<std::byte*>(buffer.storage.get());
    bytes_of(buffer.kind) += buffer.bytes;
  }
  const auto after = std::ranges::upper_bound(buffers_, buffer.address, {}, &Buffer::address);
  return *buffers_.insert(after, std::move(buffer));
}

const Buffer& DeviceMemory::allocate(const std::string& name, uint64_t bytes, uint64_t offset_bytes,
                                     std::shared_ptr<void> contents) {
  require_room(name, bytes);
  if (offset_bytes > capacity_bytes_)
    throw InputError("the offset of buffer '{}' is larger than the GPU's memory", name);
  const uint64_t address = take_addresses(offset_bytes + bytes) + offset_bytes;
  if (!contents) contents = is_of_program_ ? lasting_zeros(bytes) : allocate_zeroed(bytes);
  return insert({BufferInfo{name, address, bytes}, nullptr, std::move(contents)});
}

const Buffer& DeviceMemory::allocate_mapped(const std::string& name, uint64_t bytes, MemoryKind kind) {
  require_room(name, bytes, kind);
  const uint64_t address = take_addresses(bytes);
  return insert({BufferInfo{name, address, bytes}, nullptr, map_at(address, bytes, kind), kind});
}

const Buffer& DeviceMemory::borrow(const std::string& name, std::span<std::byte> bytes, MemoryKind kind) {
  const uint64_t address =
      kind == MemoryKind::kPinned ? reinterpret_cast<uint64_t>(bytes.data()) : take_addresses(bytes.size());
  return insert({BufferInfo{name, address, bytes.size()}, bytes.data(), nullptr, kind});
}

const Buffer& DeviceMemory::make_managed(uint64_t address) {
  Buffer buffer = *nearest(address);
  const std::shared_ptr<void> values =
      std::exchange(buffer.storage, map_at(address, buffer.bytes, MemoryKind::kManaged));
  std::memcpy(buffer.storage.get(), values.get(), buffer.bytes);
  buffer.kind = MemoryKind::kManaged;
  release(address);
  return insert(std::move(buffer));
}

const Buffer* DeviceMemory::overlapping(uint64_t address, uint64_t bytes) const {
  const auto first = std::ranges::upper_bound(
      buffers_, address, {}, [](const Buffer& buffer) { return buffer.address + buffer.bytes; });
  const bool overlaps =
      first != buffers_.end() && (first->address <= address || first->address - address < bytes);
  return overlaps ? &*first : nullptr;
}

const Buffer* DeviceMemory::nearest(uint64_t address) const {
  if (buffers_.empty()) return nullptr;
  const auto after = std::ranges::upper_bound(buffers_, address, {}, &Buffer::address);
  if (after == buffers_.begin()) return &*after;
  const Buffer& before = *std::prev(after);
  const uint64_t end = before.address + before.bytes;
  return after == buffers_.end() || address < end || address - end <= after->address - address ? &before
                                                                                               : &*after;
}

void DeviceMemory::request_compression(const std::vector<std::string>& names) {
  const std::vector<bool> chosen = choose_buffers({buffers_.begin(), buffers_.end()}, names);
  for (size_t index = 0; index < chosen.size(); ++index) buffers_[index].compressible = chosen[index];
}

const Buffer* DeviceMemory::find(std::string_view name) const {
  const auto found = std::ranges::find(buffers_, name, &Buffer::name);
  return found == buffers_.end() ? nullptr : &*found;
}

}  // namespace memwarp
