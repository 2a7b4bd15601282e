#include "kernels/formats/gguf_blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "common/half.hpp"

namespace memwarp {
namespace {

uint16_t narrow(float value) { return static_cast<uint16_t>(F16::narrow(value)); }
float inverse(float step) { return std::isfinite(1 / step) ? 1 / step : 0; }

/// The nearest whole number from 0 to `top`, with halves rounded up.
uint8_t code_of(float value, float top) {
  const float above = value + 0.5F > 0 ? value + 0.5F : 0;
  return static_cast<uint8_t>(above < top ? above : top);
}

/// The first value of the largest magnitude, with its sign.
float extreme(std::span<const float> values) {
  const float largest = largest_magnitude(values);
  return *std::ranges::find_if(values, [&](float value) { return !(std::abs(value) < largest); });
}

struct Q80 {
  uint16_t step;
  std::array<int8_t, 32> codes;

  void quantize(const float* values) {
    const float exact = largest_magnitude({values, codes.size()}) / 127;
    step = narrow(exact);
    const float factor = inverse(exact);
    // Just under a half, so that truncating rounds halves away from zero and nothing below them up.
    for (size_t i = 0; i < codes.size(); ++i)
      codes[i] = static_cast<int8_t>(values[i] * factor + std::copysign(0x1.fffffep-2F, values[i]));
  }
  void dequantize(float* values) const {
    for (size_t i = 0; i < codes.size(); ++i) values[i] = F16::widen(step) * static_cast<float>(codes[i]);
  }
};

/// Byte i holds value i, and above it value i + 16.
struct Q40 {
  uint16_t step;
  std::array<uint8_t, 16> codes;

  void quantize(const float* values) {
    const float exact = extreme({values, 32}) / -8;
    step = narrow(exact);
    const auto code = [&, factor = inverse(exact)](size_t i) {
      return std::min(static_cast<int>(values[i] * factor + 8.5F), 15);
    };
    for (size_t i = 0; i < 16; ++i) codes[i] = static_cast<uint8_t>(code(i) | code(i + 16) << 4);
  }
  void dequantize(float* values) const {
    for (size_t i = 0; i < 16; ++i) {
      values[i] = F16::widen(step) * static_cast<float>((codes[i] & 15) - 8);
      values[i + 16] = F16::widen(step) * static_cast<float>((codes[i] >> 4) - 8);
    }
  }
};

/// Eight sub-blocks of 32, each with a 6-bit scale and a 6-bit offset. Two sub-blocks share 32 bytes of
/// codes.
struct Q4k {
  uint16_t step;
  uint16_t offset_step;
  std::array<uint8_t, 12> factors;
  std::array<uint8_t, 128> codes;

  /// `kind` is 0 for the scale and 1 for the offset.
  float factor(size_t part, size_t kind) const {
    return F16::widen(kind == 0 ? step : offset_step) *
           static_cast<float>(six_bit_factor(factors.data(), part, kind));
  }

  /// Returns the step.
  uint16_t set_factors(const std::array<float, 8>& wanted, size_t kind) {
    const uint16_t unit = narrow(std::ranges::max(wanted) / 63);
    for (size_t part = 0; part < 8; ++part) {
      const uint8_t bits = code_of(wanted[part] * inverse(F16::widen(unit)), 63);
      factors[4 * kind + part % 4] |= part < 4 ? bits : (bits >> 4) << 6;
      if (part >= 4) factors[4 + part] |= (bits & 15) << (4 * kind);
    }
    return unit;
  }

  void quantize(const float* values) {
    std::array<float, 8> scales{};
    std::array<float, 8> offsets{};
    for (size_t part = 0; part < 8; ++part) {
      const auto [lowest, highest] = std::ranges::minmax(std::span(values + 32 * part, 32));
      offsets[part] = std::max(-lowest, 0.0F);
      scales[part] = (highest + offsets[part]) / 15;
    }
    step = set_factors(scales, 0);
    offset_step = set_factors(offsets, 1);
    for (size_t part = 0; part < 8; ++part) {
      const float to_code = inverse(factor(part, 0));
      const float offset = factor(part, 1);
      for (size_t i = 0; i < 32; ++i)
        codes[part / 2 * 32 + i] |= code_of((values[32 * part + i] + offset) * to_code, 15) << (part % 2 * 4);
    }
  }
  void dequantize(float* values) const {
    for (size_t part = 0; part < 8; ++part) {
      const float scale = factor(part, 0);
      const float offset = factor(part, 1);
      for (size_t i = 0; i < 32; ++i)
        values[32 * part + i] =
            scale * static_cast<float>(codes[part / 2 * 32 + i] >> (part % 2 * 4) & 15) - offset;
    }
  }
};

/// Sixteen sub-blocks of 16, each with a signed 8-bit scale. In each half of the block, the four runs of 32
/// values share 64 bytes of low nibbles and 32 bytes of top bits.
struct Q6k {
  std::array<uint8_t, 128> low;
  std::array<uint8_t, 64> high;
  std::array<int8_t, 16> scales;
  uint16_t step;

  struct Place {
    size_t low, low_shift, high, high_shift;
  };
  static Place place_of(size_t part) {
    const size_t run = part / 2 % 4;
    return {part / 8 * 64 + part % 4 * 16, run / 2 * 4, part / 8 * 32 + part % 2 * 16, run * 2};
  }
  float scale(size_t part) const { return F16::widen(step) * static_cast<float>(scales[part]); }

  void quantize(const float* values) {
    std::array<float, 16> wanted{};
    for (size_t part = 0; part < 16; ++part) wanted[part] = extreme({values + 16 * part, 16}) / -32;
    step = narrow(extreme(wanted) / -128);
    for (size_t part = 0; part < 16; ++part) {
      scales[part] = static_cast<int8_t>(code_of(wanted[part] * inverse(F16::widen(step)) + 128, 255) - 128);
      const Place at = place_of(part);
      const float to_code = inverse(scale(part));
      for (size_t i = 0; i < 16; ++i) {
        const uint8_t code = code_of(values[16 * part + i] * to_code + 32, 63);
        low[at.low + i] |= (code & 15) << at.low_shift;
        high[at.high + i] |= (code >> 4) << at.high_shift;
      }
    }
  }
  void dequantize(float* values) const {
    for (size_t part = 0; part < 16; ++part) {
      const Place at = place_of(part);
      for (size_t i = 0; i < 16; ++i) {
        const int code = (low[at.low + i] >> at.low_shift & 15) | (high[at.high + i] >> at.high_shift & 3)
                                                                      << 4;
        values[16 * part + i] = scale(part) * static_cast<float>(code - 32);
      }
    }
  }
};

template <class Block>
constexpr BlockCodec codec(std::string_view chunk_type, uint32_t gguf_type) noexcept {
  return {chunk_type, gguf_type, sizeof(Block),
          [](const float* values, std::byte* bytes) {
            Block block{};
            block.quantize(values);
            std::memcpy(bytes, &block, sizeof block);
          },
          [](const std::byte* bytes, float* values) {
            Block block;
            std::memcpy(&block, bytes, sizeof block);
            block.dequantize(values);
          }};
}

}  // namespace

const BlockCodec kQ80 = codec<Q80>("Q80Chunk", 8);
const BlockCodec kQ40 = codec<Q40>("Q40Chunk", 2);
const BlockCodec kQ4k = codec<Q4k>("Q4kChunk", 12);
const BlockCodec kQ6k = codec<Q6k>("Q6kChunk", 14);

}  // namespace memwarp
