#pragma once

#include <array>
#include <cstdint>
#include <vector>

/// The code books of GGUF's types with under four bits. An index stands for eight values, or in iq3 for four.
namespace memwarp {

using Grid = std::vector<std::array<int8_t, 8>>;

const Grid& iq1_s_grid();
const Grid& iq2_xxs_grid();
const Grid& iq2_xs_grid();
const Grid& iq2_s_grid();
const Grid& iq3_xxs_grid();
const Grid& iq3_s_grid();

}  // namespace memwarp
