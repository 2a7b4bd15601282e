#include "validation/probes/probe_kernels.hpp"

#include <numeric>

#include "validation/probes/probe.hpp"

namespace memwarp {

ptx::KernelSource probe_source() {
  return {"validation/probes/probes.cu",
          std::string(*find_embedded(embedded_validation_files(), "probes/probes.cu"))};
}

void link_lines(std::span<uint64_t> words, uint64_t address) {
  constexpr size_t kWordsPerLine = kChaseLineBytes / sizeof(uint64_t);
  std::vector<uint32_t> next(words.size() / kWordsPerLine);
  std::iota(next.begin(), next.end(), 0);
  // Sattolo's shuffle, which gives a single cycle.
  for (size_t index = next.size() - 1; index > 0; --index)
    std::swap(next[index], next[random_bits(1, index) % index]);
  for (size_t line = 0; line < next.size(); ++line)
    words[line * kWordsPerLine] = address + next[line] * kChaseLineBytes;
}

}  // namespace memwarp
