#include "kernels/user/conversion.hpp"

#include <cstring>

namespace memwarp {

std::optional<uint64_t> convert_number(long double value, const ValueType& wanted) {
  if (wanted.range == ValueType::Range::kZeroOrOne && value > 1) return std::nullopt;
  ElementType type = *find_element_type(wanted.number);
  if (wanted.range == ValueType::Range::kEitherSign && value > 0) type.kind = 'u';
  const std::optional<uint64_t> bits = type.bits_of(value);
  const bool vanishes = bits && value != 0 && type.read(reinterpret_cast<const std::byte*>(&*bits)) == 0;
  return vanishes ? std::nullopt : bits;
}

bool would_be_misread(const ElementType& given, const ValueType& wanted) {
  const ElementType* type = find_element_type(wanted.number);
  if (type == nullptr || type == &given || given.kind == 'u') return false;
  if (type->kind == 'u') {
    // No packing splits an element, but any data can be copied as bytes.
    const bool takes_bytes = type->bytes == 1 && wanted.range != ValueType::Range::kZeroOrOne;
    return !takes_bytes && given.bytes > type->bytes;
  }
  return true;
}

bool is_all_zeros(std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (bytes[0] == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace memwarp
