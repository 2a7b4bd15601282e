#pragma once

#include <span>

#include "kernels/user/element_type.hpp"
#include "traces/device_memory.hpp"

namespace memwarp {

struct ArgumentSpec;

constexpr uint64_t kMaxValueBytes = 1 << 16;

/// What a user gives for a parameter or a constant, on the command line, in YAML or from Python.
struct GivenValue {
  enum class Kind : uint8_t { kScalar, kNull, kBuffer, kArray, kStructure };

  /// A scalar or null, or the address of the buffer of that name in `memory`.
  static GivenValue from_spec(const ArgumentSpec& spec, const DeviceMemory& memory);

  std::string name;  ///< Empty if only its position counts.
  Kind kind = Kind::kNull;
  const ElementType* type = nullptr;  ///< Of a scalar or of the elements. Null for a buffer of records.
  std::vector<std::byte> bytes;       ///< Of a scalar, or of an array that is passed by value.
  bool is_literal = false;            ///< A scalar whose type the user did not choose.
  uint64_t address = 0;               ///< Of a buffer, as are `contents`.
  std::span<const std::byte> contents;
  bool is_random = false;  ///< Then the contents may not have been made yet.
  std::vector<GivenValue> fields;
  /// Where a structure's own layout is known, and need not be C's.
  std::optional<uint64_t> offset_bytes;
  std::optional<uint64_t> structure_bytes;
};

std::vector<std::string> names_of(const std::vector<GivenValue>& values);

/// The scalars, addresses and arrays of a value, where they lie if it is laid out as it was given.
struct GivenLayout {
  explicit GivenLayout(const GivenValue& value);

  std::vector<std::pair<uint64_t, const GivenValue*>> leaves;
  uint64_t bytes = 0;
  uint64_t alignment = 1;
};

}  // namespace memwarp
