#include "python/own_kernel.hpp"

#include <map>

#include "common/zeroed_array.hpp"
#include "kernels/user/binding.hpp"
#include "kernels/user/buffer_outputs.hpp"

namespace memwarp {
namespace {

/// Makes a buffer of each block, and lists in `whole_buffers` the arrays that fill theirs.
std::vector<GivenValue> place_values(const KernelSignature& signature,
                                     const std::vector<HostArgument>& arguments, const std::string& path,
                                     DeviceMemory& memory, std::vector<ArgumentSpec>& whole_buffers) {
  std::vector<std::string> names;
  names.reserve(arguments.size());
  for (const HostArgument& argument : arguments) names.push_back(argument.value.name);
  std::map<const void*, const Buffer*> buffers;
  std::vector<GivenValue> values;
  for (const size_t index : parameter_order(signature, names, path)) {
    const auto& [given, block, start_byte, bytes] = arguments[index];
    const std::string& parameter = signature.parameters[values.size()].name;
    GivenValue& value = values.emplace_back(given);
    if (value.name.empty()) value.name = parameter.empty() ? fmt::format("args[{}]", index) : parameter;
    if (!block) continue;
    const Buffer*& buffer = buffers[block->storage.get()];
    if (buffer == nullptr) {
      buffer = &memory.allocate(value.name, block->bytes, block->offset_bytes % DeviceMemory::kPageBytes,
                                block->storage);
      const ElementType* type = value.type != nullptr ? value.type : find_element_type("u8");
      if (bytes == block->bytes)
        whole_buffers.push_back({value.name, ArgumentSpec::Kind::kFilled, {type, {bytes / type->bytes}}});
    }
    value.address = buffer->address + start_byte;
    value.contents = buffer->as<std::byte>().subspan(start_byte, bytes);
  }
  return values;
}

}  // namespace

HostBlock::HostBlock(uint64_t its_bytes, uint64_t its_offset_bytes)
    : storage(allocate_zeroed(its_bytes)), bytes(its_bytes), offset_bytes(its_offset_bytes) {}

Workload own_workload(const std::string& path, FileLaunch launch, const std::vector<Assignment>& settings,
                      const HostArguments& arguments, const BuildContext& context) {
  launch.arguments = arguments.scalars;
  for (const Assignment& setting : settings)
    arguments.has_any_key ? void(launch.try_set(setting, path)) : launch.set(setting, path);
  // Python has already given the scalars their values at this point.
  launch.arguments = arguments.scalars;
  Workload workload{.launches = {launch_spec(path, launch)}, .is_closed = true};
  LaunchSpec& spec = workload.launches.front();
  const KernelSignature signature = read_signature(spec.source, spec.kernel, context.gpu.architecture);
  std::vector<ArgumentSpec> buffers;
  std::vector<MistypedZeros> zeros;
  spec.request.arguments = bind_arguments(
      signature, place_values(signature, arguments.values, path, context.memory, buffers), path, zeros);
  BufferOutputs outputs{.tolerance = launch.tolerance};
  outputs.add_expectations(launch.expectations, buffers);
  outputs.attach(context, zeros, workload);
  if (arguments.wants_results) {
    workload.dumps.emplace_back([zeros] {
      for (const MistypedZeros& one : zeros) one.require_unwritten();
    });
  }
  return workload;
}

}  // namespace memwarp
