#include "common/error.hpp"
#include "python/bindings.hpp"
#include "python/own_kernel.hpp"

namespace memwarp {
namespace {

HostArgument host_value(const std::string& name, GivenValue::Kind kind, const std::string& type = {},
                        std::vector<std::byte> bytes = {}) {
  return {GivenValue{name, kind, find_element_type(type), std::move(bytes)}};
}

/// NumPy takes no tensor of a type that it lacks. This gives it the same memory as unsigned numbers, and
/// DLPack's code for the type.
template <class... Traits>
auto bits_of(const nb::ndarray<Traits...>& tensor) {
  if (tensor.device_type() != nb::device::cpu::value) throw InputError("it is not on the CPU");
  const nb::dlpack::dtype type = tensor.dtype();
  const auto bits = static_cast<uint8_t>(type.bits * type.lanes);
  const std::vector<size_t> shape(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());
  const nb::capsule owner(new nb::ndarray<Traits...>(tensor),
                          [](void* kept) noexcept { delete static_cast<nb::ndarray<Traits...>*>(kept); });
  return std::pair(
      nb::ndarray<nb::numpy, Traits...>(tensor.data(), shape.size(), shape.data(), owner, tensor.stride_ptr(),
                                        {static_cast<uint8_t>(nb::dlpack::dtype_code::UInt), bits, 1}),
      type.code);
}

}  // namespace

void bind_values(nb::module_& module) {
  using Kind = GivenValue::Kind;
  module.def("bits_of", &bits_of<>).def("bits_of", &bits_of<nb::ro>);
  nb::class_<HostBlock>(module, "Block")
      .def(nb::init<uint64_t, uint64_t>())
      .def(
          "bytes",
          [](HostBlock& block) {
            return nb::ndarray<nb::numpy, uint8_t>(block.storage.get(), {block.bytes});
          },
          nb::rv_policy::reference_internal);
  nb::class_<HostArgument>(module, "Value")
      .def_static("null", [](const std::string& name) { return host_value(name, Kind::kNull); })
      .def_static(
          "scalar",
          [](const std::string& name, const std::string& type, const nb::bytes& data, bool is_literal) {
            HostArgument scalar = host_value(name, Kind::kScalar, type, copy_of(data));
            scalar.value.is_literal = is_literal;
            return scalar;
          })
      .def_static("array",
                  [](const std::string& name, const std::string& type, const nb::bytes& data) {
                    return host_value(name, Kind::kArray, type, copy_of(data));
                  })
      .def_static("buffer",
                  [](const std::string& name, const std::string& type, const HostBlock& block,
                     uint64_t start_byte, uint64_t bytes) {
                    return HostArgument{host_value(name, Kind::kBuffer, type).value, block, start_byte,
                                        bytes};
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
  nb::class_<HostArguments>(module, "Arguments")
      .def(nb::init<std::vector<HostArgument>, std::vector<std::string>, bool, bool>());
}

}  // namespace memwarp
