// The program `memwarp` with two more policies: `l2.replacement: mru` and `l2.prefetcher: buddy`.

#include <algorithm>

#include "apps/cli/program.hpp"
#include "hwmodels/cache/replacement.hpp"
#include "hwmodels/l2/prefetcher.hpp"

namespace {

using namespace memwarp;

/// A loop over more than a cache holds needs the line that it has just used last of all.
class MostRecentlyUsed : public Replacement {
 public:
  uint32_t on_insert(uint64_t /*line*/) override { return ++clock_; }
  uint32_t on_hit(uint64_t /*line*/, uint32_t /*state*/) override { return ++clock_; }
  size_t choose_victim(std::span<uint32_t> states) override {
    return std::ranges::min_element(states, {}, [&](uint32_t used) { return clock_ - used; }) -
           states.begin();
  }
  std::unique_ptr<Replacement> clone() const override { return std::make_unique<MostRecentlyUsed>(*this); }

 private:
  uint32_t clock_ = 0;
};

class Buddy : public Prefetcher {
 public:
  void on_misses(const Misses& misses, std::vector<Line>& wanted) override {
    for (const Line& miss : misses.lines) wanted.push_back({miss.line ^ 1, miss.sectors});
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  register_policy(
      ReplacementPolicy{"mru", "The line that was used last", std::make_unique<MostRecentlyUsed>});
  register_policy(PrefetcherPolicy{"buddy", "The other line of an aligned pair",
                                   [](int /*degree*/) { return std::make_unique<Buddy>(); }});
  return run_memwarp(argc, argv);
}
