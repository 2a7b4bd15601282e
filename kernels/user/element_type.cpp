#include "kernels/user/element_type.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "common/bits.hpp"
#include "common/small_float.hpp"
#include "common/text.hpp"

namespace memwarp {

const std::vector<ElementType>& element_types() {
  static const std::vector<ElementType> types{
      {"u8", 'u', 1},         {"i8", 'i', 1},           {"u16", 'u', 2},        {"i16", 'i', 2},
      {"u32", 'u', 4},        {"i32", 'i', 4},          {"u64", 'u', 8},        {"i64", 'i', 8},
      {"f16", 'f', 2, &kF16}, {"bf16", 'f', 2, &kBf16}, {"f32", 'f', 4, &kF32}, {"f64", 'f', 8}};
  return types;
}

const ElementType* find_element_type(std::string_view name) {
  const auto found = std::ranges::find(element_types(), name, &ElementType::name);
  return found == element_types().end() ? nullptr : &*found;
}

uint64_t ElementType::encode(double value) const {
  if (bytes == sizeof(float)) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return format != nullptr ? format->encode(value) : std::bit_cast<uint64_t>(value);
}

std::optional<uint64_t> ElementType::bits_of(long double value) const {
  if (is_float()) {
    const uint64_t bits = encode(static_cast<double>(value));
    const bool overflows = std::isinf(read(reinterpret_cast<const std::byte*>(&bits))) != std::isinf(value);
    return overflows ? std::nullopt : std::optional(bits);
  }
  const uint64_t all = low_bits(static_cast<unsigned>(8 * bytes));
  const long double largest = kind == 'i' ? all >> 1 : all;
  const long double least = kind == 'i' ? -largest - 1 : 0;
  if (value != std::trunc(value) || value < least || value > largest) return std::nullopt;
  return static_cast<uint64_t>(static_cast<Int128>(value)) & all;
}

std::optional<uint64_t> ElementType::parse(std::string_view text) const {
  if (is_float()) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const std::string word = lower_case(text);
    if (word == "inf" || word == "-inf") return encode(word == "inf" ? kInfinity : -kInfinity);
    if (word == "nan") return encode(std::numeric_limits<double>::quiet_NaN());
    const auto value = parse_number(text);
    return value ? bits_of(*value) : std::nullopt;
  }
  if (const auto value = parse_unsigned(text)) return bits_of(*value);
  const auto negative = parse_integer(text);
  return negative ? bits_of(*negative) : std::nullopt;
}

long double ElementType::read(const std::byte* element) const {
  uint64_t bits = 0;
  std::memcpy(&bits, element, bytes);
  if (is_float())
    return format != nullptr ? format->decode(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  const size_t spare = 64 - 8 * bytes;
  return kind == 'u' ? static_cast<long double>(bits)
                     : static_cast<long double>(static_cast<int64_t>(bits << spare) >> spare);
}

}  // namespace memwarp
