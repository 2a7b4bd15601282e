#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>

#include "traces/launch_info.hpp"

namespace memwarp {

enum class MemoryKind : uint8_t {
  kDevice,
  kPinned,   ///< The host's, which kernels reach over the link.
  kManaged,  ///< It moves to whichever side touches it.
};

struct Buffer : BufferInfo {
  std::byte* data = nullptr;
  std::shared_ptr<void> storage;  ///< Null if the bytes are borrowed.
  MemoryKind kind = MemoryKind::kDevice;

  template <class T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data), bytes / sizeof(T)};
  }
};

/// A GPU's global memory. Addresses depend only on the order and sizes of the allocations.
class DeviceMemory {
 public:
  /// Buffers start on pages of this size, as large cudaMalloc allocations do.
  static constexpr uint64_t kPageBytes = 2 << 20;

  /// The addresses of a whole program's buffers, where Linux puts nothing of the host's. They are given out
  /// in a ring, so that one that was freed stays invalid for as long as can be.
  static constexpr uint64_t kProgramBegin = 0x2000'0000'0000;
  static constexpr uint64_t kProgramEnd = 0x5000'0000'0000;
  static bool is_of_program(uint64_t address) { return address >= kProgramBegin && address < kProgramEnd; }

  explicit DeviceMemory(uint64_t capacity_bytes, bool for_program = false)
      : capacity_bytes_(capacity_bytes),
        is_of_program_(for_program),
        next_address_(for_program ? kProgramBegin : 0x7f00'0000'0000) {}

  /// A buffer of zeros that starts `offset_bytes` into its page. The reference stays valid, unless the memory
  /// is a program's. With `contents`, from allocate_zeroed(), those are its bytes.
  const Buffer& allocate(const std::string& name, uint64_t bytes, uint64_t offset_bytes = 0,
                         std::shared_ptr<void> contents = nullptr);
  /// Pinned or managed zeros, which the host finds at the buffer's address.
  const Buffer& allocate_mapped(const std::string& name, uint64_t bytes, MemoryKind kind);
  /// Bytes that stay their owner's. Pinned ones keep their address, and must not overlap a buffer.
  const Buffer& borrow(const std::string& name, std::span<std::byte> bytes, MemoryKind kind);
  /// The buffer that starts there keeps its address and its values.
  const Buffer& make_managed(uint64_t address);
  /// Fails as allocate() would, before work is spent on what goes with the buffer.
  void require_room(const std::string& name, uint64_t bytes, MemoryKind kind = MemoryKind::kDevice) const;

  /// Returns whether a buffer started there. References to the others do not stay valid.
  bool release(uint64_t address);
  /// The buffer that holds `address`, or else the one nearest to it. Null if there are none.
  const Buffer* nearest(uint64_t address) const;
  /// A buffer that holds some of those bytes, or null.
  const Buffer* overlapping(uint64_t address, uint64_t bytes = 1) const;
  const Buffer* find(std::string_view name) const;
  /// See choose_buffers().
  void request_compression(const std::vector<std::string>& names);
  /// On the GPU.
  uint64_t allocated_bytes() const { return allocated_bytes_; }
  const std::deque<Buffer>& buffers() const { return buffers_; }

 private:
  uint64_t take_addresses(uint64_t bytes);
  const Buffer& insert(Buffer buffer);
  uint64_t& bytes_of(MemoryKind kind) {
    return kind == MemoryKind::kPinned ? pinned_bytes_ : allocated_bytes_;
  }

  uint64_t capacity_bytes_;
  bool is_of_program_;
  uint64_t allocated_bytes_ = 0;
  uint64_t pinned_bytes_ = 0;
  uint64_t next_address_;
  std::deque<Buffer> buffers_;  ///< In order of address.
};

}  // namespace memwarp
