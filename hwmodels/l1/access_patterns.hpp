#pragma once

#include <memory>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/l1/banks.hpp"
#include "hwmodels/l1/line_request.hpp"
#include "traces/stream/encoding.hpp"

namespace memwarp {

/// What the coalescer and the banks make of one access.
struct AccessPattern {
  int lane_count;
  int sectors;
  BankCost banks;
  uint64_t lowest_line;
  uint64_t highest_line;
  CoalescedAccess coalesced;  ///< Empty for shared and constant memory. See AccessPatterns::origin().
};

/// Remembers patterns. Most accesses repeat an earlier one at another base, which makes their cost a lookup.
class AccessPatterns {
 public:
  explicit AccessPatterns(const GpuConfig& config)
      : geometry_(config.geometry()), banks_(config.sm.banks()) {}

  /// Valid until the next call.
  [[gnu::always_inline]] const AccessPattern& find(const stream::Access& access,
                                                   const Instruction& instruction) {
    const Key key{uint64_t{access.header()} << 32 | access.lanes,
                  phase(access) << 32 | instruction.memory.bytes << 8 | static_cast<uint8_t>(instruction.op)};
    if (access.form == stream::Form::kStrided) {
      const Entry* entry = entries_[place_of(key.hash())].get();
      if (entry != nullptr && entry->key == key) [[likely]]
        return entry->pattern;
    }
    return look_up(key, access, instruction);
  }

  /// What to add to the address of a pattern's line to get that of this access.
  uint64_t origin(const stream::Access& access) const { return access.base - phase(access) - kBias; }

 private:
  static constexpr int kPlaceBits = 10;
  /// Keeps the addresses of a negative stride positive.
  static constexpr uint64_t kBias = uint64_t{1} << 40;

  struct Key {
    uint64_t shape;
    uint64_t use;

    bool operator==(const Key&) const = default;
    uint64_t hash() const { return shape * 0x9e3779b97f4a7c15ULL + use * 0xbf58476d1ce4e5b9ULL; }
  };
  struct Entry {
    Key key;
    AccessPattern pattern;
    std::array<uint32_t, size_t{2} * kWarpSize> list;
  };

  static size_t place_of(uint64_t hash) { return hash >> (64 - kPlaceBits); }
  /// The part of the base that matters. Moving an access by whole words only rotates the banks.
  uint64_t phase(const stream::Access& access) const {
    return access.base & ((is_cached(access.space) ? geometry_.line_bytes : banks_.bytes) - 1);
  }
  const AccessPattern& look_up(Key key, const stream::Access& access, const Instruction& instruction);
  void analyse(const stream::Access& access, const Instruction& instruction, AccessPattern& pattern) const;

  LineGeometry geometry_;
  BankLayout banks_;
  std::array<std::unique_ptr<Entry>, size_t{1} << kPlaceBits> entries_;
  /// A list of addresses is kept only when it comes a second time, so that a gather does not push out the
  /// rest.
  std::array<uint32_t, size_t{1} << kPlaceBits> seen_once_{};
  AccessPattern unkept_{};
};

}  // namespace memwarp
