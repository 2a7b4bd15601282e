// The part of the Python module that is written in C++. Results cross over as JSON.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <vector>

#include "apps/report/reports.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "hwmodels/config/loader.hpp"
#include "python/device.hpp"
#include "python/host_arguments.hpp"
#include "python/task.hpp"
#include "sim/study/plan.hpp"
#include "sim/study/results_file.hpp"
#include "traces/file/json_text.hpp"
#include "traces/ptx/compile/compiler.hpp"
#include "traces/ptx/parse/module.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp {
namespace {

namespace py = pybind11;

using Settings = std::vector<std::pair<std::string, std::string>>;
using Shape = std::array<uint32_t, 3>;

struct Request {
  std::string gpu;
  Settings settings;
  bool warm = false;
  bool exact = false;
  bool check = true;
  bool hazards = true;
  uint64_t max_steps = 0;  ///< Zero for the default.
};

std::vector<Assignment> assignments_of(const Settings& settings) {
  std::vector<Assignment> assignments;
  for (const auto& [key, value] : settings) assignments.push_back({key, value});
  return assignments;
}

Plan plan_for(const std::string& workload, const Request& request, bool is_trace = false) {
  return {.workload = workload,
          .is_trace = is_trace,
          .gpus = {request.gpu},
          .settings = assignments_of(request.settings)};
}

RunOptions options_for(const Request& request) {
  RunOptions options{.warm = request.warm,
                     .exact = request.exact,
                     .check = request.check,
                     .progress = [](double) { throw_if_interrupted(); },
                     .find_hazards = request.hazards};
  if (request.max_steps != 0) options.max_steps = request.max_steps;
  return options;
}

Reports reports_of(RunResult run) {
  const Results results{{std::move(run)}};
  return {json_text(to_json(results.runs.front()), -1), text_report(results.runs), html_report(results)};
}

Reports report(const Job& job, const Request& request) {
  RunOptions options = options_for(request);
  options.threads = available_cores();
  options.advise = options.with_detail = true;
  RunResult run = run_workload(*job.workload, job.config, options);
  run.parameters.update(job.further_parameters);
  return reports_of(std::move(run));
}

/// Each point sets the same keys. With `is_share`, other processes or threads run the rest of the sweep.
Reports sweep(const std::string& workload, const std::vector<Settings>& points, const Request& request,
              bool is_share) {
  if (points.empty()) return {};
  Plan plan = plan_for(workload, request);
  plan.cases.clear();
  for (const Settings& point : points) plan.cases.push_back({.settings = assignments_of(point)});
  for (const auto& [key, value] : points.front()) plan.varied_keys.push_back(key);
  Reports reports;
  for (const RunResult& run : run_plan(plan, options_for(request), is_share ? 1 : available_cores()))
    reports.push_back(json_text(to_json(run), -1));
  return reports;
}

Reports launch(const LaunchSpec& spec, const std::vector<HostArgument>& arguments, const Request& request) {
  Job job = make_job(plan_for(spec.source.name, request, true), 0);
  HostBuffers buffers;
  const auto build = [&](const BuildContext& context) {
    const KernelSignature signature = read_signature(spec.source, spec.kernel, context.gpu.architecture);
    Workload workload{.launches = {spec}};
    workload.launches.front().request.arguments =
        buffers.bind(signature, arguments, spec.source.name, context.memory);
    if (job.compressible) context.memory.request_compression(*job.compressible);
    return workload;
  };
  job.workload = {spec.source.name, nlohmann::ordered_json::object(), build};
  Reports reports = report(job, request);
  buffers.copy_back();
  return reports;
}

Dim3 dim3(const Shape& shape) { return {shape[0], shape[1], shape[2]}; }

Task start_launch(const ptx::KernelSource& source, const std::string& kernel,
                  const std::array<Shape, 2>& shapes, std::optional<Shape> cluster, uint64_t shared_bytes,
                  const std::vector<HostArgument>& arguments, const Request& request) {
  ptx::LaunchRequest shape{
      .grid = dim3(shapes[0]), .block = dim3(shapes[1]), .dynamic_shared_bytes = shared_bytes};
  if (cluster) shape.cluster = dim3(*cluster);
  return Task([spec = LaunchSpec{source, kernel, shape}, arguments, request] {
    return launch(spec, arguments, request);
  });
}

HostArgument host_value(const std::string& name, GivenValue::Kind kind, const std::string& type = {},
                        std::string_view data = {}) {
  const auto bytes = std::as_bytes(std::span(data));
  return {GivenValue{name, kind, find_element_type(type), std::vector(bytes.begin(), bytes.end())}};
}

void define_values(py::module_& module) {
  using Kind = GivenValue::Kind;
  py::class_<HostBlock, std::shared_ptr<HostBlock>>(module, "Block", py::buffer_protocol())
      .def(py::init<uint64_t, uint64_t>())
      .def_buffer([](HostBlock& block) {
        return py::buffer_info(static_cast<uint8_t*>(block.storage.get()),
                               static_cast<py::ssize_t>(block.bytes));
      });
  py::class_<HostArgument>(module, "Value")
      .def_static("null", [](const std::string& name) { return host_value(name, Kind::kNull); })
      .def_static(
          "scalar",
          [](const std::string& name, const std::string& type, const std::string& data, bool is_literal) {
            HostArgument scalar = host_value(name, Kind::kScalar, type, data);
            scalar.value.is_literal = is_literal;
            return scalar;
          })
      .def_static("array", [](const std::string& name, const std::string& type,
                              const std::string& data) { return host_value(name, Kind::kArray, type, data); })
      .def_static("buffer",
                  [](const std::string& name, const std::string& type, std::shared_ptr<HostBlock> block,
                     uint64_t start_byte, uint64_t bytes) {
                    return HostArgument{host_value(name, Kind::kBuffer, type).value, std::move(block),
                                        start_byte, bytes};
                  })
      .def_static("structure",
                  [](const std::string& name, const std::vector<std::pair<uint64_t, HostArgument>>& fields,
                     uint64_t bytes) {
                    HostArgument whole = host_value(name, Kind::kStructure);
                    whole.value.structure_bytes = bytes;
                    for (const auto& [offset, field] : fields)
                      whole.value.fields.emplace_back(field.value).offset_bytes = offset;
                    return whole;
                  });
}

ProgramRequest program_request(const std::string& name, const Request& request) {
  ProgramRequest program{.name = name, .gpu = request.gpu, .options = options_for(request)};
  program.options.threads = available_cores();
  program.options.advise = program.options.with_detail = true;
  program.options.repeats = false;
  for (const Assignment& setting : assignments_of(request.settings)) {
    const std::optional<Assignment> of_config = as_config_setting(setting);
    if (!of_config) throw InputError("'{}' is no setting of a GPU. Those start with 'gpu.'", setting.key);
    program.settings.push_back(*of_config);
  }
  return program;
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
py::bytes tensor_map(uint64_t address, const std::vector<uint64_t>& sizes,
                     const std::vector<uint64_t>& stride_bytes, const std::vector<uint16_t>& box,
                     uint8_t element_bytes, uint8_t swizzle_bytes, bool fills_with_nan) {
  if (sizes.size() > ptx::TensorMap::kMaxRank || box.size() != sizes.size() ||
      stride_bytes.size() + 1 != sizes.size())
    throw InputError("a tensor descriptor has 1 to {} axes, and a block of as many",
                     ptx::TensorMap::kMaxRank);
  ptx::TensorMap map{.address = address,
                     .rank = static_cast<uint8_t>(sizes.size()),
                     .element_bytes = element_bytes,
                     .swizzle_bytes = swizzle_bytes,
                     .fills_with_nan = static_cast<uint8_t>(fills_with_nan)};
  std::ranges::copy(sizes, map.sizes.begin());
  std::ranges::copy(stride_bytes, map.stride_bytes.begin());
  std::ranges::copy(box, map.box.begin());
  const std::vector<std::byte> bytes = ptx::Argument::tensor_map("a descriptor", map).bytes;
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void launch_on(Device& device, DeviceKernel& kernel, const Shape& grid, uint32_t threads,
               uint32_t cluster_blocks, uint64_t shared_bytes,
               const std::vector<std::pair<std::string, std::string>>& arguments) {
  ptx::LaunchRequest request{.grid = dim3(grid), .block = {threads}, .dynamic_shared_bytes = shared_bytes};
  if (cluster_blocks != 1) request.cluster = Dim3{cluster_blocks};
  for (const auto& [name, data] : arguments) {
    const auto bytes = std::as_bytes(std::span(data));
    request.arguments.push_back({.name = name, .bytes = {bytes.begin(), bytes.end()}, .is_untyped = true});
  }
  device.launch(kernel, request);
}

void define_devices(py::module_& module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  py::class_<ProgramRequest>(module, "ProgramRequest")
      .def(py::init(&program_request))
      .def_static("load", [](const std::string& file) { return ProgramRequest::load(file); })
      .def("for_trials", &for_trials)
      .def_readonly("gpu", &ProgramRequest::gpu);
  py::class_<DeviceKernel>(module, "Kernel")
      .def_property_readonly("registers",
                             [](const DeviceKernel& kernel) { return kernel.compiled.resources.registers; })
      .def_property_readonly(
          "stack_bytes", [](const DeviceKernel& kernel) { return kernel.compiled.resources.stack_bytes; });
  py::class_<Device>(module, "Device")
      .def(py::init<ProgramRequest>())
      .def("properties", &Device::properties)
      .def("clock_us", &Device::clock_us)
      .def("map", &Device::map)
      .def("unmap", &Device::unmap)
      .def("load", &Device::load, py::keep_alive<0, 1>())
      .def("launch", &launch_on, Unlocked())
      .def("reports", [](const Device& device) { return reports_of(device.result()); })
      .def("finish", &Device::finish);
  module.def("tensor_map", &tensor_map);
}

}  // namespace

// NOLINTNEXTLINE: the macro's own names and casts.
PYBIND11_MODULE(_native, module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  module.attr("version") = MEMWARP_VERSION;
  py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  py::register_exception<KernelFault>(module, "KernelFault", PyExc_RuntimeError);
  py::class_<Request>(module, "Request")
      .def(py::init<std::string, Settings, bool, bool, bool, bool, uint64_t>(), py::kw_only(), py::arg("gpu"),
           py::arg("settings"), py::arg("warm"), py::arg("exact"), py::arg("check"), py::arg("hazards"),
           py::arg("max_steps"));
  py::class_<ptx::KernelSource>(module, "Source")
      .def(py::init<std::string, std::string, bool, std::vector<std::string>, std::vector<std::string>>());
  module.def("read_source",
             [](const std::string& path) { return py::bytes(read_text_file(path, ptx::kMaxSourceBytes)); });
  define_values(module);
  define_devices(module);
  py::class_<Task>(module, "Task").def("wait", &Task::wait, Unlocked()).def("cancel", &Task::cancel);
  module.def("stop_all", &Task::stop_all, Unlocked());
  module.def("start_run", [](const std::string& workload, const Request& request) {
    return Task([workload, request] { return report(make_job(plan_for(workload, request), 0), request); });
  });
  module.def("start_sweep",
             [](const std::string& workload, const std::vector<Settings>& points, const Request& request,
                bool is_share) { return Task([=] { return sweep(workload, points, request, is_share); }); });
  module.def("start_launch", start_launch);
}

}  // namespace memwarp
