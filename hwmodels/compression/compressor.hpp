#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hwmodels/compression/bit_stream.hpp"

namespace memwarp {

/// A compressed unit starts with a header, which names the algorithm and may hold a mode of it.
constexpr unsigned kUnitHeaderBits = 8;
constexpr unsigned kMaxModeBits = 5;

/// A lossless code for one compression unit: 8 to 128 words of 32 bits, and a power of two of them.
///
/// A file algorithms/NAME.cpp that defines `Compressor NAME_compressor()` is found by the build.
struct Compressor {
  std::string name;
  std::string summary;
  /// Returns false if it has no code for these words.
  bool (*encode)(std::span<const uint32_t> words, BitWriter& code);
  void (*decode)(BitReader& code, std::span<uint32_t> words);
  /// Optional: the length of the code, found faster than by writing it. Only a built-in one's is trusted.
  size_t (*code_bits)(std::span<const uint32_t> words) = nullptr;
  /// How many of the code's first bits ride in the unit's header, up to kMaxModeBits.
  unsigned mode_bits = 0;
  /// Cleared by register_compressor(), so that its codes are checked as they are used.
  bool is_built_in = true;
};

/// An error unless `code` decodes to exactly these words.
void require_lossless(const Compressor& compressor, std::span<const uint32_t> words, const BitWriter& code);

const std::deque<Compressor>& all_compressors();
std::vector<std::string> compressor_names();
/// Null if there is none of that name.
const Compressor* find_compressor(std::string_view name);
/// Adds an algorithm of a program's own. Call it before any thread uses the others. One that does not
/// decode what it has encoded is refused.
void register_compressor(Compressor compressor);

/// Defined by the build.
std::deque<Compressor> builtin_compressors();

}  // namespace memwarp
