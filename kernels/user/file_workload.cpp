#include "kernels/user/file_workload.hpp"

#include <algorithm>
#include <functional>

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

bool is_in_directive(const std::string& name, const std::string& source) {
  return std::ranges::any_of(split(source, '\n'), [&](const std::string& line) {
    return line.starts_with('#') && has_word(line, name);
  });
}

bool is_used_in_capitals(const std::string& name, const std::string& source) {
  return std::ranges::none_of(name, [](unsigned char letter) { return std::islower(letter) != 0; }) &&
         has_word(source, name);
}

std::string source_text(const FileLaunch& launch, const std::string& path) {
  return launch.text ? *launch.text : read_text_file(path, ptx::kMaxSourceBytes);
}

/// Runs `action`, and puts the flag and its value before any error from it.
template <class Action>
auto for_flag(std::string_view flag, const std::string& value, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{} '{}': {}", flag, value, error.what());
  }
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
  LaunchSizes sizes(launch);
  std::vector<ArgumentSpec> arguments;
  for (const std::string& text : launch.arguments) {
    const Assignment given = parse_assignment(text, "--arg");
    const std::string description = for_flag("--arg", text, [&] {
      return with_numbers(given.value, std::bind_front(&LaunchSizes::evaluate, &sizes),
                          std::bind_front(&LaunchSizes::number_named, &sizes));
    });
    ArgumentSpec argument = ArgumentSpec::parse(given.key, description, "--arg");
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

bool FileLaunch::try_set(const Assignment& setting, const std::string& path) {
  const std::string assignment = setting.key + "=" + setting.value;
  for (std::string& define : defines) {
    if (define.substr(0, define.find('=')) != setting.key) continue;
    define = assignment;
    return true;
  }
  for (const auto& part : kLaunchShape) {
    if (part.key != setting.key) continue;
    this->*part.field = setting.value;
    return true;
  }
  const std::string source = source_text(*this, path);
  const auto scalar = std::ranges::find_if(arguments, [&](const std::string& argument) {
    return argument.starts_with(setting.key + "=") && scalar_value_start(argument);
  });
  const bool is_in_capitals = is_used_in_capitals(setting.key, source);
  // Where a scalar has the name, it takes both signs to make it a macro's.
  if (scalar == arguments.end() ? is_in_capitals || is_in_directive(setting.key, source)
                                : is_in_capitals && is_in_directive(setting.key, source)) {
    defines.push_back(assignment);
    return true;
  }
  if (scalar == arguments.end()) return false;
  *scalar = scalar->substr(0, scalar_value_start(*scalar).value_or(0)) + setting.value;
  return true;
}

void FileLaunch::set(const Assignment& setting, const std::string& path) {
  if (try_set(setting, path)) return;
  std::vector<std::string> names;
  names.reserve(defines.size());
  for (const std::string& define : defines) names.push_back(define.substr(0, define.find('=')));
  for (const auto& part : kLaunchShape) names.emplace_back(part.key);
  for (const std::string& argument : arguments) {
    if (scalar_value_start(argument)) names.push_back(argument.substr(0, argument.find('=')));
  }
  throw InputError(
      "the launch has no parameter '{}'{}. It has: {}. A macro becomes one when it is given with -D",
      setting.key, suggest(setting.key, names), join(names));
}

bool is_kernel_file(const std::string& path) {
  const std::string extension = lower_case(fs::path(path).extension().string());
  return extension == ".cu" || extension == ".cuh" || extension == ".ptx";
}

LaunchSpec launch_spec(const std::string& path, const FileLaunch& launch) {
  LaunchSizes sizes(launch);
  const Dim3 grid = sizes.grid();
  const Dim3 block = sizes.block();
  const std::string shared = launch.shared.empty() || parse_bytes(launch.shared)
                                 ? launch.shared
                                 : std::to_string(for_flag("--shared", launch.shared,
                                                           [&] { return sizes.evaluate(launch.shared); }));
  // The inner types are named because GCC 12 destroys an unnamed one twice if a later initialiser throws.
  LaunchSpec spec{
      ptx::KernelSource{path, source_text(launch, path), !launch.text, launch.defines, launch.include_folders,
                        parse_bounded(launch.max_registers, "--max-registers", 1, 255)},
      launch.kernel,
      ptx::LaunchRequest{grid,
                         block,
                         {},
                         static_cast<uint64_t>(parse_bounded(shared, "--shared", 0, INT32_MAX).value_or(0)),
                         parse_bounded(launch.carveout, "--carveout", 0, 100),
                         {},
                         sizes.cluster()}};
  validate_launch_shape(grid, block);
  return spec;
}

WorkloadBuilder file_workload(const std::string& path, const FileLaunch& launch) {
  const LaunchSpec spec = launch_spec(path, launch);
  std::vector<ArgumentSpec> arguments = parse_arguments(launch);
  BufferOutputs outputs{.tolerance = launch.tolerance};
  outputs.add_dumps(launch.dumps, arguments);
  outputs.add_expectations(launch.expectations, arguments);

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
