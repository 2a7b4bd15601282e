#include "kernels/gemv/layout.hpp"

#include <map>
#include <numeric>

#include "common/bits.hpp"

namespace memwarp {

WeightLayout::WeightLayout(const Parameters& parameters)
    : rows(parameters.number("rows")),
      bits(std::map<std::string, uint64_t>{{"fp16", 16}, {"int8", 8}, {"int4", 4}}.at(
          parameters.choice("format"))),
      group(parameters.number("group") != 0 ? parameters.number("group")
                                            : round_up<uint64_t>(parameters.number("cols"), 32)),
      groups(ceil_div(parameters.number("cols"), group)),
      inline_scales(bits != 16 && parameters.choice("scales") == "inline") {
  const uint64_t align = std::max<uint64_t>(parameters.number("align"), 1);
  const uint64_t pad = parameters.number("pad");
  const uint64_t slot = round_up(group_bytes() + (inline_scales ? kScaleBytes : 0), align);
  if (parameters.choice("layout") == "column") {
    strides = {kTileRows * slot, slot, round_up(rows * slot + pad, align)};
    bytes = groups * strides.group;
  } else if (parameters.choice("layout") == "interleaved") {
    strides = {round_up(kTileRows * (groups * slot + pad), align), slot, kTileRows * slot};
    bytes = ceil_div(rows, kTileRows) * strides.tile;
  } else {
    const uint64_t row_bytes = round_up(groups * slot + pad, align);
    strides = {kTileRows * row_bytes, row_bytes, slot};
    bytes = rows * row_bytes;
  }
  if (bits != 16 && !inline_scales) separate_scale_bytes = rows * groups * kScaleBytes;
}

uint64_t WeightLayout::chunk_bytes() const { return std::gcd<uint64_t>(group_bytes(), 16); }

uint64_t WeightLayout::load_bytes() const {
  return std::gcd(std::gcd(chunk_bytes(), strides.group), std::gcd(strides.tile, strides.row));
}

}  // namespace memwarp
