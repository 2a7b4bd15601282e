#pragma once

#include <cstdint>
#include <vector>

namespace memwarp {

/// Names an item of a Pool. Zero names none, so zeroed memory holds empty lists.
using PoolId = uint32_t;
constexpr PoolId kNoItem = 0;

/// Recycles items so that the hot path does not allocate. add() invalidates references, never ids.
template <class T>
class Pool {
 public:
  PoolId add(const T& item) {
    if (free_.empty()) {
      items_.push_back(item);
      return static_cast<PoolId>(items_.size() - 1);
    }
    const PoolId id = free_.back();
    free_.pop_back();
    items_[id] = item;
    return id;
  }
  void remove(PoolId id) { free_.push_back(id); }
  T& operator[](PoolId id) { return items_[id]; }
  const T& operator[](PoolId id) const { return items_[id]; }

 private:
  std::vector<T> items_{1};
  std::vector<PoolId> free_;
};

}  // namespace memwarp
