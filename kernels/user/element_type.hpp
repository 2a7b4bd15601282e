#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace memwarp {

struct FloatFormat;

constexpr uint64_t kMaxElements = uint64_t{1} << 40;

/// The type of a scalar argument, or of a buffer's elements.
struct ElementType {
  std::string_view name;
  char kind;  ///< As in NumPy: 'u', 'i' or 'f'.
  size_t bytes;
  const FloatFormat* format = nullptr;  ///< For floats narrower than a double.

  bool is_float() const { return kind == 'f'; }
  /// A float is rounded to the nearest. Empty if the number is out of range, or no integer where one is
  /// needed.
  std::optional<uint64_t> bits_of(long double value) const;
  /// The bits of a number in text. Empty if it is none, or out of range.
  std::optional<uint64_t> parse(std::string_view text) const;
  /// The bits of a float nearest to `value`.
  uint64_t encode(double value) const;
  long double read(const std::byte* element) const;
};

const std::vector<ElementType>& element_types();
/// Null if there is none.
const ElementType* find_element_type(std::string_view name);

}  // namespace memwarp
