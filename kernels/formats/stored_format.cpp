#include "kernels/formats/stored_format.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "common/bits.hpp"

namespace memwarp {

StoredFormat StoredFormat::of(const Format& format, uint64_t group) {
  if (format.block != nullptr)
    return {format.name, 8.0 * format.block->bytes / format.fixed_group, format.fixed_group};
  if (format.scale == ScaleType::kNone) group = 0;
  return {format.name, 1.0 * info_of(format.element).bits,
          format.fixed_group != 0 ? format.fixed_group : group, 8.0 * Quantizer{&format}.scale_bytes()};
}

StoredFormat StoredFormat::of_integers(uint64_t bits, uint64_t group, bool has_zero_point) {
  return {"int" + std::to_string(bits), static_cast<double>(bits), group,
          static_cast<double>(16 + (has_zero_point ? bits : 0)), has_zero_point};
}

double StoredFormat::bytes(uint64_t rows, uint64_t cols) const {
  const uint64_t length = group == 0 ? cols : group;
  return static_cast<double>(rows * ceil_div(cols, length)) *
         (static_cast<double>(length) * code_bits + group_bits) / 8;
}

const Format& StoredFormat::nearest() const {
  return *std::ranges::min_element(all_formats(), {}, [&](const Format& format) {
    const bool may_stand_in = format.block != nullptr || is_integer(format.element) || format.name == "fp16";
    return std::tuple(format.name != name, !may_stand_in, std::abs(of(format, 0).code_bits - code_bits));
  });
}

std::vector<std::string> with_stored(std::vector<std::string> names) {
  names.emplace_back("stored");
  return names;
}

}  // namespace memwarp
