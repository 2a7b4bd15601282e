#include "kernels/workload.hpp"

#include "common/parallel.hpp"

namespace memwarp {

std::optional<std::string> Workload::first_fault() const {
  for (const Check& check : checks) {
    if (std::string fault = check(); !fault.empty()) return fault;
  }
  return checks.empty() ? std::nullopt : std::optional<std::string>("");
}

ptx::Argument pointer_to(const Buffer* buffer) {
  return buffer != nullptr ? ptx::Argument::pointer(*buffer) : ptx::Argument::pointer("null", 0);
}

Parameter block_parameter(int default_threads) {
  return {"block", std::to_string(default_threads), Parameter::Range{kWarpSize, 1024, kWarpSize},
          "Threads per block"};
}

Dim3 grid_for(uint64_t items, uint64_t items_per_block) {
  return {static_cast<uint32_t>(std::min<uint64_t>(ceil_div(items, items_per_block), UINT32_MAX))};
}

void for_each_band(uint64_t rows, int threads, const std::function<void(uint64_t, uint64_t)>& work) {
  constexpr uint64_t kRowsPerBand = 128;
  parallel_for(ceil_div(rows, kRowsPerBand), threads,
               [&](uint64_t band) { work(band * kRowsPerBand, std::min(rows, (band + 1) * kRowsPerBand)); });
}

}  // namespace memwarp
