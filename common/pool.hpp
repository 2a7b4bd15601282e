#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/zeroed_array.hpp"

namespace memwarp {

/// Names an item of a Pool. Zero names none, so zeroed memory holds empty lists.
using PoolId = uint32_t;
constexpr PoolId kNoItem = 0;

/// Recycles items so that the hot path does not allocate. add() invalidates references, never ids.
template <class T>
class Pool {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// `item` must not be one of the pool's own.
  PoolId add(const T& item) {
    if (free_.empty()) [[unlikely]]
      grow();
    const PoolId id = free_.back();
    free_.pop_back();
    items_[id] = item;
    return id;
  }
  void remove(PoolId id) { free_.push_back(id); }
  T& operator[](PoolId id) { return items_[id]; }
  const T& operator[](PoolId id) const { return items_[id]; }

 private:
  [[gnu::noinline]] void grow() {
    const size_t size = items_.span().size();
    ZeroedArray<T> larger(2 * size);
    std::ranges::copy(items_.span(), larger.data());
    items_ = larger;
    for (size_t id = 2 * size; id-- > size;) free_.push_back(static_cast<PoolId>(id));
  }

  ZeroedArray<T> items_{1};
  std::vector<PoolId> free_;
};

}  // namespace memwarp
