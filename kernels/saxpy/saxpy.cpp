#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

Workload build_saxpy(Parameters& parameters, const BuildContext& context) {
  constexpr float kFactor = 2.5F;
  const uint64_t elements = parameters.number("elements");
  const auto block = static_cast<uint32_t>(parameters.number("block"));
  const Buffer& x = context.memory.allocate("x", elements * sizeof(float));
  const Buffer& y = context.memory.allocate("y", x.bytes);
  const Buffer& z = context.memory.allocate("z", x.bytes);
  context.fill([&x, &y, pattern = parameters.text("data")] {
    fill_pattern(x.as<float>(), pattern, 1);
    fill_pattern(y.as<float>(), pattern, 2);
  });

  Workload workload;
  workload.launches.push_back({builtin_source("saxpy/saxpy.cu"),
                               "saxpy",
                               {grid_for(elements, uint64_t{4} * block),
                                {block},
                                {Argument::value("a", kFactor), Argument::pointer(x), Argument::pointer(y),
                                 Argument::pointer(z), Argument::value("elements", elements)}}});
  if (context.with_checks)
    workload.checks.emplace_back(
        [&] { return check_saxpy(kFactor, x.as<float>(), y.as<float>(), z.as<float>()); });
  return workload;
}

}  // namespace

BuiltinWorkload saxpy_workload() {
  return {"saxpy",
          "z = a * x + y on floats",
          {{"elements", "16777216", Parameter::Range{1, int64_t{1} << 36}, "Floats in each array"},
           {"data", "random", data_patterns(), "What x and y hold; sparse is three zeros in four"},
           block_parameter(256)},
          build_saxpy,
          {"block=64..1024:x2"}};
}

}  // namespace memwarp
