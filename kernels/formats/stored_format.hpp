#pragma once

#include <compare>
#include <string>

#include "kernels/formats/format.hpp"

namespace memwarp {

/// How a model keeps a matrix. No kernel of the library need take it.
struct StoredFormat {
  /// One of the library's. `group` counts only where the format leaves it open.
  static StoredFormat of(const Format& format, uint64_t group);
  /// Integers with an fp16 scale for each group, and perhaps a zero point as wide as they are.
  static StoredFormat of_integers(uint64_t bits, uint64_t group, bool has_zero_point);

  /// Rows are filled up to whole groups.
  double bytes(uint64_t rows, uint64_t cols) const;
  /// The library's format of this name, or else the GGUF or integer format that is nearest in size.
  const Format& nearest() const;
  auto operator<=>(const StoredFormat&) const = default;

  std::string name;
  double code_bits = 0;  ///< Of each weight. In a GGUF block, with its share of the scales.
  uint64_t group = 0;    ///< Zero is a whole row.
  double group_bits = 0;
  bool has_zero_point = false;
};

/// The choices of a `format` that may also be left as the file has it.
std::vector<std::string> with_stored(std::vector<std::string> names);

}  // namespace memwarp
