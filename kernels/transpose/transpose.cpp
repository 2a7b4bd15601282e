#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/data.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

Workload build_transpose(Parameters& parameters, const BuildContext& context) {
  constexpr uint32_t kTile = 32;
  constexpr uint32_t kBlockRows = 8;
  const auto rows = static_cast<uint32_t>(parameters.number("rows"));
  const auto cols = static_cast<uint32_t>(parameters.number("cols"));
  const Buffer& in = context.memory.allocate("in", uint64_t{rows} * cols * sizeof(float));
  const Buffer& out = context.memory.allocate("out", in.bytes);
  fill_pattern(in.as<float>(), "random", 1);

  Workload workload;
  workload.launches.push_back({builtin_source("transpose/transpose.cu", {{"PAD", parameters.number("pad")}}),
                               parameters.text("kernel"),
                               {{ceil_div(cols, kTile), ceil_div(rows, kTile)},
                                {kTile, kBlockRows},
                                {Argument::pointer(in), Argument::pointer(out), Argument::value("rows", rows),
                                 Argument::value("cols", cols)}}});
  if (context.with_checks)
    workload.checks.emplace_back(
        [&in, &out, rows, cols] { return check_transpose(in.as<float>(), out.as<float>(), rows, cols); });
  return workload;
}

}  // namespace

BuiltinWorkload transpose_workload() {
  return {"transpose",
          "Transposes a matrix of floats in tiles of 32 x 32",
          {{"rows", "4096", Parameter::Range{1, 1 << 20}, "Of the input"},
           {"cols", "4096", Parameter::Range{1, 1 << 20}, "Of the input"},
           {"kernel", "tiled", Parameter::Choices{"tiled", "naive"}, "Through shared memory, or directly"},
           {"pad", "1", Parameter::Range{0, 64}, "Floats added to each row of the shared tile"}},
          build_transpose,
          {"kernel=tiled,naive", "pad=0..3"}};
}

}  // namespace memwarp
