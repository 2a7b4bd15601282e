#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace memwarp {

/// Packs one group of weights as gemv.cu reads them, and replaces each weight by the value that is stored.
/// Returns the bits of the group's fp16 scale.
///
/// 16 bits is plain fp16. With 8 or 4, a code is round(weight / scale) plus half the range. The eight 4-bit
/// codes of a word are in the order 0 2 4 6 1 3 5 7, so that one mask takes out two neighbours.
uint16_t quantize_group(std::span<float> weights, uint64_t bits, std::byte* packed);

}  // namespace memwarp
