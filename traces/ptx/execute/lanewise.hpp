#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "traces/ptx/execute/dispatch.hpp"
#include "traces/ptx/execute/warp.hpp"

/// Turns a function of one lane's values into a handler for the whole warp.
namespace memwarp::ptx {

/// As a function's last parameter, receives Op::mode in place of a register.
struct Mode {
  uint32_t bits;
};

template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
T read_lane(const std::byte* row, size_t lane) {
  Stored<T> bits;
  std::memcpy(&bits, row + lane * sizeof bits, sizeof bits);
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

/// A narrow integer is extended by its own signedness.
template <class T>
Stored<T> to_stored(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<Stored<T>>(value);
  } else {
    return static_cast<Stored<T>>(value);
  }
}

template <class T>
void write_lane(std::byte* row, size_t lane, T value) {
  const Stored<T> bits = to_stored(value);
  std::memcpy(row + lane * sizeof bits, &bits, sizeof bits);
}

template <class T>
void fill_row(std::byte* row, T value) {
  for (size_t lane = 0; lane < kWarpSize; ++lane) write_lane(row, lane, value);
}

/// The lanes in which a predicate is true.
inline LaneMask true_lanes(const std::byte* row) {
  LaneMask lanes = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) lanes |= read_lane<uint32_t>(row, lane) << lane;
  return lanes;
}

template <class Function, class Signature = decltype(&Function::operator())>
class LaneLoop;

template <class Function, class Result, class... Args>
class LaneLoop<Function, Result (Function::*)(Args...) const> {
 public:
  static void all_lanes(const Op& op, Warp& warp) { run_all(op, warp, std::index_sequence_for<Args...>{}); }
  static void active_lanes(const Op& op, Warp& warp) {
    run_active(op, warp, std::index_sequence_for<Args...>{});
  }

 private:
  template <class T>
  static const std::byte* input_row(const Op& op, const Warp& warp, size_t input) {
    return std::is_same_v<T, Mode> ? nullptr : warp.row(op, 1 + input);
  }

  template <class T>
  static T argument(const std::byte* row, size_t lane, uint32_t mode) {
    if constexpr (std::is_same_v<T, Mode>) {
      return {mode};
    } else {
      return read_lane<T>(row, lane);
    }
  }

  template <size_t... I>
  static void run_all(const Op& op, Warp& warp, std::index_sequence<I...> /*inputs*/) {
    const std::array rows{input_row<Args>(op, warp, I)...};
    const uint32_t mode = op.mode;
    std::byte* output = warp.row(op, 0);
    // An output is either the same row as an input or apart from it, so lanes never depend on each other.
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (size_t lane = 0; lane < kWarpSize; ++lane)
      write_lane(output, lane, Function{}(argument<Args>(rows[I], lane, mode)...));
  }

  template <size_t... I>
  static void run_active(const Op& op, Warp& warp, std::index_sequence<I...> /*inputs*/) {
    const std::array rows{input_row<Args>(op, warp, I)...};
    std::array<uint64_t, sizeof...(Args)> previous{};
    std::optional<Result> result;
    for_each_bit(warp.lanes, [&](int lane) {
      // Warp-uniform values are computed once.
      const decltype(previous) current{
          (rows[I] == nullptr ? 0 : uint64_t{read_lane<Stored<Args>>(rows[I], lane)})...};
      if (!result || current != previous) result = Function{}(argument<Args>(rows[I], lane, op.mode)...);
      previous = current;
      write_lane(warp.row(op, 0), lane, *result);
    });
  }
};

/// For a function that is cheap and has no branch. It runs on all lanes as vectors, whatever inactive ones
/// hold.
template <class Function>
Handler lanewise(Function /*captureless*/) {
  return Vectorised<&LaneLoop<Function>::all_lanes>::select();
}

/// For a function that is slow or rare. It runs on one active lane after another.
template <class Function>
Handler per_lane(Function /*captureless*/) {
  return &LaneLoop<Function>::active_lanes;
}

}  // namespace memwarp::ptx
