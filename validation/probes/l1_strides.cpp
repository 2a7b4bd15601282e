#include "validation/probes/probe.hpp"
#include "validation/probes/rig.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

std::vector<double> predict_l1_strides(const GpuConfig& config, const ProbeInputs& inputs) {
  const uint32_t stride = inputs.whole("stride");
  const auto launches = run_probe(config, "strides", [&](DeviceMemory& memory) {
    const Buffer& out = memory.allocate("out", sizeof(float));
    const Buffer& in = memory.allocate("in", (64 * uint64_t{stride} + 32) * sizeof(float));
    const auto with_rounds = [&](uint32_t rounds) {
      return ptx::LaunchRequest{
          {1},
          {1024},
          {Argument::pointer(out), Argument::pointer(in), Argument::value("stride", stride),
           Argument::value("rounds", rounds), Argument::value("zero", 0U)}};
    };
    // The first launch warms L2.
    return std::vector{with_rounds(4), with_rounds(16), with_rounds(64)};
  });
  const auto added = [&](const char* metric) { return added_by_last(launches, metric); };
  const double requests = added("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum");
  return {added("sm__cycles_elapsed.max") / requests, added("l1tex__data_pipe_lsu_wavefronts.sum") / requests,
          added("l1tex__t_output_wavefronts_pipe_lsu_mem_global_op_ld.sum") / requests};
}

}  // namespace

Probe l1_strides_probe() {
  return {"l1-strides",
          {},
          {{"stride", 0, 4096, true}},
          {"cycles_per_request", "data_wavefronts", "tag_wavefronts"},
          predict_l1_strides,
          "stride"};
}

}  // namespace memwarp
