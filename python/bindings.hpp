#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>

/// The part of the Python module that is written in C++. Results cross over as JSON.
namespace memwarp {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

inline std::vector<std::byte> copy_of(const nb::bytes& data) {
  const auto bytes = std::as_bytes(std::span(data.c_str(), data.size()));
  return {bytes.begin(), bytes.end()};
}

// One file each.
void bind_commands(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_values(nb::module_& module);

}  // namespace memwarp
