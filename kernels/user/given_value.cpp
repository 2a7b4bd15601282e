#include "kernels/user/given_value.hpp"

#include <algorithm>

#include "common/bits.hpp"
#include "kernels/user/argument_spec.hpp"

namespace memwarp {

GivenValue GivenValue::from_spec(const ArgumentSpec& spec, const DeviceMemory& memory) {
  GivenValue value{.name = spec.name, .type = spec.shape.type};
  if (spec.is_buffer()) {
    const Buffer& buffer = *memory.find(spec.name);
    value.kind = Kind::kBuffer;
    value.address = buffer.address;
    value.contents = buffer.as<std::byte>();
    value.is_random = spec.kind == ArgumentSpec::Kind::kRandom;
  } else if (spec.kind == ArgumentSpec::Kind::kScalar) {
    value.kind = Kind::kScalar;
    std::ranges::copy(std::as_bytes(std::span(&spec.bits, 1)).first(value.type->bytes),
                      std::back_inserter(value.bytes));
  }
  return value;
}

std::vector<std::string> names_of(const std::vector<GivenValue>& values) {
  std::vector<std::string> names(values.size());
  std::ranges::transform(values, names.begin(), &GivenValue::name);
  return names;
}

GivenLayout::GivenLayout(const GivenValue& value) {
  if (value.kind != GivenValue::Kind::kStructure) {
    const bool is_address = value.kind == GivenValue::Kind::kNull || value.kind == GivenValue::Kind::kBuffer;
    leaves.emplace_back(0, &value);
    bytes = is_address ? sizeof(uint64_t) : value.bytes.size();
    alignment = is_address ? sizeof(uint64_t) : value.type->bytes;
    return;
  }
  for (const GivenValue& field : value.fields) {
    const GivenLayout inner(field);
    const uint64_t start = field.offset_bytes.value_or(round_up(bytes, inner.alignment));
    for (const auto& [offset, leaf] : inner.leaves) leaves.emplace_back(start + offset, leaf);
    bytes = std::max(bytes, start + inner.bytes);
    alignment = std::max(alignment, inner.alignment);
  }
  bytes = std::max(bytes, value.structure_bytes.value_or(round_up(bytes, alignment)));
}

}  // namespace memwarp
