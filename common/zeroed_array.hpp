#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace memwarp {

/// Zeroed memory, aligned to the host's cache lines. Pages cost nothing until they are written.
std::shared_ptr<void> allocate_zeroed(size_t bytes);

/// An array of a type whose empty state is all zero bytes.
template <class T>
class ZeroedArray {
 public:
  explicit ZeroedArray(size_t count) : memory_(allocate_zeroed(count * sizeof(T))), count_(count) {}
  T* data() const { return static_cast<T*>(memory_.get()); }
  T& operator[](size_t index) const { return data()[index]; }
  std::span<T> span() const { return {data(), count_}; }

 private:
  std::shared_ptr<void> memory_;
  size_t count_;
};

}  // namespace memwarp
