#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

Workload build_reduce(Parameters& parameters, const BuildContext& context) {
  const uint64_t elements = parameters.number("elements");
  const uint64_t per_thread = parameters.number("per_thread");
  const auto block = static_cast<uint32_t>(parameters.number("block"));
  const Buffer& values = context.memory.allocate("values", elements * sizeof(float));
  const Buffer& total = context.memory.allocate("total", sizeof(float));
  fill_pattern(values.as<float>(), "random", 1);

  const ptx::LaunchRequest request{
      grid_for(elements, block * per_thread),
      {block},
      {Argument::pointer(values), Argument::pointer(total), Argument::value("elements", elements)}};
  Workload workload;
  workload.launches.push_back(
      {builtin_source("reduce/reduce.cu", {{"BLOCK", block}, {"PER_THREAD", per_thread}}),
       parameters.text("kernel"), request});
  if (context.with_checks)
    workload.checks.emplace_back([&] { return check_sum(values.as<float>(), total.as<float>()[0]); });
  return workload;
}

}  // namespace

BuiltinWorkload reduce_workload() {
  return {"reduce",
          "The sum of an array of floats",
          {{"elements", "16777216", Parameter::Range{1, int64_t{1} << 36}, "Floats"},
           {"kernel", "shuffle", Parameter::Choices{"shuffle", "halving", "strided"},
            "How a block adds its threads' sums"},
           {"per_thread", "16", Parameter::Range{1, 256}, "Floats that each thread loads"},
           block_parameter(256)},
          build_reduce,
          {"kernel=shuffle,halving", "per_thread=4..64:x2", "block=128..512:x2"}};
}

}  // namespace memwarp
