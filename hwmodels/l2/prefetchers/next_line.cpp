#include <algorithm>

#include "hwmodels/l2/prefetcher.hpp"

namespace memwarp {
namespace {

class NextLine : public Prefetcher {
 public:
  explicit NextLine(int degree) : degree_(degree) {}

  void on_misses(const Misses& misses, std::vector<Line>& wanted) override {
    for (const Line& miss : misses.lines) {
      for (uint64_t line = miss.line + 1; line <= miss.line + degree_; ++line) {
        if (std::ranges::count(misses.lines, line, &Line::line) != 0) break;
        wanted.push_back({line, ~SectorMask{0}});
      }
    }
  }

 private:
  uint64_t degree_;
};

}  // namespace

PrefetcherPolicy next_line_prefetcher() {
  return {"next_line", "The l2.prefetch_degree lines after each that misses in L1",
          [](int degree) { return std::make_unique<NextLine>(degree); }};
}

}  // namespace memwarp
