#include <filesystem>

#include "common/error.hpp"
#include "python/bindings.hpp"
#include "python/task.hpp"

// NOLINTNEXTLINE: the macro's own names and casts.
NB_MODULE(_native, module) {
  using namespace memwarp;
  // A cancelled task may outlive the interpreter.
  nb::set_leak_warnings(false);
  module.attr("version") = MEMWARP_VERSION;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<KernelFault> kernel_fault(module, "KernelFault", PyExc_RuntimeError);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const std::filesystem::filesystem_error& error) {
          PyErr_SetString(static_cast<PyObject*>(type), error.what());
        }
      },
      input_error.ptr());
  nb::class_<Task>(module, "Task")
      .def("wait", &Task::wait, Unlocked())
      .def("progress", &Task::progress)
      .def("cancel", &Task::cancel);
  module.def("stop_all", &Task::stop_all, Unlocked());
  bind_values(module);
  bind_commands(module);
  bind_devices(module);
}
