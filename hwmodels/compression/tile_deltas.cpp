#include "hwmodels/compression/tile_deltas.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace memwarp {
namespace {

constexpr size_t kTileWords = 16;
constexpr size_t kPairs = kTileWords / 2;
constexpr size_t kLanes = 4;
enum Lane : uint8_t { kRed, kGreen, kBlue, kAlpha };

/// The first tile's root is stored as it is, and predicts that of the second.
constexpr size_t kRoot = 5;
constexpr std::array<uint8_t, kTileWords> kParent{1, 5, 6, 2, 5, 5, 5, 6, 9, 5, 9, 10, 13, 9, 10, 14};
constexpr std::array<uint8_t, kTileWords> kParentsFirst{5, 1, 4, 6, 9, 0, 2, 7, 8, 10, 13, 3, 11, 12, 14, 15};
/// Two words whose deltas may share a width lie kPairs apart here. The root comes last, so that the first
/// tile can leave it out.
constexpr std::array<uint8_t, kTileWords> kPaired{0, 3, 8, 11, 1, 13, 6, 9, 4, 7, 12, 15, 2, 14, 10, kRoot};
/// In bits. Measurements show these limits, but not their reason.
constexpr std::array<unsigned, 2> kTileRoom{330, 334};
constexpr unsigned kWidthBits = 3;

/// A variant has these for each tile.
enum TileChoice : uint8_t { kLessGreen = 1, kFlatAlpha = 2 };
constexpr unsigned kTileChoiceBits = 2;

/// Four lanes of each word, in the order of kPaired.
using Deltas = std::array<uint8_t, kTileWords * kLanes>;
using TileWords = std::array<uint32_t, kTileWords>;
using PerLane = std::array<uint8_t, kLanes>;

constexpr size_t deltas_in(size_t tile) { return tile == 0 ? kTileWords - 1 : kTileWords; }

Deltas deltas_of(std::span<const uint32_t, kDeltaLineWords> line, size_t tile) {
  TileWords words;
  TileWords parents;
  for (size_t index = 0; index < kTileWords; ++index) {
    words[index] = line[tile * kTileWords + kPaired[index]];
    parents[index] = line[tile * kTileWords + kParent[kPaired[index]]];
  }
  parents.back() = line[kRoot];
  auto deltas = std::bit_cast<Deltas>(words);
  const auto predicted = std::bit_cast<Deltas>(parents);
  for (size_t index = 0; index < deltas.size(); ++index) deltas[index] -= predicted[index];
  return deltas;
}

/// Adds lane by lane, with no carry between them.
constexpr uint32_t add_lanes(uint32_t a, uint32_t b) {
  constexpr uint32_t kTopBits = 0x80808080;
  return ((a & ~kTopBits) + (b & ~kTopBits)) ^ ((a ^ b) & kTopBits);
}

/// Adds `sign` times green to red and blue.
Deltas add_green(const Deltas& deltas, int sign) {
  auto words = std::bit_cast<TileWords>(deltas);
  for (uint32_t& word : words) {
    const uint32_t green = (word >> 8) * sign & 0xff;
    word = add_lanes(word, green | green << 16);
  }
  return std::bit_cast<Deltas>(words);
}

/// Makes a word's red and blue a pair: the first word's in lane red, the second's in lane blue. It is its own
/// inverse.
Deltas regroup(const Deltas& deltas, size_t tile) {
  auto words = std::bit_cast<TileWords>(deltas);
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const uint32_t moved = pair + kPairs < deltas_in(tile) ? 0xff : 0;
    const uint32_t difference = (words[pair] >> 16 ^ words[pair + kPairs]) & moved;
    words[pair] ^= difference << 16;
    words[pair + kPairs] ^= difference;
  }
  return std::bit_cast<Deltas>(words);
}

Deltas less_green(const Deltas& deltas, size_t tile) { return regroup(add_green(deltas, -1), tile); }

/// The bits of each pair's wider delta as a signed byte: 0 for zeros, or else 2 to 8.
class PairWidths {
 public:
  PairWidths(const Deltas& deltas, size_t tile) : count_(deltas_in(tile)) {
    for (size_t index = 0; index < widths_.size(); ++index) {
      const auto first = static_cast<int8_t>(deltas[index]);
      const auto second = static_cast<int8_t>(deltas[index + widths_.size()]);
      const auto magnitude =
          static_cast<int8_t>((first < 0 ? ~first : first) | (second < 0 ? ~second : second));
      // Comparisons are vectorised, and a count of leading zeros is not.
      widths_[index] = ((first | second) != 0 ? 2 : 0) + (magnitude > 1) + (magnitude > 3) + (magnitude > 7) +
                       (magnitude > 15) + (magnitude > 31) + (magnitude > 63);
    }
    uint32_t sums = 0;
    for (const uint32_t lanes : std::bit_cast<std::array<uint32_t, kPairs>>(widths_)) sums += lanes;
    sums_ = std::bit_cast<PerLane>(sums);
    auto widest = widths_;
    for (size_t index = 0; index < 16; ++index) widest[index] = std::max(widest[index], widest[index + 16]);
    for (size_t index = 0; index < 8; ++index) widest[index] = std::max(widest[index], widest[index + 8]);
    for (size_t lane = 0; lane < kLanes; ++lane)
      widest_[lane] = std::max(widest[lane], widest[lane + kLanes]);
  }

