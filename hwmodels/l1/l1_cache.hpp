#pragma once

#include "hwmodels/cache/mshr_table.hpp"
#include "hwmodels/l1/l1_config.hpp"
#include "hwmodels/l1/line_request.hpp"

namespace memwarp {

/// What one SM's L1 holds: sectored and write-through, so it never has dirty data. It knows no time.
class L1Cache {
 public:
  L1Cache(const L1Config& config, const LineGeometry& geometry, uint64_t carveout_bytes)
      : tags_((config.size - std::min(carveout_bytes + config.reserved, config.size)) / geometry.line_bytes,
              config.ways, config.replacement) {}

  struct Lookup {
    SectorMask hits = 0;
    SectorMask onward = 0;      ///< The sectors that go on to L2.
    CacheLine* line = nullptr;  ///< Of a load that did not go past the cache.
  };

  [[gnu::always_inline]] Lookup access(const Request& request, const Instruction& instruction) {
    const bool bypasses = instruction.memory.l1 == CacheHint::kBypass;
    if (request.kind == Request::Kind::kRead) {
      if (bypasses) return {.onward = request.sectors};
      CacheLine& line = use(request.line, instruction);
      const SectorMask present = std::exchange(line.present, line.present | request.sectors);
      return {request.sectors & present, request.sectors & ~present, &line};
    }
    // A store keeps the sectors that it covers completely. Other writes leave L1's copy stale.
    const bool keeps = instruction.op == OpClass::kStore && !bypasses;
    CacheLine* line = keeps && request.complete != 0 ? &use(request.line, instruction)
                                                     : tags_.find(request.line, request.line);
    if (line == nullptr) return {.onward = request.sectors};
    const SectorMask present = std::exchange(
        line->present, keeps ? line->present | request.complete : line->present & ~request.sectors);
    return {keeps ? request.sectors & present : 0, request.sectors};
  }

  void preload(uint64_t line) const { tags_.preload_set(line); }
  void preload_way(uint64_t line) const { tags_.preload_way(line, line); }
  void clear() { tags_.clear(); }

 private:
  CacheLine& use(uint64_t line, const Instruction& instruction) {
    CacheLine never_dirty;
    return tags_.use(line, line, retention_of(instruction.memory.l1), never_dirty);
  }

  TagArray tags_;
};

}  // namespace memwarp
