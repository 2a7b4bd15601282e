#include "kernels/user/argument_spec.hpp"

#include <boost/integer.hpp>
#include <cstring>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/half.hpp"
#include "common/interruptible_loop.hpp"
#include "common/text.hpp"
#include "kernels/workload.hpp"
#include "traces/ptx/execute/dispatch.hpp"

namespace memwarp {
namespace {

const ElementType& parse_type(const std::string& argument, const std::string& name) {
  if (const ElementType* type = find_element_type(lower_case(name))) return *type;
  std::vector<std::string> names;
  for (const ElementType& type : element_types()) names.emplace_back(type.name);
  throw InputError("{}: unknown type '{}'{}. The types are {}", argument, name, suggest(name, names),
                   join(names));
}

template <size_t Bytes, class Value>
void fill_with(const Buffer& buffer, Value value_at) {
  using Element = typename boost::uint_t<8 * Bytes>::exact;
  for_each_interruptibly(buffer.bytes / Bytes, [=, data = buffer.data](uint64_t index) {
    const auto bits = static_cast<Element>(value_at(index));
    std::memcpy(data + index * Bytes, &bits, Bytes);
  });
}

template <class Value>
void fill(const Buffer& buffer, const ElementType& type, Value value_at) {
  switch (type.bytes) {
    case 1:
      return fill_with<1>(buffer, value_at);
    case 2:
      return fill_with<2>(buffer, value_at);
    case 4:
      return fill_with<4>(buffer, value_at);
    default:
      return fill_with<8>(buffer, value_at);
  }
}

/// Floats are from [0, 1).
void fill_randomly(const Buffer& buffer, const ElementType& type, uint64_t seed) {
  if (!type.is_float()) return fill(buffer, type, [=](uint64_t index) { return random_bits(seed, index); });
  const auto fraction = [=](uint64_t index) {
    return static_cast<double>(static_cast<int64_t>(random_bits(seed, index) >> 11)) * 0x1p-53;
  };
  const auto narrowed = [&]<size_t Bytes>(auto narrow) {
    fill_with<Bytes>(buffer, [=, below_one = narrow(1.0F) - 1](uint64_t index) {
      return std::min(narrow(static_cast<float>(fraction(index))), below_one);
    });
  };
  if (type.name == "f16") return narrowed.operator()<2>([](float x) { return F16::narrow(x); });
  if (type.name == "bf16") return narrowed.operator()<2>([](float x) { return Bf16::narrow(x); });
  if (type.name == "f32") return narrowed.operator()<4>([](float x) { return std::bit_cast<uint32_t>(x); });
  fill_with<8>(buffer, [=](uint64_t index) { return std::bit_cast<uint64_t>(fraction(index)); });
}

}  // namespace

ArgumentSpec ArgumentSpec::parse(const std::string& name, const std::string& description,
                                 std::string_view origin) {
  const std::string text = fmt::format("{} '{}={}'", origin, name, description);
  if (description == "null") return {name, Kind::kNull};
  if (description.starts_with('@'))
    return {name, Kind::kFile, NpyReader(description.substr(1)).shape(), 0, description.substr(1)};

  const std::vector<std::string> parts = split(description, ':');
  const size_t bracket = parts[0].find('[');
  const bool is_array = bracket != std::string::npos;
  if (parts.size() > 2 || (is_array ? !parts[0].ends_with(']') : parts.size() == 1)) {
    throw InputError(
        "{}: expected NAME=TYPE:VALUE, NAME=TYPE[COUNT], NAME=TYPE[COUNT]:FILL or NAME=@FILE.npy", text);
  }
  ArgumentSpec spec{
      name, is_array ? Kind::kFilled : Kind::kScalar, {&parse_type(text, parts[0].substr(0, bracket))}};
  if (is_array) {
    const auto count =
        parse_unsigned(trim(std::string_view(parts[0]).substr(bracket + 1, parts[0].size() - bracket - 2)));
    if (!count || *count > kMaxElements)
      throw InputError("{}: the count must be a whole number, at most 2^40", text);
    spec.shape.dimensions = {*count};
  }
  const std::string value = parts.size() == 2 ? lower_case(parts[1]) : "0";
  if (is_array && (value == "iota" || value == "random")) {
    spec.kind = value == "iota" ? Kind::kIota : Kind::kRandom;
    return spec;
  }
  const auto bits = spec.shape.type->parse(value);
  if (!bits)
    throw InputError("{}: '{}' is not {}a value of type {}", text, value, is_array ? "iota, random or " : "",
                     spec.shape.type->name);
  spec.bits = *bits;
  return spec;
}

void ArgumentSpec::realise(DeviceMemory& memory, uint64_t seed, const BuildContext* context) const {
  if (!is_buffer()) return;
  const ElementType& type = *shape.type;
  const Buffer& buffer = memory.allocate(name, shape.bytes(), offset_bytes);
  if (kind == Kind::kFile) {
    NpyReader reader(file);
    if (reader.shape().bytes() != buffer.bytes) throw InputError("{}: the file changed during the run", file);
    reader.read(buffer.data);
  } else if (kind == Kind::kIota) {
    fill(buffer, type,
         [&](uint64_t index) { return type.is_float() ? type.encode(static_cast<double>(index)) : index; });
  } else if (kind == Kind::kRandom) {
    const auto work = [&buffer, &type, seed] {
      ptx::Vectorised<&fill_randomly>::select()(buffer, type, seed);
    };
    context != nullptr ? context->fill(work) : work();
  } else if (bits != 0) {
    fill(buffer, type, [&](uint64_t) { return bits; });
  }
}

std::string with_numbers(std::string description, const std::function<int64_t(std::string_view)>& evaluate,
                         const std::function<std::optional<std::string>(std::string_view)>& text_of) {
  const size_t open = description.find_first_of("[:");
  if (description.starts_with('@') || open == std::string::npos) return description;
  const size_t end = description[open] == '[' ? description.rfind(']') : description.size();
  const ElementType* type = find_element_type(lower_case(trim(description.substr(0, open))));
  if (type == nullptr || end == std::string::npos || end < open) return description;
  const std::string text(trim(description.substr(open + 1, end - open - 1)));
  const bool is_scalar = description[open] == ':';
  if (text.empty() || parse_number(text) || (is_scalar && type->parse(text))) return description;
  if (is_scalar && type->is_float() && text.find('/') != std::string::npos)
    throw InputError("'{}' would be divided as whole numbers. Write a float as a decimal", text);
  const std::optional<std::string> named = is_scalar ? text_of(text) : std::nullopt;
  return description.replace(open + 1, end - open - 1, named ? *named : std::to_string(evaluate(text)));
}

std::optional<size_t> scalar_value_start(std::string_view argument) {
  const size_t mark = argument.find_first_of("[:@", argument.find('='));
  return mark != std::string_view::npos && argument[mark] == ':' ? std::optional(mark + 1) : std::nullopt;
}

ArgumentSpec& find_buffer(std::vector<ArgumentSpec>& arguments, const std::string& name,
                          std::string_view origin) {
  ArgumentSpec* in_another_case = nullptr;
  std::vector<std::string> names;
  for (ArgumentSpec& argument : arguments) {
    if (!argument.is_buffer()) continue;
    if (argument.name == name) return argument;
    if (lower_case(argument.name) == lower_case(name)) in_another_case = &argument;
    names.push_back(argument.name);
  }
  if (in_another_case != nullptr) return *in_another_case;
  throw InputError("{}: no buffer is named '{}'{}", origin, name, suggest(name, names));
}

}  // namespace memwarp
