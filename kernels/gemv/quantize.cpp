#include "kernels/gemv/quantize.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/half.hpp"

namespace memwarp {
namespace {

/// Compares the bits as integers, which vectorises where comparing floats would not.
float largest_magnitude(std::span<const float> values) {
  int32_t largest = 0;
  for (const float value : values) largest = std::max(largest, std::bit_cast<int32_t>(value) & 0x7fffffff);
  return std::bit_cast<float>(largest);
}

void pack_halves(std::span<float> weights, std::byte* packed) {
  for (size_t index = 0; index < weights.size(); ++index) {
    const auto half = static_cast<uint16_t>(F16::narrow(weights[index]));
    weights[index] = F16::widen(half);
    std::memcpy(packed + index * sizeof half, &half, sizeof half);
  }
}

}  // namespace

uint16_t quantize_group(std::span<float> weights, uint64_t bits, std::byte* packed) {
  if (bits == 16) {
    pack_halves(weights, packed);
    return F16::kOne;
  }
  const int zero = 1 << (bits - 1);
  const auto scale_bits =
      static_cast<uint16_t>(F16::narrow(largest_magnitude(weights) / static_cast<float>(zero - 1)));
  const float scale = F16::widen(scale_bits);
  const float inverse = scale > 0 ? 1 / scale : 0;
  const float rounding = static_cast<float>(zero) + 0.5F;
  const auto top = static_cast<float>(2 * zero - 1);

  std::array<uint8_t, 256> codes;
  for (size_t first = 0; first < weights.size(); first += codes.size()) {
    const size_t count = std::min(codes.size(), weights.size() - first);
    float* values = &weights[first];
    for (size_t index = 0; index < count; ++index) {
      const float shifted = values[index] * inverse + rounding;
      const float above = shifted > 0 ? shifted : 0;
      const auto code = static_cast<int>(above < top ? above : top);
      codes[index] = static_cast<uint8_t>(code);
      values[index] = static_cast<float>(code - zero) * scale;
    }
    if (bits == 8) std::memcpy(packed + first, codes.data(), count);
    for (size_t index = 0; bits == 4 && index < count; index += 8) {
      const uint8_t* c = &codes[index];
      const uint32_t word = c[0] | c[2] << 4 | c[4] << 8 | c[6] << 12 | c[1] << 16 | c[3] << 20 | c[5] << 24 |
                            uint32_t{c[7]} << 28;
      std::memcpy(packed + (first + index) / 2, &word, sizeof word);
    }
  }
  return scale_bits;
}

}  // namespace memwarp
