#pragma once

#include "common/zeroed_array.hpp"
#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l1/tag_banks.hpp"
#include "traces/stream/encoding.hpp"

namespace memwarp {

/// What the coalescer and the banks make of one access.
struct AccessPattern {
  int lane_count;
  int sectors;

  BankCost banks;
  CoalescedAccess coalesced;  ///< Empty for shared and constant memory. See AccessPatterns::origin().
};

/// Remembers patterns. Most accesses repeat an earlier one at another base, which makes their cost a lookup.
class AccessPatterns {
 public:
  explicit AccessPatterns(const GpuConfig& config)
      : config_(&config), geometry_(config.geometry()), entries_(kEntries) {}

  /// Valid until the next call.
  const AccessPattern& find(const stream::Access& access, const Instruction& instruction) {
    const Key key{access.lanes,
                  access.header(),
                  static_cast<uint32_t>(phase(access)),
                  instruction.memory.bytes,
                  instruction.op == OpClass::kAtomic,
                  true};
    const size_t words = stream::list_words(access.form);
    uint64_t hash = (uint64_t{key.lanes} << 32 | key.header) * 31 + (uint64_t{key.phase} << 48) +
                    (uint64_t{key.bytes} << 40);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < words; ++i) sum += access.list[i] * (2 * i * i + 1);
    Entry& entry = entries_[mix_bits(hash + sum) % kEntries];
    if (entry.key != key ||
        (words != 0 && std::memcmp(entry.list.data(), access.list, words * sizeof(uint32_t)) != 0)) {
      entry.key = key;
      std::copy_n(access.list, words, entry.list.begin());
      analyse(access, instruction, entry.pattern);
    }
    return entry.pattern;
  }

  /// What to add to the address of a pattern's line to get that of this access.
  uint64_t origin(const stream::Access& access) const { return access.base - phase(access) - kBias; }

  /// The one cost that depends on where a pattern lies. `origin` includes any base that the stream leaves
  /// out.
  int tag_wavefronts(const AccessPattern& pattern, uint64_t origin) const {
    return memwarp::tag_wavefronts(pattern.coalesced.lines(),
                                   static_cast<int64_t>(origin) >> geometry_.line_shift(),
                                   config_->l1.tags_per_cycle);
  }

 private:
  static constexpr size_t kEntries = 1024;
  /// Keeps the addresses of a negative stride positive.
  static constexpr uint64_t kBias = uint64_t{1} << 40;

  struct Key {
    LaneMask lanes;
    uint32_t header;
    uint32_t phase;
    uint8_t bytes;
    bool atomic;
    bool valid;
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    AccessPattern pattern;
    std::array<uint32_t, size_t{2} * kWarpSize> list;
  };

  /// The part of the base that matters. Moving an access by whole words only rotates the banks.
  uint64_t phase(const stream::Access& access) const {
    const bool cached = access.space == Space::kGlobal || access.space == Space::kLocal;
    return access.base & ((cached ? geometry_.line_bytes : kBankBytes) - 1);
  }
  void analyse(const stream::Access& access, const Instruction& instruction, AccessPattern& pattern) const;

  const GpuConfig* config_;
  LineGeometry geometry_;
  ZeroedArray<Entry> entries_;
};

}  // namespace memwarp
