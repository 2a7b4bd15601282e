#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

Workload build_copy(Parameters& parameters, const BuildContext& context) {
  const uint64_t elements = parameters.number("elements");
  const uint64_t width = parameters.number("width");
  const auto stride = static_cast<uint32_t>(parameters.number("stride"));
  const auto block = static_cast<uint32_t>(parameters.number("block"));
  if (width == 3) throw InputError("width is 3, but must be 1, 2 or 4");
  const uint64_t element_bytes = width * sizeof(float);
  const Buffer& in = context.memory.allocate("in", elements * stride * element_bytes,
                                             parameters.number("offset") * element_bytes);
  const Buffer& out = context.memory.allocate("out", elements * element_bytes);
  context.fill([&in] { fill_pattern(in.as<float>(), "random", 1); });

  Workload workload;
  workload.launches.push_back({builtin_source("copy/copy.cu", {{"WIDTH", width}}),
                               "copy",
                               {grid_for(elements, block),
                                {block},
                                {Argument::pointer(in), Argument::pointer(out),
                                 Argument::value("elements", elements), Argument::value("stride", stride)}}});
  if (context.with_checks)
    workload.checks.emplace_back(
        [&in, &out, width, stride] { return check_copy(in.as<float>(), out.as<float>(), width, stride); });
  return workload;
}

}  // namespace

BuiltinWorkload copy_workload() {
  return {
      "copy",
      "out[i] = in[i * stride + offset], an element to a thread",
      {{"elements", "4194304", Parameter::Range{1, int64_t{1} << 36}, "Elements copied"},
       {"width", "1", Parameter::Range{1, 4}, "Floats in an element: 1, 2 or 4"},
       {"stride", "1", Parameter::Range{1, 65536}, "Elements between those that neighbouring threads read"},
       {"offset", "0", Parameter::Range{0, 65536}, "Elements by which the input is off its alignment"},
       block_parameter(256)},
      build_copy,
      {"block=64..1024:x2"}};
}

}  // namespace memwarp
