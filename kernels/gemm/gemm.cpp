#include <numeric>

#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/gemm/blackwell.hpp"
#include "kernels/gemm/hopper.hpp"
#include "kernels/gemm/tensor_launch.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

Workload build_ladder(Parameters& parameters, const BuildContext& context) {
  const std::string& kernel = parameters.text("kernel");
  const Format& format = find_format(parameters.text("format"));
  if (format.scale != ScaleType::kNone)
    throw InputError("kernel={} takes fp32 or fp16. {} needs kernel=tensor", kernel, format.name);
  const std::string reason = fmt::format("kernel={} has no such choice", kernel);
  parameters.settle("split", uint64_t{1}, reason);
  parameters.settle("stages", uint64_t{1}, reason);
  parameters.settle("shared_layout", "plain", reason);
  const Weights source(parameters);
  const uint64_t batch = parameters.number("batch");
  const uint64_t value_bytes = info_of(format.element).bits / 8;
  const Buffer& weights = context.memory.allocate("weights", source.rows() * source.cols() * value_bytes);
  Product product(context, source.rows(), source.cols(), batch);
  std::vector<float> values(source.cols());
  std::vector<uint32_t> codes(source.cols());
  for (uint64_t row = 0; row < source.rows(); ++row) {
    source.read_row(row, values);
    product.add_exact_row(row, values);
    Quantizer{&format}.quantize(values, codes, nullptr);
    product.add_stored_row(row, values);
    pack_plainly(format.element, codes, weights.data, row * source.cols());
  }

  Workload workload{.weight_bytes = weights.bytes};
  const Buffer& x = product.allocate_x(source.cols(), format.element);
  const Buffer& y = product.allocate_y(workload);
  const uint64_t thread_tile = parameters.number("thread_tile");
  const uint64_t shared_floats =
      std::gcd(std::bit_floor(parameters.number("shared_load") / sizeof(float)), thread_tile);
  parameters.settle("shared_load", shared_floats * sizeof(float),
                    "it must be 4, 8 or 16 and divide the thread's tile");
  const Dim3 block = kernel == "registers" ? Dim3{16, 16} : Dim3{32, kernel == "naive" ? 8U : 32U};
  const uint64_t per_thread = kernel == "registers" ? thread_tile : 1;
  const std::array shape{static_cast<int32_t>(source.rows()), static_cast<int32_t>(source.cols()),
                         static_cast<int32_t>(batch)};
  const ptx::LaunchRequest request{
      {grid_for(source.rows(), block.x * per_thread).x, grid_for(batch, block.y * per_thread).x},
      block,
      {Argument::pointer(weights), Argument::pointer(x), Argument::pointer(y),
       Argument::value("shape", shape)}};
  const ptx::KernelSource ladder =
      builtin_source("gemm/ladder.cu", {{"VALUE", value_bytes == 4 ? "float" : "half"},
                                        {"THREAD_TILE", thread_tile},
                                        {"SHARED_FLOATS", shared_floats}});
  workload.launches.push_back({ladder, kernel, request});
  return workload;
}

Workload build_gemm(Parameters& parameters, const BuildContext& context) {
  if (parameters.text("kernel") == "hopper" || parameters.text("format") == "mxfp8")
    return build_hopper_product(parameters, context);
  if (parameters.text("kernel") == "blackwell" || parameters.text("format").ends_with("fp4"))
    return build_blackwell_product(parameters, context);
  if (parameters.text("format") == "bf16" && parameters.text("kernel") != "auto" &&
      parameters.text("kernel") != "wgmma")
    throw InputError("only kernel=wgmma takes bf16");
  if (parameters.text("kernel") == "wgmma" || parameters.text("format") == "bf16")
    return build_wgmma_product(parameters, context);
  const bool is_fp32 = parameters.text("format") == "fp32";
  if (parameters.text("kernel") == "auto") parameters.settle("kernel", is_fp32 ? "registers" : "tensor");
  if (parameters.text("kernel") != "tensor") return build_ladder(parameters, context);
  if (is_fp32) throw InputError("kernel=tensor does not take fp32. Choose naive, shared or registers");
  return build_tensor_product(parameters, context, false, parameters.is_on("prepacked"));
}

}  // namespace

BuiltinWorkload gemm_workload() {
  return {"gemm",
          "A matrix times many vectors, as in a language model's prefill",
          with_matrix_parameters(
              4096, 4096,
              with_tensor_parameters(
                  64, {format_parameter({"fp16", "fp32", "fp8_e4m3", "fp8_e5m2", "mxfp8", "int8", "int4",
                                         "bf16", "mxfp4", "nvfp4"}),
                       {"kernel", "auto",
                        Parameter::Choices{"auto", "naive", "shared", "registers", "tensor", "hopper",
                                           "wgmma", "blackwell"},
                        "auto is tensor, or the only one for the format. On Hopper wgmma is faster with many "
                        "vectors"},
                       {"thread_tile", "8", Parameter::Range{1, 16},
                        "registers: the side of each thread's square of results"},
                       {"shared_load", "16", Parameter::Range{4, 16, 4},
                        "registers: bytes in one load from shared memory"},
                       switch_parameter("prepacked", true,
                                        "tensor: whether the weights are in the order of the fragments")})),
          build_gemm,
          {"stages=2..4", "shared_layout=swizzled,padded", "split=1..8:x2"}};
}

}  // namespace memwarp
