#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace memwarp::ptx {

/// What `cuTensorMapEncodeTiled` puts into a CUtensorMap. The real layout is not public, and kernels change
/// it only through `tensormap`.
struct TensorMap {
  static constexpr uint32_t kMaxRank = 5;
  static constexpr uint32_t kMagic = 0x544d'4150;
  static constexpr size_t kEncodedBytes = 128;
  static constexpr uint8_t kAlignment = 64;

  /// For a mode from 0 to 3, as the driver, PTX and Triton all number them.
  static constexpr uint8_t swizzle_bytes_of(uint64_t mode) {
    return static_cast<uint8_t>(mode == 0 ? 0 : 16 << mode);
  }

  uint64_t address = 0;
  std::array<uint64_t, kMaxRank> sizes{};             ///< In elements, the innermost first.
  std::array<uint64_t, kMaxRank - 1> stride_bytes{};  ///< Of all but the innermost.
  std::array<uint16_t, kMaxRank> box{};               ///< The elements that one copy moves.
  uint8_t rank = 0;
  uint8_t element_bytes = 0;
  uint8_t swizzle_bytes = 0;  ///< 0, 32, 64 or 128.
  uint8_t fills_with_nan = 0;
  uint32_t magic = kMagic;

  /// Why the driver would refuse it. Empty if it would not.
  std::string_view fault() const;
};
static_assert(sizeof(TensorMap) <= TensorMap::kEncodedBytes);

/// The 16-byte pieces of each span of shared memory change places by the span's number among each eight of
/// 128 bytes.
constexpr uint32_t swizzled(uint32_t address, uint32_t span_bytes) {
  return span_bytes == 0 ? address : address ^ ((address >> 3) & (span_bytes - 16));
}

}  // namespace memwarp::ptx
