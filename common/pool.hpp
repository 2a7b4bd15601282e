#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace memwarp {

/// Names an item of a Pool. Zero names none, so zeroed memory holds empty lists.
using PoolId = uint32_t;
constexpr PoolId kNoItem = 0;

/// Recycles items so that the hot path does not allocate. Adding invalidates references, never ids.
template <class T>
class Pool {
 public:
  /// What the next add() or take() will return.
  PoolId next_id() {
    if (free_.empty()) [[unlikely]]
      grow();
    return free_.back();
  }
  /// An item as its last user left it.
  PoolId take() {
    const PoolId id = next_id();
    free_.pop_back();
    return id;
  }
  /// `item` must not be one of the pool's own.
  [[gnu::always_inline]] PoolId add(const T& item) {
    const PoolId id = take();
    items_[id] = item;
    return id;
  }
  void remove(PoolId id) { free_.push_back(id); }
  T& operator[](PoolId id) { return items_[id]; }
  const T& operator[](PoolId id) const { return items_[id]; }

 private:
  [[gnu::noinline]] void grow() {
    const size_t first = items_.empty() ? 1 : items_.size();
    items_.resize(first + first / 2 + 7);
    for (size_t id = items_.size(); id-- > first;) remove(static_cast<PoolId>(id));
  }

  std::vector<T> items_;
  std::vector<PoolId>
      free_;  ///< Apart from the items, so that taking one does not wait for the host's memory.
};

}  // namespace memwarp
