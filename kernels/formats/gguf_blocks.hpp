#pragma once

#include "kernels/formats/format.hpp"

/// GGUF's quantized blocks, byte for byte. q8_0 and q4_0 are also rounded as ggml rounds them. The other two
/// take their scales from each sub-block's extremes, where ggml searches for slightly better ones.
namespace memwarp {

extern const BlockCodec kQ80;
extern const BlockCodec kQ40;
extern const BlockCodec kQ4k;
extern const BlockCodec kQ6k;

/// A sub-block's scale (`kind` 0) or offset (1) in q4_k and q5_k. The 12 bytes hold the six bits of
/// sub-blocks 0 to 3, scales then offsets, under the top two of 4 to 7; then their low four.
inline int six_bit_factor(const uint8_t* factors, size_t part, size_t kind) {
  const int own = factors[4 * kind + part % 4];
  return part < 4 ? own & 63 : (own >> 6) << 4 | (factors[4 + part] >> (4 * kind) & 15);
}

/// The format of GGUF's quantized type with this number, or null. Those that no kernel of the library takes
/// are not among all_formats(), and can only be dequantized.
const Format* find_gguf_format(uint32_t type);

}  // namespace memwarp
