#include <cmath>

#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/gemm/tensor_launch.hpp"

// Three launches: a product on plain rows, the kernel that reorganises them, and the product on its output.
namespace memwarp {
namespace {

using ptx::Argument;

RunFigures payback(const std::vector<double>& times, double gap) {
  const double saved = times[0] - times[2];
  return {{"before_us", times[0]},
          {"repack_us", times[1]},
          {"after_us", times[2]},
          {"repack_and_after_us", times[1] + gap + times[2]},
          {"uses_to_pay", saved > 0 ? std::ceil((times[1] + gap) / saved) : INFINITY}};
}

LaunchSpec reorganising_launch(const TensorWeights& before, const TensorWeights& after) {
  const ptx::KernelSource source = builtin_source(
      "repack/repack.cu", {{"ELEMENT", info_of(before.format->element).macro}, {"GROUP", before.group}});
  if (after.prepacked) {
    const auto slabs = static_cast<uint32_t>(before.padded_cols / before.chunk_cols() / 2);
    const ptx::LaunchRequest request{
        {ceil_div(slabs, 4), 8, static_cast<uint32_t>(before.padded_rows / TensorWeights::kBandRows)},
        {kWarpSize, 4},
        {pointer_to(before.weights), pointer_to(after.weights), Argument::value("slabs", slabs)}};
    return {source, "to_fragments", request};
  }
  constexpr uint32_t kThreads = 256;
  const auto pieces = static_cast<uint32_t>(before.padded_cols / 8);
  const ptx::LaunchRequest request{{static_cast<uint32_t>(before.padded_rows), ceil_div(pieces, kThreads)},
                                   {kThreads},
                                   {pointer_to(before.weights), pointer_to(before.scales),
                                    pointer_to(after.weights), Argument::value("pieces", pieces)}};
  return {source, "to_fp16", request};
}

Workload build_repack(Parameters& parameters, const BuildContext& context) {
  const bool dequantizes = parameters.text("to") == "fp16";
  if (dequantizes && parameters.text("format") == "fp16")
    throw InputError("to=fp16 needs a quantized format");
  const Weights source(parameters);
  TensorWeights before(parameters, source, false, false);
  context.memory.require_room("weights", before.weight_bytes());
  Product product(context, source.rows(), source.cols(), parameters.number("batch"));
  Workload workload{.weight_bytes = before.fill(source, context, product), .timed_figures = payback};

  TensorWeights after = before;
  after.prepacked = !dequantizes;
  if (dequantizes) {
    after.format = &find_format("fp16");
    after.group = 0;
    after.scales = nullptr;
  }
  after.weights = &context.memory.allocate("repacked", after.weight_bytes());
  const Buffer& x = product.allocate_x(before.padded_cols);
  // Each product chooses its own split.
  Parameters of_first = parameters;
  workload.launches.push_back(
      tensor_launch(before, of_first, context.gpu, x, product.allocate_y(workload, "y_before")));
  workload.launches.push_back(reorganising_launch(before, after));
  workload.launches.push_back(
      tensor_launch(after, parameters, context.gpu, x, product.allocate_y(workload, "y_after")));
  return workload;
}

}  // namespace

BuiltinWorkload repack_workload() {
  return {"repack",
          "What reorganising a matrix on the GPU costs, and after how many products it has paid",
          with_matrix_parameters(
              4096, 4096,
              with_tensor_parameters(16, {format_parameter({"int4", "fp16", "fp8_e4m3", "fp8_e5m2", "int8"}),
                                          {"to", "fragments", Parameter::Choices{"fragments", "fp16"},
                                           "Prepack the rows for the tensor cores, or dequantize them"}})),
          build_repack,
          {"to=fragments,fp16", "stages=2..4"}};
}

}  // namespace memwarp
