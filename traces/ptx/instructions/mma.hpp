#pragma once

#include <algorithm>
#include <bit>

#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/half.hpp"

/// What `mma.sync` and `mma.sp` compute, with the fragment layouts of the PTX ISA.
namespace memwarp::ptx {

enum class MmaElement : uint8_t { kF16, kBf16, kTf32, kE4m3, kE5m2, kS8, kU8, kS4, kU4, kB1, kF64 };

constexpr int bits_of(MmaElement element) {
  return std::array{16, 16, 32, 8, 8, 8, 8, 4, 4, 1, 64}[static_cast<size_t>(element)];
}

/// The value of the element in the low bits.
inline float widen_element(MmaElement element, uint32_t bits) {
  switch (element) {
    case MmaElement::kF16:
      return F16::widen(bits);
    case MmaElement::kE5m2:
      return F16::widen(bits << 8);
    case MmaElement::kE4m3:
      return 256 * F16::widen((bits & 0x7f) == 0x7f ? kHalfNan : (bits & 0x80) << 8 | (bits & 0x7f) << 7);
    case MmaElement::kS8:
      return static_cast<int8_t>(bits);
    case MmaElement::kU8:
      return static_cast<uint8_t>(bits);
    default:
      return std::bit_cast<float>(bits << (32 - bits_of(element)) & 0xffffe000);
  }
}

/// D = A B + C, with A of 16 or 8 rows and B of 8 columns. It is the operation's mode.
struct MmaForm {
  MmaElement a = MmaElement::kF16;
  MmaElement b = MmaElement::kF16;
  uint16_t k : 9 = 0;  ///< A's columns, before any are left out.
  bool half_height : 1 = false;
  bool half_sums : 1 = false;  ///< C and D are f16.
  bool saturates : 1 = false;
  bool sparse : 1 = false;
  bool exclusive_or : 1 = false;  ///< Of single bits, in place of their product.
  uint8_t selector : 2 = 0;

  bool is_integer() const { return a >= MmaElement::kS8 && a <= MmaElement::kB1; }
  int row_groups() const { return half_height ? 1 : 2; }
  int b_registers() const { return k * std::min(bits_of(b), 32) / 128; }
  int a_registers() const { return b_registers() * row_groups() / (sparse ? 2 : 1); }
  int sum_registers() const { return row_groups() * (half_sums ? 1 : 2); }
  /// How many of each four lanes hold metadata.
  int metadata_lanes() const { return std::max(k * bits_of(a) / (bits_of(a) > 8 ? 256 : 128), 1); }
};

/// The operands are D, A, B, C and, if the form is sparse, the metadata.
Handler mma_handler(const MmaForm& form);
/// The same for the commonest form, with the host's own conversions. Null for the others.
Handler native_mma_handler(const MmaForm& form);
/// The same for single bits and for doubles. Null for the others.
Handler bit_or_double_mma_handler(const MmaForm& form);
/// The same for any form but those of single bits and doubles.
Handler general_mma_handler(const MmaForm& form);

/// Whether these registers of f16 values hold something, but nothing above the smallest normal exponent.
inline bool is_faint(const Op& op, const Warp& warp, int first, int registers) {
  constexpr uint32_t kHigherExponents = 0x78007800;
  if ((read_lane<uint32_t>(warp.row(op, first), 0) & kHigherExponents) != 0) return false;
  uint32_t seen = 0;
  for (int index = first; index < first + registers; ++index) {
    const std::byte* row = warp.row(op, index);
    for (size_t lane = 0; lane < kWarpSize; ++lane) seen |= read_lane<uint32_t>(row, lane);
  }
  return (seen & kHigherExponents) == 0 && (seen & 0x7fff7fff) != 0;
}
/// A tensor core lines its products up by their factors' exponents and drops what falls off the end. This
/// does the same, slowly, for where floats would differ by more than their rounding: an operand is faint, or
/// a product overflows. For elements of 16 or 32 bits, with f32 sums.
[[gnu::noinline]] void multiply_aligned(const Op& op, Warp& warp);

struct Node;
class Decoder;
MmaElement take_element(Decoder& d);

/// Decodes an `mma` that has a `.kind`, and returns whether this one has.
bool decode_narrow_mma(Decoder& d);
/// A product of this form, on the node's registers.
void emit_mma(Decoder& d, const MmaForm& form, Node node);
/// An `ldmatrix` of as many matrices as the node has outputs.
void emit_load_matrices(Decoder& d, Node node, bool transposed);

/// A fault if only some of the lanes are active.
void require_whole_warp(const Op& op, Warp& warp);

}  // namespace memwarp::ptx
