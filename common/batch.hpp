#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace memwarp {

/// A list that is filled and emptied over and over. Unlike std::vector's, its append is always inlined, so an
/// item is built where it is stored.
template <class T>
class Batch {
 public:
  Batch() = default;
  Batch(Batch&& other) noexcept
      : storage_(std::move(other.storage_)),
        end_(std::exchange(other.end_, nullptr)),
        limit_(std::exchange(other.limit_, nullptr)) {}
  Batch& operator=(Batch&& other) noexcept {
    storage_.swap(other.storage_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
    return *this;
  }

  [[gnu::always_inline]] T& add(const T& item) {
    if (end_ == limit_) [[unlikely]]
      grow();
    return *end_++ = item;
  }
  void clear() { end_ = storage_.data(); }
  bool empty() const { return end_ == storage_.data(); }
  size_t size() const { return end_ - storage_.data(); }
  std::span<T> items() { return {storage_.data(), end_}; }
  std::span<const T> items() const { return {storage_.data(), size()}; }

 private:
  [[gnu::noinline]] void grow() {
    const size_t count = size();
    storage_.resize(2 * count + 4);
    end_ = storage_.data() + count;
    limit_ = storage_.data() + storage_.size();
  }

  std::vector<T> storage_;
  T* end_ = nullptr;
  T* limit_ = nullptr;
};

}  // namespace memwarp
