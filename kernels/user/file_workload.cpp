#include "kernels/user/file_workload.hpp"

#include <algorithm>
#include <map>

#include "common/error.hpp"
#include "kernels/user/argument_spec.hpp"
#include "kernels/user/binding.hpp"
#include "kernels/user/buffer_outputs.hpp"
#include "kernels/user/launch_shape.hpp"

namespace memwarp {
namespace {

bool has_word(std::string_view text, std::string_view word) {
  const auto is_part = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (word.empty() || !std::ranges::all_of(word, is_part)) return false;
  for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_part(text[at - 1])) && (end == text.size() || !is_part(text[end]))) return true;
  }
  return false;
}

/// Whether a directive of the preprocessor mentions the name, or the file has it in capitals.
bool looks_like_macro(const std::string& name, const std::string& source) {
  if (std::ranges::none_of(name, [](unsigned char letter) { return std::islower(letter) != 0; }))
    return has_word(source, name);
  return std::ranges::any_of(split(source, '\n'), [&](const std::string& line) {
    return line.starts_with('#') && has_word(line, name);
  });
}

std::optional<int> parse_bounded(const std::string& text, std::string_view flag, int minimum, int maximum) {
  if (text.empty()) return std::nullopt;
  const auto value = parse_bytes(text);
  if (!value || std::cmp_less(*value, minimum) || std::cmp_greater(*value, maximum)) {
    throw InputError("{} is '{}', but must be a whole number from {} to {}", flag, text, minimum, maximum);
  }
  return static_cast<int>(*value);
}

std::vector<ArgumentSpec> parse_arguments(const FileLaunch& launch) {
  std::vector<ArgumentSpec> arguments;
  for (const std::string& text : launch.arguments) {
    const auto [name, description] = parse_assignment(text, "--arg");
    ArgumentSpec argument = ArgumentSpec::parse(name, description, "--arg");
    if (std::ranges::count(arguments, argument.name, &ArgumentSpec::name) != 0)
      throw InputError("--arg: the name '{}' is given twice", argument.name);
    arguments.push_back(std::move(argument));
  }
  for (const std::string& text : launch.offsets) {
    const auto [name, bytes] = parse_assignment(text, "--offset");
    find_buffer(arguments, name, "--offset").offset_bytes =
        parse_bounded(bytes, "--offset", 0, INT32_MAX).value_or(0);
  }
  return arguments;
}

}  // namespace

void FileLaunch::set(const Assignment& setting, const std::string& path) {
  std::map<std::string, std::string*> fields;
  for (const auto& part : kLaunchShape) fields[part.key] = &(this->*part.field);
  std::vector<std::string> names;
  for (std::string& define : defines) {
    names.push_back(define.substr(0, define.find('=')));
    if (names.back() != setting.key) continue;
    define = setting.key + "=" + setting.value;
    return;
  }
  for (const auto& [name, field] : fields) names.push_back(name);
  if (!fields.contains(setting.key)) {
    if (looks_like_macro(setting.key, read_text_file(path, ptx::kMaxSourceBytes)))
      return defines.push_back(setting.key + "=" + setting.value);
    throw InputError(
        "the launch has no parameter '{}'{}. It has: {}. A macro becomes one when it is given with -D",
        setting.key, suggest(setting.key, names), join(names));
  }
  *fields.at(setting.key) = setting.value;
}

bool is_kernel_file(const std::string& path) {
  const std::string extension = lower_case(fs::path(path).extension().string());
  return extension == ".cu" || extension == ".cuh" || extension == ".ptx";
}

WorkloadBuilder file_workload(const std::string& path, const FileLaunch& launch) {
  const auto [grid, block] = launch_shape(launch);
  // The inner types are named because GCC 12 destroys an unnamed one twice if a later initialiser throws.
  const LaunchSpec spec{
      ptx::KernelSource{path, read_text_file(path, ptx::kMaxSourceBytes), true, launch.defines,
                        launch.include_folders,
                        parse_bounded(launch.max_registers, "--max-registers", 1, 255)},
      launch.kernel,
      ptx::LaunchRequest{
          grid,
          block,
          {},
          static_cast<uint64_t>(parse_bounded(launch.shared, "--shared", 0, INT32_MAX).value_or(0)),
          parse_bounded(launch.carveout, "--carveout", 0, 100),
          {},
          cluster_shape(launch)}};
  validate_launch_shape(spec.request.grid, spec.request.block);
  std::vector<ArgumentSpec> arguments = parse_arguments(launch);
  BufferOutputs outputs{.tolerance = launch.tolerance};
  outputs.add_dumps(launch.dumps, arguments);
  for (const std::string& text : launch.expectations) {
    const auto [name, file] = parse_assignment(text, "--expect");
    const ArgumentSpec& buffer = find_buffer(arguments, name, "--expect");
    outputs.expect(buffer, ArgumentSpec::parse(name, file.starts_with('@') ? file : "@" + file, "--expect"));
  }

  return [=](const BuildContext& context) {
    DeviceMemory& memory = context.memory;
    std::vector<std::string> names;
    for (const ArgumentSpec& argument : arguments) {
      names.push_back(argument.name);
      if (argument.is_buffer()) memory.require_room(argument.name, argument.shape.bytes());
    }
    const KernelSignature signature = read_signature(spec.source, spec.kernel, context.gpu.architecture);
    // Addresses and random values follow the parameters, so the order of the flags changes nothing.
    std::vector<GivenValue> values;
    for (const size_t index : parameter_order(signature, names, path)) {
      arguments[index].realise(memory, values.size() + 1, &context);
      values.push_back(GivenValue::from_spec(arguments[index], memory));
    }
    std::vector<MistypedZeros> zeros;
    Workload workload{.launches = {spec}, .is_closed = true};
    workload.launches.front().request.arguments = bind_arguments(signature, values, path, zeros);
    outputs.attach(context, zeros, workload);
    return workload;
  };
}

}  // namespace memwarp
