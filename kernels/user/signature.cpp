#include "kernels/user/signature.hpp"

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "common/process.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/cuda_to_ptx.hpp"
#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/parse/parameter_use.hpp"

namespace memwarp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueType, kind, bytes, spelling, number, range, may_be_address, name,
                                   offset_bytes, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSignature, kernel, parameters, constants)

namespace {

/// PTX does not say whether an integer has a sign: compilers declare an int as .u32.
ValueType type_from_ptx(ptx::Type type) {
  const std::string name(ptx::kTypes[static_cast<size_t>(type)].name);
  const auto bytes = static_cast<uint64_t>(ptx::bytes_of(type));
  ValueType known{.bytes = bytes};
  if (type >= ptx::Type::kU8 && type <= ptx::Type::kS64) known = integer_type(bytes);
  if (name == "f16" || name == "bf16" || name == "f32" || name == "f64")
    known = {.kind = ValueType::Kind::kNumber, .bytes = bytes, .number = name};
  known.spelling = "." + name;
  known.may_be_address = !ptx::is_float(type);
  return known;
}

ValueType declared_type(const ptx::Variable& variable) {
  ValueType element = type_from_ptx(variable.type);
  if (element.bytes == variable.bytes) return element;
  if (element.kind == ValueType::Kind::kBytes || element.bytes == 1) return {.bytes = variable.bytes};
  ValueType array{ValueType::Kind::kArray, variable.bytes, element.spelling + "[]"};
  array.parts.push_back(std::move(element));
  return array;
}

/// Triton says so, as in ".param .u64 .ptr .global .align 1 name".
bool is_declared_as_pointer(std::string_view text, const ptx::Function& kernel,
                            const ptx::Variable& parameter) {
  const std::string_view before = text.substr(0, text.find(parameter.name));
  const size_t start = before.rfind(".param");
  return parameter.name.starts_with(kernel.name + "_param_") && start != std::string_view::npos &&
         before.find(".ptr", start) != std::string_view::npos;
}

ValueType parameter_from_ptx(std::string_view text, const ptx::Function& kernel,
                             const ptx::Variable& parameter) {
  ValueType type = declared_type(parameter);
  if (parameter.is_array || ptx::is_float(parameter.type)) return type;
  if (parameter.bytes == sizeof(uint64_t) &&
      (is_declared_as_pointer(text, kernel, parameter) || ptx::is_used_as_pointer(kernel, parameter)))
    return {ValueType::Kind::kPointer, parameter.bytes};
  const auto used = type.kind == ValueType::Kind::kBytes ? ptx::type_in_use(kernel, parameter) : std::nullopt;
  return used ? type_from_ptx(*used) : type;
}

/// Takes over a type that says more, if it is of the same value.
void refine(ValueType& type, ValueType better) {
  if (better.bytes != type.bytes) return;
  better.may_be_address |= type.kind == ValueType::Kind::kPointer && type.spelling.empty();
  better.name = type.name;
  type = std::move(better);
}

/// The symbols of an anonymous namespace differ from one compilation to the next.
const ptx::DebugEntry* find_described(const ptx::DebugInfo& info, ptx::DebugEntry::Tag tag,
                                      const std::string& symbol) {
  const bool is_anonymous = symbol.find("_GLOBAL__N_") != std::string::npos;
  for (const auto& [key, entry] : info) {
    if (entry.tag != tag || entry.is_declaration) continue;
    const bool is_unmangled_function = entry.symbol.empty() && tag == ptx::DebugEntry::Tag::kFunction;
    if ((is_unmangled_function ? entry.name : entry.symbol) == symbol ||
        (is_anonymous && ptx::source_name(entry.symbol) == ptx::source_name(symbol) &&
         ptx::parameter_types(entry.symbol) == ptx::parameter_types(symbol)))
      return &entry;
  }
  return nullptr;
}

std::vector<ValueType> read_parameter_types(std::string_view text, const ptx::Function& kernel,
                                            const ptx::DebugInfo& info) {
  const std::vector<std::string> spellings = ptx::parameter_types(kernel.name);
  std::vector<const ptx::DebugEntry*> described;
  if (const ptx::DebugEntry* function = find_described(info, ptx::DebugEntry::Tag::kFunction, kernel.name)) {
    for (const uint64_t child : function->children) {
      if (info.at(child).tag == ptx::DebugEntry::Tag::kParameter) described.push_back(&info.at(child));
    }
  }
  std::vector<ValueType> types;
  for (const ptx::Variable& parameter : kernel.parameters) {
    const size_t index = types.size();
    ValueType& type = types.emplace_back(parameter_from_ptx(text, kernel, parameter));
    if (!parameter.name.starts_with(kernel.name + "_param_")) type.name = parameter.name;
    if (described.size() == kernel.parameters.size()) {
      type.name = described[index]->name;
      refine(type, type_from_debug_info(info, *described[index]));
    } else if (spellings.size() == kernel.parameters.size()) {
      refine(type, type_from_spelling(spellings[index]).value_or(type));
    }
  }
  return types;
}

KernelSignature signature_in(const std::string& text, const std::string& with_debug_info,
                             const ptx::KernelSource& source, std::string kernel) {
  const ptx::Module module =
      ptx::parse_module(text, ptx::is_ptx(source) ? source.name : source.name + " (as PTX)");
  const ptx::DebugInfo info = ptx::read_debug_info(with_debug_info);
  KernelSignature signature;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.name == ptx::kInstanceVariable && !variable.relocations.empty())
      kernel = variable.relocations.front().symbol;
    if (variable.space != ptx::StateSpace::kConstant) continue;
    ValueType& type = signature.constants.emplace_back(declared_type(variable));
    type.name = ptx::source_name(variable.name);
    if (const ptx::DebugEntry* entry = find_described(info, ptx::DebugEntry::Tag::kVariable, variable.name))
      refine(type, type_from_debug_info(info, *entry));
  }
  const ptx::Function& function = ptx::select_kernel(module, kernel, source.name);
  signature.kernel = ptx::readable_name(function.name);
  signature.parameters = read_parameter_types(text, function, info);
  return signature;
}

}  // namespace

KernelSignature read_signature(const ptx::KernelSource& source, const std::string& kernel, int architecture) {
  // Debug information changes the code, so it takes a compilation of its own, which runs beside the other.
  std::future<std::string> debug_build =
      std::async(std::launch::async, [&] { return ptx::to_debug_ptx(source, kernel, architecture); });
  const std::string text = ptx::to_ptx(source, kernel, architecture);
  const std::string with_debug_info = debug_build.get();
  if (with_debug_info.empty())
    warn_once(
        fmt::format("{} does not compile with -G, so its arguments go by position and are checked as for PTX",
                    source.name));
  // Raise the number when the same PTX would give another signature.
  const std::string key = "signature 2 " + ptx::digest(text) + ptx::digest(with_debug_info) + kernel;
  return nlohmann::json::from_cbor(ptx::cached(key, [&] {
    std::string stored;
    nlohmann::json::to_cbor(signature_in(text, with_debug_info, source, kernel), stored);
    return stored;
  }));
}

}  // namespace memwarp
