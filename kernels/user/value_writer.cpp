#include "kernels/user/value_writer.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "kernels/user/conversion.hpp"
#include "kernels/user/name_matching.hpp"

namespace memwarp {
namespace {

using Given = GivenValue::Kind;
using Wanted = ValueType::Kind;

bool is_single(const GivenValue& value) {
  return value.kind != Given::kArray && value.kind != Given::kStructure;
}

/// What a structure with one field comes down to.
const ValueType& unwrapped(const ValueType& type) {
  const ValueType* inner = &type;
  while (inner->kind == Wanted::kStructure && inner->parts.size() == 1 &&
         inner->parts[0].bytes == inner->bytes)
    inner = inner->parts.data();
  return *inner;
}

bool has_parts(const ValueType& type) {
  return type.kind == Wanted::kArray || type.kind == Wanted::kStructure;
}

/// The number or pointer that holds a byte, and how far into it that byte lies. Null in padding, and where
/// nothing is known.
std::pair<const ValueType*, uint64_t> part_at(const ValueType& type, uint64_t offset) {
  if (type.kind == Wanted::kNumber || type.kind == Wanted::kPointer) return {&type, offset};
  if (type.kind == Wanted::kArray) return part_at(type.parts[0], offset % type.parts[0].bytes);
  for (const ValueType& field : type.parts) {
    if (offset - field.offset_bytes < field.bytes) return part_at(field, offset - field.offset_bytes);
  }
  return {nullptr, 0};
}

/// Where a value goes.
struct Slot {
  const ValueType& type;
  uint64_t offset;
  std::string path;  ///< Such as "signal.length".
  bool may_be_short = false;
};

/// Writes one argument or constant.
class ValueWriter {
 public:
  ValueWriter(const GivenValue& whole, const Destination& destination, std::vector<MistypedZeros>& zeros)
      : whole_(&whole), destination_(&destination), zeros_(&zeros) {}

  ptx::Argument write_whole() {
    const ValueType& type = destination_->type;
    argument_ = {.name = whole_->name, .is_untyped = true};
    if (type.bytes > kMaxValueBytes) throw InputError("{} is larger than 64 KiB", destination_->subject);
    write(*whole_, {type, 0, "", destination_->is_constant});
    if (!destination_->is_constant) argument_.bytes.resize(type.bytes);
    return std::move(argument_);
  }

 private:
  void write(const GivenValue& value, const Slot& slot) {
    const ValueType& inner = unwrapped(slot.type);
    if (inner.kind == Wanted::kPointer && value.kind != Given::kStructure)
      return write_pointer(value, {inner, slot.offset, slot.path});
    if (inner.kind == Wanted::kNumber && is_single(value))
      return write_number(value, {inner, slot.offset, slot.path});
    if (value.kind != Given::kStructure || !write_by_parts(value, slot)) write_as_laid_out(value, slot);
  }

  std::string mistake(const Slot& slot, const std::string& given, const std::string& wanted) const {
    const std::string whole = destination_->is_constant ? "the variable" : "the parameter";
    return fmt::format("{} {} {}, but {}{} {}", destination_->subject, slot.path.empty() ? "is" : "holds",
                       given, slot.path.empty() ? whole : "'" + slot.path + "'",
                       slot.type.spelling.empty() ? "" : " (" + slot.type.spelling + ")", wanted);
  }
  [[noreturn]] void fail(const Slot& slot, const std::string& given, const std::string& wanted) const {
    throw InputError("{}", mistake(slot, given, wanted));
  }

  void put(uint64_t offset, std::span<const std::byte> bytes) {
    argument_.bytes.resize(std::max(argument_.bytes.size(), offset + bytes.size()));
    std::ranges::copy(bytes, argument_.bytes.data() + offset);
  }
  void put_bits(uint64_t offset, uint64_t bits, size_t bytes) {
    put(offset, std::as_bytes(std::span(&bits, 1)).first(bytes));
  }
  void put_as_given(uint64_t offset, const GivenValue& value) {
    if (value.kind == Given::kScalar || value.kind == Given::kArray) return put(offset, value.bytes);
    if (value.kind == Given::kBuffer) argument_.inner_pointers.push_back(offset);
    put_bits(offset, value.address, sizeof value.address);
  }

  void write_pointer(const GivenValue& value, const Slot& slot) {
    if (value.kind == Given::kArray)
      fail(slot, "an array by value", "is a pointer. List the array under 'buffers' to pass its address");
    if (value.kind == Given::kScalar) {
      // A NumPy record has no other way to say null.
      const bool means_null =
          is_all_zeros(value.bytes) && !value.type->is_float() && (value.is_literal || &value != whole_);
      if (!means_null) fail(slot, "a scalar", "is a pointer");
      return put_bits(slot.offset, 0, slot.type.bytes);
    }
    if (value.kind == Given::kBuffer && value.type != nullptr && would_be_misread(*value.type, slot.type)) {
      const std::string text = mistake(slot, fmt::format("a buffer of {}", value.type->name),
                                       fmt::format("points to {}", slot.type.number));
      if (value.is_random || !is_all_zeros(value.contents))
        throw InputError("{}. Give {} values, or an unsigned type if their bits are meant", text,
                         slot.type.number);
      zeros_->push_back({value.contents, text});
    }
    put_as_given(slot.offset, value);
  }

