#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "hwmodels/compression/bit_stream.hpp"

// The delta code of Hopper's compressor. It takes a line for two tiles of 4 x 4 pixels, whose bytes are the
// lanes red, green, blue and alpha, and stores each byte's difference from that of a neighbouring pixel.
namespace memwarp {

constexpr size_t kDeltaLineWords = 32;
constexpr unsigned kDeltaVariants = 16;

struct DeltaPlan {
  unsigned variant;  ///< Under kDeltaVariants. It is not part of the code, and the reader must be told it.
  unsigned bits;
};

/// The shortest variant. Empty if a tile is longer than the hardware allows.
std::optional<DeltaPlan> plan_deltas(std::span<const uint32_t, kDeltaLineWords> line);
void write_deltas(std::span<const uint32_t, kDeltaLineWords> line, unsigned variant, BitWriter& code);
void read_deltas(BitReader& code, unsigned variant, std::span<uint32_t, kDeltaLineWords> line);

}  // namespace memwarp