  unsigned of_pair(size_t pair, size_t lane) const { return widths_[pair * kLanes + lane]; }
  unsigned widest(size_t lane) const { return widest_[lane]; }
  bool are_per_pair(size_t lane) const { return bits_per_pair(lane) < bits_at_widest(lane); }
  /// A flag, then either one width for the lane or one for each pair, and the deltas.
  unsigned bits(size_t lane) const { return 1 + std::min(bits_per_pair(lane), bits_at_widest(lane)); }

 private:
  unsigned bits_at_widest(size_t lane) const { return kWidthBits + count_ * widest_[lane]; }
  unsigned bits_per_pair(size_t lane) const {
    return kPairs * kWidthBits + 2 * sums_[lane] - (kTileWords - count_) * of_pair(kPairs - 1, lane);
  }

  std::array<uint8_t, kPairs * kLanes> widths_;
  PerLane sums_;
  PerLane widest_;
  unsigned count_;
};

void write_lane(const Deltas& deltas, const PairWidths& widths, size_t tile, size_t lane, BitWriter& code) {
  const bool per_pair = widths.are_per_pair(lane);
  code.put(per_pair ? 1 : 0, 1);
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const unsigned width = per_pair ? widths.of_pair(pair, lane) : widths.widest(lane);
    if (per_pair || pair == 0) code.put(width == 0 ? 0 : width - 1, kWidthBits);
    for (size_t word = pair; width != 0 && word < deltas_in(tile); word += kPairs)
      code.put(deltas[word * kLanes + lane], width);
  }
}

void read_lane(BitReader& code, size_t tile, size_t lane, Deltas& deltas) {
  const bool per_pair = code.take(1) != 0;
  unsigned width = 0;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    if (per_pair || pair == 0) {
      const auto stored = static_cast<unsigned>(code.take(kWidthBits));
      width = stored == 0 ? 0 : stored + 1;
    }
    for (size_t word = pair; width != 0 && word < deltas_in(tile); word += kPairs)
      deltas[word * kLanes + lane] = static_cast<uint8_t>(sign_extend(code.take(width), width));
  }
}

/// A flat alpha in the first tile is all zeros or all ones, and one bit tells which.
constexpr unsigned root_bits(unsigned variant) { return (variant & kFlatAlpha) != 0 ? 25 : 32; }
constexpr size_t coded_lanes(unsigned choices) { return (choices & kFlatAlpha) != 0 ? kLanes - 1 : kLanes; }

DeltaPlan plan_tile(std::span<const uint32_t, kDeltaLineWords> line, size_t tile) {
  const Deltas deltas = deltas_of(line, tile);
  const PairWidths plain(deltas, tile);
  const PairWidths mixed(less_green(deltas, tile), tile);
  const unsigned plain_bits = plain.bits(kRed) + plain.bits(kBlue);
  const unsigned mixed_bits = mixed.bits(kRed) + mixed.bits(kBlue);
  const uint32_t root_alpha = line[kRoot] >> 24;
  const bool is_flat = plain.widest(kAlpha) == 0 && (tile != 0 || root_alpha == 0 || root_alpha == 0xff);
  const unsigned choices = (mixed_bits < plain_bits ? kLessGreen : 0) | (is_flat ? kFlatAlpha : 0);
  return {choices, (tile == 0 ? root_bits(choices) : 0) + plain.bits(kGreen) +
                       std::min(plain_bits, mixed_bits) + (is_flat ? 0 : plain.bits(kAlpha))};
}

}  // namespace

[[gnu::flatten]] std::optional<DeltaPlan> plan_deltas(std::span<const uint32_t, kDeltaLineWords> line) {
  const DeltaPlan first = plan_tile(line, 0);
  if (first.bits > kTileRoom[0]) return std::nullopt;
  const DeltaPlan second = plan_tile(line, 1);
  if (second.bits > kTileRoom[1]) return std::nullopt;
  return DeltaPlan{first.variant | second.variant << kTileChoiceBits, first.bits + second.bits};
}

void write_deltas(std::span<const uint32_t, kDeltaLineWords> line, unsigned variant, BitWriter& code) {
  code.put(line[kRoot], root_bits(variant));
  for (size_t tile = 0; tile < 2; ++tile) {
    const unsigned choices = variant >> (tile * kTileChoiceBits);
    Deltas deltas = deltas_of(line, tile);
    if ((choices & kLessGreen) != 0) deltas = less_green(deltas, tile);
    const PairWidths widths(deltas, tile);
    for (size_t lane = 0; lane < coded_lanes(choices); ++lane) write_lane(deltas, widths, tile, lane, code);
  }
}

void read_deltas(BitReader& code, unsigned variant, std::span<uint32_t, kDeltaLineWords> line) {
  const auto root = static_cast<uint32_t>(sign_extend(code.take(root_bits(variant)), root_bits(variant)));
  for (size_t tile = 0; tile < 2; ++tile) {
    const unsigned choices = variant >> (tile * kTileChoiceBits);
    Deltas deltas{};
    for (size_t lane = 0; lane < coded_lanes(choices); ++lane) read_lane(code, tile, lane, deltas);
    if ((choices & kLessGreen) != 0) deltas = add_green(regroup(deltas, tile), 1);

    const std::span<uint32_t> words = line.subspan(tile * kTileWords, kTileWords);
    const auto paired = std::bit_cast<TileWords>(deltas);
    for (size_t index = 0; index < kTileWords; ++index) words[kPaired[index]] = paired[index];
    for (const size_t word : kParentsFirst)
      words[word] = add_lanes(words[word], word == kRoot ? root : words[kParent[word]]);
  }
}

}  // namespace memwarp
