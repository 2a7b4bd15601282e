#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/bits.hpp"
#include "hwmodels/compression/unit_coder.hpp"
#include "hwmodels/config/loader.hpp"

namespace memwarp {
namespace {

/// Words with random bits only within the mask. Those that compress are the slowest to size.
void size_lines(benchmark::State& state, uint32_t mask) {
  std::vector<uint32_t> words(1 << 20);
  for (size_t index = 0; index < words.size(); ++index)
    words[index] = static_cast<uint32_t>(random_bits(1, index)) & mask;
  const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
  const GpuConfig config = load_gpu("h100");
  UnitCoder coder(config.compression, config.sector_bytes);
  for ([[maybe_unused]] auto iteration : state) {
    for (size_t offset = 0; offset < bytes.size(); offset += coder.unit_bytes())
      benchmark::DoNotOptimize(coder.sectors(bytes.subspan(offset, coder.unit_bytes())));
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(bytes.size()));
}

BENCHMARK_CAPTURE(size_lines, random, 0xffffffff)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(size_lines, small_integers, 0x3ff)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace memwarp
