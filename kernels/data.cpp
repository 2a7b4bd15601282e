#include "kernels/data.hpp"

#include <algorithm>
#include <cstring>

#include "common/bits.hpp"

namespace memwarp {

void fill_coarse_random(std::span<float> values, uint64_t seed, uint64_t first) {
  std::vector<uint64_t> hashes(ceil_div<size_t>(values.size(), 4));
  for (size_t index = 0; index < hashes.size(); ++index) hashes[index] = random_bits(seed, first / 4 + index);
  const auto* bytes = reinterpret_cast<const char*>(hashes.data());
  for (size_t index = 0; index < values.size(); ++index) {
    int16_t piece = 0;
    std::memcpy(&piece, bytes + index * sizeof piece, sizeof piece);
    values[index] = static_cast<float>(piece) * 0x1p-15F;
  }
}

std::vector<std::string> data_patterns() { return {"random", "zeros", "constant", "ramp", "sparse"}; }

void fill_pattern(std::span<float> values, const std::string& pattern, uint64_t seed) {
  const auto fill = [&](auto value_at) {
    for (size_t index = 0; index < values.size(); ++index) values[index] = value_at(index);
  };
  if (pattern == "zeros" || pattern == "constant") {
    std::ranges::fill(values, pattern == "zeros" ? 0.0F : 1.0F);
  } else if (pattern == "ramp") {
    fill([](size_t index) { return static_cast<float>(index); });
  } else if (pattern == "sparse") {
    fill([&](size_t index) { return index % 4 == 0 ? signed_unit(random_bits(seed, index)) : 0.0F; });
  } else {
    fill([&](size_t index) { return signed_unit(random_bits(seed, index)); });
  }
}

}  // namespace memwarp
