#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace memwarp {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"  // GCC takes scoped names to hide those of small_float.hpp.
/// How one number is coded, before any scale. As in elements.cuh.
enum class Element : uint8_t { kF32, kF16, kBf16, kE4m3, kE5m2, kInt8, kInt4, kInt3, kInt2, kNf4, kE2m1 };
#pragma GCC diagnostic pop

struct ElementInfo {
  std::string_view macro;  ///< Its name in elements.cuh.
  uint32_t bits;
  float largest;  ///< What a scale maps a group's largest magnitude to.
};
const ElementInfo& info_of(Element element);

constexpr bool is_integer(Element element) { return element >= Element::kInt8 && element <= Element::kInt2; }
/// An integer's code is its value plus a zero point, which is this unless a group has its own. 0 for floats.
inline float middle_code(Element element) { return is_integer(element) ? info_of(element).largest + 1 : 0; }

/// The codes nearest to `factor` times the values, with ties to even. Formats of 8 bits and fewer saturate.
void encode(Element element, std::span<const float> values, float factor, float zero_point,
            std::span<uint32_t> codes);
void decode(Element element, std::span<const uint32_t> codes, float factor, float zero_point,
            std::span<float> values);

/// The fewest codes that fill whole 32-bit words.
uint32_t packing_unit(Element element);
/// Packs whole units in the order that unpack() in elements.cuh takes them out of.
///
/// Codes of 4 bits and fewer (but nf4's) go in pairs, one in each half of a word, so that one mask takes out
/// two neighbours. Three words hold five pairs of int3 each, and the 16th pair in the top bits of their
/// halves.
void pack_words(Element element, std::span<const uint32_t> codes, std::byte* words);

/// Writes codes of 4 bits or more into an array of them in plain order, from its element `first` on.
void pack_plainly(Element element, std::span<const uint32_t> codes, std::byte* array, uint64_t first);

float largest_magnitude(std::span<const float> values);

}  // namespace memwarp
