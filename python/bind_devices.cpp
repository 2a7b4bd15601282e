#include "apps/cli/small_commands.hpp"
#include "apps/report/reports.hpp"
#include "apps/report/utf8.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "python/bindings.hpp"
#include "python/device.hpp"
#include "python/task.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp {
namespace {

ProgramRequest program_request(const std::string& gpu, const std::vector<std::string>& settings, bool warm,
                               bool exact, bool hazards, std::optional<uint64_t> max_steps) {
  ProgramRequest request{.name = "triton", .gpu = gpu, .settings = config_settings(settings)};
  request.options = {.warm = warm,
                     .exact = exact,
                     .threads = available_cores(),
                     .advise = true,
                     .with_detail = true,
                     .max_steps = max_steps.value_or(ptx::ExecutionOptions::kDefaultMaxSteps),
                     .repeats = false,
                     .find_hazards = hazards};
  return request;
}

/// The same GPU, for launches of which only the time is wanted. Their caches are cold, as a benchmark's are.
ProgramRequest for_trials(const ProgramRequest& whole) {
  return {.name = whole.name,
          .gpu = whole.gpu,
          .settings = whole.settings,
          .options = {.exact = whole.options.exact,
                      .threads = whole.options.threads,
                      .max_steps = whole.options.max_steps,
                      .find_hazards = false}};
}

/// The innermost axis comes first.
nb::bytes tensor_map(uint64_t address, const std::vector<uint64_t>& sizes,
                     const std::vector<uint64_t>& stride_bytes, const std::vector<uint16_t>& box,
                     uint8_t element_bytes, uint8_t swizzle_mode, bool fills_with_nan) {
  if (sizes.size() > ptx::TensorMap::kMaxRank || box.size() != sizes.size() ||
      stride_bytes.size() + 1 != sizes.size())
    throw InputError("a tensor descriptor has 1 to {} axes, and a block of as many",
                     ptx::TensorMap::kMaxRank);
  ptx::TensorMap map{.address = address,
                     .rank = static_cast<uint8_t>(sizes.size()),
                     .element_bytes = element_bytes,
                     .swizzle_bytes = ptx::TensorMap::swizzle_bytes_of(swizzle_mode),
                     .fills_with_nan = static_cast<uint8_t>(fills_with_nan)};
  std::ranges::copy(sizes, map.sizes.begin());
  std::ranges::copy(stride_bytes, map.stride_bytes.begin());
  std::ranges::copy(box, map.box.begin());
  const std::vector<std::byte> bytes = ptx::Argument::tensor_map("a descriptor", map).bytes;
  return nb::bytes(bytes.data(), bytes.size());
}

/// The device and the kernel must outlive the task.
Task start_launch(Device& device, DeviceKernel& kernel, const std::array<uint32_t, 3>& grid, uint32_t threads,
                  uint32_t cluster_blocks, uint64_t shared_bytes,
                  const std::vector<std::pair<std::string, nb::bytes>>& arguments) {
  ptx::LaunchRequest request{
      .grid = {grid[0], grid[1], grid[2]}, .block = {threads}, .dynamic_shared_bytes = shared_bytes};
  if (cluster_blocks != 1) request.cluster = Dim3{cluster_blocks};
  for (const auto& [name, data] : arguments)
    request.arguments.push_back({.name = name, .bytes = copy_of(data), .is_untyped = true});
  return Task([&device, &kernel, request](Task::Link&) {
    try {
      device.launch(kernel, request);
    } catch (const Interrupted&) {
      // It has changed its tensors, and so cannot start again.
      throw std::runtime_error("the launch was ended by another thread's interruption");
    }
  });
}

std::vector<std::string> reports_of(const Device& device) {
  const Results results{{device.result()}};
  return {json_report(results), valid_utf8(text_report(results.runs)), valid_utf8(html_report(results))};
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<ProgramRequest>(module, "ProgramRequest")
      .def_static("make", &program_request, nb::arg("gpu"), nb::arg("settings"), nb::kw_only(),
                  nb::arg("warm"), nb::arg("exact"), nb::arg("hazards"), nb::arg("max_steps").none())
      .def_static("load", [](const std::string& file) { return ProgramRequest::load(file); })
      .def("for_trials", &for_trials)
      .def_ro("gpu", &ProgramRequest::gpu);
  nb::class_<DeviceKernel>(module, "Kernel")
      .def_prop_ro("registers",
                   [](const DeviceKernel& kernel) { return kernel.compiled.resources.registers; })
      .def_prop_ro("stack_bytes",
                   [](const DeviceKernel& kernel) { return kernel.compiled.resources.stack_bytes; })
      .def_prop_ro("parameter_count",
                   [](const DeviceKernel& kernel) { return kernel.compiled.function->parameters.size(); });
  nb::class_<Device>(module, "Device")
      .def(nb::init<ProgramRequest>())
      .def("properties", &Device::properties)
      .def("clock_us", &Device::clock_us)
      .def("map", &Device::map)
      .def("unmap", &Device::unmap)
      .def("load", &Device::load, nb::keep_alive<0, 1>())
      .def("start_launch", &start_launch)
      .def("reports", &reports_of)
      .def("finish", &Device::finish);
  module.def("tensor_map", &tensor_map);
}

}  // namespace memwarp
