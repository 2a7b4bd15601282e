#pragma once

#include <span>
#include <string>
#include <vector>

namespace memwarp {

/// Uniform in [-1, 1), with 16 bits of resolution: four values for each hash, as weights are many.
/// `first`, the index of the first value in the sequence `seed`, must be a multiple of 4.
void fill_coarse_random(std::span<float> values, uint64_t seed, uint64_t first = 0);

/// The choices of a `data` parameter.
std::vector<std::string> data_patterns();
void fill_pattern(std::span<float> values, const std::string& pattern, uint64_t seed);

}  // namespace memwarp
