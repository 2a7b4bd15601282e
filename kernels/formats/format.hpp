#pragma once

#include <string>
#include <vector>

#include "kernels/formats/element.hpp"

namespace memwarp {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"  // GCC takes scoped names to hide those of small_float.hpp.
/// How a group's scale is stored. As in elements.cuh.
enum class ScaleType : uint8_t { kNone, kF16, kF32, kE8m0, kE4m3 };
#pragma GCC diagnostic pop

/// A GGUF block, which holds its scales among its codes.
struct BlockCodec {
  std::string_view chunk_type;  ///< What reads it in gemv/gguf_chunks.cuh.
  uint32_t gguf_type;
  uint32_t bytes;
  void (*quantize)(const float* values, std::byte* block);
  void (*dequantize)(const std::byte* block, float* values);
};

struct Format {
  std::string name;
  Element element = Element::kF16;  ///< Unused if there is a `block`.
  ScaleType scale = ScaleType::kNone;
  uint32_t fixed_group = 0;  ///< Zero if any size will do.
  const BlockCodec* block = nullptr;
};

const std::vector<Format>& all_formats();
/// `name` must be one of theirs.
const Format& find_format(std::string_view name);
std::vector<std::string> format_names();

/// A format as one tensor uses it.
struct Quantizer {
  const Format* format;
  bool has_zero_point = false;
  bool scales_groups = true;  ///< If not, `tensor_scale` is the only scale.
  float tensor_scale = 1;

  ScaleType scale_type() const { return scales_groups ? format->scale : ScaleType::kNone; }
  /// Of each group: its scale, then its zero point as an fp16.
  uint32_t scale_bytes() const;
  uint64_t code_bytes(uint64_t values) const;
  bool needs_tensor_scale() const {
    return format->scale == ScaleType::kE4m3 || scale_type() != format->scale;
  }
  void set_tensor_scale(float largest_magnitude);

  /// Codes one group and writes its scale_bytes(). Each value is replaced by the one that is stored. Not for
  /// GGUF's formats.
  void quantize(std::span<float> values, std::span<uint32_t> codes, std::byte* scale) const;
};

std::string_view macro_of(ScaleType type);

}  // namespace memwarp
