#include <array>
#include <utility>

#include "hwmodels/l2/prefetcher.hpp"

namespace memwarp {
namespace {

/// A reference prediction table (Chen and Baer, 1995), with an entry for each load of each warp.
class Stride : public Prefetcher {
 public:
  explicit Stride(int degree) : degree_(degree) {}

  void on_misses(const Misses& misses, std::vector<Line>& wanted) override {
    const uint64_t owner = uint64_t{misses.instruction} << 32 | misses.warp;
    const uint64_t line = misses.lines.front().line;
    Entry& entry = table_[mix_bits(owner) % table_.size()];
    if (entry.owner != owner) entry = {owner, line};
    const uint64_t stride = line - std::exchange(entry.line, line);
    if (stride != std::exchange(entry.stride, stride) || stride == 0) {
      entry.steps_ahead = 0;
      return;
    }
    // The first match asks for all the steps ahead, and each later one only for the farthest.
    for (int step = std::max(std::exchange(entry.steps_ahead, degree_), 1); step <= degree_; ++step) {
      for (const Line& miss : misses.lines) wanted.push_back({miss.line + step * stride, miss.sectors});
    }
  }

 private:
  struct Entry {
    uint64_t owner = ~uint64_t{0};
    uint64_t line = 0;
    uint64_t stride = 0;
    int steps_ahead = 0;
  };

  int degree_;
  std::array<Entry, 1024> table_;
};

}  // namespace

PrefetcherPolicy stride_prefetcher() {
  return {"stride",
          "Once a warp's load has moved by the same distance twice, its next l2.prefetch_degree steps",
          [](int degree) { return std::make_unique<Stride>(degree); }};
}

}  // namespace memwarp
