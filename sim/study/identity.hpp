#pragma once

#include <ranges>
#include <string>

#include "common/files.hpp"
#include "sim/study/fields.hpp"
#include "traces/ptx/compile/cache.hpp"

namespace memwarp {

template <class Value>
void append_identity(const Value& value, std::string& bytes) {
  for_each_field(value, [&]<class T>(const T& field) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
    } else if constexpr (std::is_same_v<T, fs::path>) {
      append_identity(field.native(), bytes);
    } else if constexpr (std::ranges::range<T>) {
      append_identity(std::size(field), bytes);
      for (const auto& item : field) append_identity(item, bytes);
    } else {
      append_identity(static_cast<bool>(field), bytes);
      if (field) append_identity(*field, bytes);
    }
  });
}

/// A digest of all that the values hold, for telling whether work has been done before. It holds within one
/// build only. A value is a number, a path, or a struct, list, optional or pointer of values.
std::string identity_of(const auto&... values) {
  std::string bytes;
  (append_identity(values, bytes), ...);
  return ptx::digest(bytes);
}

}  // namespace memwarp
