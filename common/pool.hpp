#pragma once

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
    if (first_free_ == kNoItem) [[unlikely]]
      grow();
    return first_free_;
  }
  /// An item as its last user left it.
  PoolId take() {
    const PoolId id = next_id();
    first_free_ = slots_[id].next_free;
    return id;
  }
  /// `item` must not be one of the pool's own.
  [[gnu::always_inline]] PoolId add(const T& item) {
    const PoolId id = take();
    slots_[id].item = item;
    return id;
  }
  void remove(PoolId id) {
    slots_[id].next_free = first_free_;
    first_free_ = id;
  }
  T& operator[](PoolId id) { return slots_[id].item; }
  const T& operator[](PoolId id) const { return slots_[id].item; }

 private:
  struct Slot {
    T item;
    PoolId next_free;
  };

  [[gnu::noinline]] void grow() {
    const size_t first = slots_.empty() ? 1 : slots_.size();
    slots_.resize(first + first / 2 + 7);
    for (size_t id = slots_.size(); id-- > first;) remove(static_cast<PoolId>(id));
  }

  std::vector<Slot> slots_;
  PoolId first_free_ = kNoItem;
};

}  // namespace memwarp
