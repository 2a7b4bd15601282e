#include "kernels/builtin_workloads.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/gemm/tensor_launch.hpp"

namespace memwarp {

BuiltinWorkload sparse24_workload() {
  return {
      "sparse24",
      "A matrix pruned to two of every four weights, on sparse tensor cores",
      with_matrix_parameters(
          4096, 14336,
          with_tensor_parameters(1, {format_parameter({"fp16", "fp8_e4m3", "fp8_e5m2", "int8", "int4"})})),
      [](Parameters& parameters, const BuildContext& context) {
        return build_tensor_product(parameters, context, true, true);
      },
      {"stages=2..4", "shared_layout=swizzled,padded", "split=1..8:x2"}};
}

}  // namespace memwarp