  void write_number(const GivenValue& value, const Slot& slot) {
    const ValueType& type = slot.type;
    if (value.kind != Given::kScalar) {
      if (!type.may_be_address || type.bytes != sizeof value.address || type.number == "f64")
        fail(slot, value.kind == Given::kNull ? "null" : "a buffer", "is a scalar");
      return put_as_given(slot.offset, value);
    }
    // A NaN keeps its payload.
    if (value.type->name == type.number && value.type->is_float()) return put_as_given(slot.offset, value);
    const long double number = value.type->read(value.bytes.data());
    const auto bits = convert_number(number, type);
    if (!bits)
      fail(slot,
           value.type->is_float() ? fmt::format("{}", static_cast<double>(number))
                                  : fmt::format("{:.0f}", number),
           "cannot hold that");
    put_bits(slot.offset, *bits, type.bytes);
  }

  /// Each field to a field or an element of the type. False if they do not correspond.
  bool write_by_parts(const GivenValue& value, const Slot& slot) {
    const ValueType& type = slot.type;
    const bool is_array = type.kind == Wanted::kArray;
    const size_t count = value.fields.size();
    const size_t places = is_array ? type.bytes / type.parts[0].bytes : type.parts.size();
    if (!has_parts(type) || count > places || (count < places && !(is_array && slot.may_be_short)))
      return false;
    const std::vector<size_t> order =
        is_array ? std::vector<size_t>() : match_names(names_of(value.fields), type.parts);
    const auto field_for = [&](size_t index) -> const GivenValue& {
      return value.fields[is_array ? index : order[index]];
    };
    for (size_t index = 0; index < count; ++index) {
      const GivenValue& field = field_for(index);
      const ValueType& part = unwrapped(type.parts[is_array ? 0 : index]);
      const bool takes_any_size =
          field.kind == Given::kStructure ? has_parts(part) : is_single(field) && !has_parts(part);
      if (!takes_any_size && GivenLayout(field).bytes != part.bytes) return false;
    }
    for (size_t index = 0; index < count; ++index) {
      const ValueType& part = type.parts[is_array ? 0 : index];
      const std::string path = is_array ? fmt::format("{}[{}]", slot.path, index)
                                        : slot.path + (slot.path.empty() ? "" : ".") + part.name;
      // A union is as large as its largest member.
      write(field_for(index), {part, slot.offset + (is_array ? index * part.bytes : part.offset_bytes), path,
                               part.kind == Wanted::kBytes && part.bytes > 2});
    }
    return true;
  }

  void write_as_laid_out(const GivenValue& value, const Slot& slot) {
    if (value.is_literal && is_all_zeros(value.bytes)) return;
    if (value.is_literal)
      fail(slot, "a plain number", "is not known to be one. Give a NumPy scalar or record of its type");
    const GivenLayout layout(value);
    if (layout.bytes > slot.type.bytes || (layout.bytes < slot.type.bytes && !slot.may_be_short))
      fail(slot, fmt::format("{} bytes", layout.bytes), fmt::format("has {} bytes", slot.type.bytes));
    for (const auto& [offset, leaf] : layout.leaves) {
      const auto named = std::ranges::find(slot.type.parts, leaf->name, &ValueType::name);
      const bool is_own_field =
          std::ranges::count(value.fields, leaf, [](const GivenValue& field) { return &field; }) != 0;
      if (is_own_field && !leaf->name.empty() && named != slot.type.parts.end() &&
          named->offset_bytes != offset)
        fail(slot, fmt::format("a structure with '{}' at byte {}", leaf->name, offset),
             fmt::format("has it at byte {}", named->offset_bytes));
      write_leaf(*leaf, offset, slot);
    }
  }

  void write_leaf(const GivenValue& leaf, uint64_t offset, const Slot& slot) {
    const auto [part, within] = part_at(slot.type, offset);
    if (part != nullptr && is_single(leaf) && within == 0 && part->bytes == GivenLayout(leaf).bytes)
      return write(leaf, {*part, slot.offset + offset, fmt::format("{}+{}", slot.path, offset)});
    const auto refuse = [&](std::string_view given, uint64_t at, const ValueType& there) {
      fail(slot, fmt::format("{} at byte {}", given, at), fmt::format("has {} there", there.spelling));
    };
    if (part != nullptr && leaf.kind == Given::kBuffer) refuse("a buffer", offset, *part);
    for (uint64_t at = 0; at < leaf.bytes.size(); at += leaf.type->bytes) {
      const ValueType* receiver = part_at(slot.type, offset + at).first;
      if (receiver == nullptr || is_all_zeros(std::span(leaf.bytes).subspan(at, leaf.type->bytes))) continue;
      const bool is_part_of_number = leaf.kind == Given::kScalar && leaf.bytes.size() < receiver->bytes;
      if (receiver->kind == Wanted::kPointer || would_be_misread(*leaf.type, *receiver) ||
          (is_part_of_number && !receiver->number.starts_with('u')))
        refuse(leaf.type->name, offset + at, *receiver);
    }
    put_as_given(slot.offset + offset, leaf);
  }

  const GivenValue* whole_;
  const Destination* destination_;
  std::vector<MistypedZeros>* zeros_;
  ptx::Argument argument_;
};

}  // namespace

void MistypedZeros::require_unwritten() const {
  if (!is_all_zeros(contents))
    throw InputError("{}, so what the kernel wrote there would be misread. Give the buffer that type",
                     mistake);
}

ptx::Argument write_value(const GivenValue& value, const Destination& destination,
                          std::vector<MistypedZeros>& zeros) {
  return ValueWriter(value, destination, zeros).write_whole();
}

}  // namespace memwarp
