#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "hwmodels/compression/compressor.hpp"
#include "hwmodels/compression/tile_deltas.hpp"

namespace memwarp {
namespace {

// The compressor of NVIDIA's Hopper, as the stored sizes of single lines show it. The lengths of the codes
// are the hardware's; the order of their bits is not known, and is our own.

/// A line's code starts with its mode. A mask is over elements of 1, 2 or 4 bytes.
enum LineMode : uint8_t { kMaskOf1, kMaskOf2, kMaskOf4, kRepeats, kFirstOfDeltas };
constexpr unsigned kLineModeBits = 5;
static_assert(kFirstOfDeltas + kDeltaVariants <= 1 << kLineModeBits);
constexpr size_t kRepeatedWords = 4;

struct LinePlan {
  unsigned mode;
  size_t bits;
};

/// A bit for each element, and the elements that are not zero.
template <class Element>
size_t mask_bits(std::span<const uint32_t> line) {
  const std::span<const std::byte> bytes = std::as_bytes(line);
  Element nonzero = 0;  // As narrow as the elements, for the vectors' sake. A line has 128 at most.
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Element)) {
    Element element = 0;
    std::memcpy(&element, &bytes[offset], sizeof element);
    nonzero += element != 0 ? 1 : 0;
  }
  return bytes.size() / sizeof(Element) + 8 * sizeof(Element) * nonzero;
}

LinePlan plan_line(std::span<const uint32_t> line) {
  if (std::equal(line.begin() + kRepeatedWords, line.end(), line.begin()))
    return {kRepeats, 32 * kRepeatedWords};
  LinePlan best{kMaskOf1, mask_bits<uint8_t>(line)};
  const auto consider = [&](LinePlan other) { best = other.bits < best.bits ? other : best; };
  consider({kMaskOf2, mask_bits<uint16_t>(line)});
  consider({kMaskOf4, mask_bits<uint32_t>(line)});
  if (line.size() < kDeltaLineWords) return best;
  if (const auto deltas = plan_deltas(line.first<kDeltaLineWords>()))
    consider({kFirstOfDeltas + deltas->variant, deltas->bits});
  return best;
}

void write_line(std::span<const uint32_t> line, unsigned mode, BitWriter& code) {
  code.put(mode, kLineModeBits);
  if (mode >= kFirstOfDeltas) return write_deltas(line.first<kDeltaLineWords>(), mode - kFirstOfDeltas, code);
  if (mode == kRepeats) {
    for (const uint32_t word : line.first(kRepeatedWords)) code.put(word, 32);
    return;
  }
  const unsigned element_bits = 8U << mode;
  for (const uint32_t word : line) {
    for (unsigned shift = 0; shift < 32; shift += element_bits) {
      const uint64_t element = word >> shift & low_bits(element_bits);
      code.put(element << 1 | (element != 0 ? 1 : 0), element != 0 ? 1 + element_bits : 1);
    }
  }
}

void read_line(BitReader& code, std::span<uint32_t> line) {
  const auto mode = static_cast<unsigned>(code.take(kLineModeBits));
  if (mode >= kFirstOfDeltas) return read_deltas(code, mode - kFirstOfDeltas, line.first<kDeltaLineWords>());
  if (mode == kRepeats) {
    for (size_t index = 0; index < line.size(); ++index)
      line[index] =
          index < kRepeatedWords ? static_cast<uint32_t>(code.take(32)) : line[index - kRepeatedWords];
    return;
  }
  const unsigned element_bits = 8U << mode;
  for (uint32_t& word : line) {
    word = 0;
    for (unsigned shift = 0; shift < 32; shift += element_bits) {
      if (code.take(1) != 0) word |= static_cast<uint32_t>(code.take(element_bits)) << shift;
    }
  }
}

/// The hardware's unit is one line. A larger one is coded line by line, and a smaller one has no deltas.
template <class Word, class Visit>
void for_each_line(std::span<Word> unit, Visit visit) {
  const size_t words = std::min(unit.size(), kDeltaLineWords);
  for (size_t first = 0; first < unit.size(); first += words) visit(unit.subspan(first, words));
}

size_t hopper_bits(std::span<const uint32_t> words) {
  size_t bits = 0;
  for_each_line(words, [&](std::span<const uint32_t> line) { bits += kLineModeBits + plan_line(line).bits; });
  return bits;
}

bool encode_hopper(std::span<const uint32_t> words, BitWriter& code) {
  for_each_line(words, [&](std::span<const uint32_t> line) { write_line(line, plan_line(line).mode, code); });
  return true;
}

void decode_hopper(BitReader& code, std::span<uint32_t> words) {
  for_each_line(words, [&](std::span<uint32_t> line) { read_line(code, line); });
}

}  // namespace

Compressor hopper_compressor() {
  return {
      .name = "hopper",
      .summary = "That of the H100: repeats, zeros of 1, 2 or 4 bytes, and small differences between bytes",
      .encode = encode_hopper,
      .decode = decode_hopper,
      .code_bits = hopper_bits,
      .mode_bits = kLineModeBits};
}

}  // namespace memwarp
