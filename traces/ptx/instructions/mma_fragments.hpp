#pragma once

#include <array>

#include "common/half.hpp"
#include "traces/ptx/instructions/mma.hpp"

// Lane 4g + t holds parts of row g (and g + 8) of A, C and D, and of column g of B. With e elements in a
// register, successive registers cover 4e values of k each, of which the lane has those from t * e on.
namespace memwarp::ptx {

constexpr int kMaxRegisters = 4;
constexpr int kMaxPerRegister = 8;

/// For each register and each element of it, the values of all lanes.
template <class T>
using Fragment = std::array<std::array<std::array<T, kWarpSize>, kMaxPerRegister>, kMaxRegisters>;

template <class T>
void unpack(const Op& op, const Warp& warp, int first, int registers, MmaElement element,
            Fragment<T>& fragment) {
  const int bits = bits_of(element);
  const auto each = [&](auto convert) {
    for (int index = 0; index < registers; ++index) {
      const std::byte* row = warp.row(op, first + index);
      for (int part = 0; part < 32 / bits; ++part) {
        for (int lane = 0; lane < kWarpSize; ++lane)
          fragment[index][part][lane] = convert(read_lane<uint32_t>(row, lane) >> (part * bits));
      }
    }
  };
  using enum MmaElement;
  if constexpr (std::is_integral_v<T>) {
    const uint32_t sign = element == kS8 || element == kS4 ? 1U << (bits - 1) : 0;
    each([&](uint32_t x) { return static_cast<T>(((x & ((1U << bits) - 1)) ^ sign) - sign); });
  } else if (element == kF16 || element == kE5m2) {
    each([&](uint32_t x) { return F16::widen(x << (16 - bits)); });
  } else if (element == kE4m3) {
    each([](uint32_t x) { return widen_element(kE4m3, x); });
  } else {
    each([&](uint32_t x) { return std::bit_cast<float>(x << (32 - bits) & 0xffffe000); });
  }
}

/// For each row of a sparse A, the places of the elements that are kept, two bits for each.
inline std::array<uint64_t, 16> kept_places(const Op& op, const Warp& warp, const MmaForm& form) {
  const std::byte* metadata = warp.row(op, 2 * op.outputs + form.a_registers() + form.b_registers());
  const int first = form.selector * form.metadata_lanes();
  const bool is_narrow = bits_of(form.a) <= 8;
  std::array<uint64_t, 16> places;
  for (int row = 0; row < 8; ++row) {
    const auto word = [&](int lane) {
      return uint64_t{read_lane<uint32_t>(metadata, (4 * row + first + lane) % kWarpSize)};
    };
    places[row] = is_narrow ? word(0) | word(2) << 32 : (word(0) & 0xffff) | (word(1) & 0xffff) << 16;
    places[row + 8] = is_narrow ? word(1) | word(3) << 32 : word(0) >> 16 | (word(1) & 0xffff0000);
  }
  return places;
}

/// The column of kept element `k`, with `Per` elements in a register. A place stands for half a tf32 value,
/// and for two of 4 bits.
template <int Per>
size_t kept_column(uint64_t places, int k) {
  const auto column = [&](int index) { return index / 2 * 4 + ((places >> 2 * index) & 3); };
  if constexpr (Per == 1) return column(2 * k) / 2;
  if constexpr (Per == 8) return 2 * column(k / 2) + k % 2;
  return column(k);
}

/// Element (`row`, `k`) of an operand with so many groups of eight rows. B's rows are its columns.
template <int Per, class T>
const T& element_at(const Fragment<T>& fragment, int groups, int row, int k) {
  return fragment[k / (4 * Per) * groups + row / 8][k % Per][4 * (row % 8) + k / Per % 4];
}

}  // namespace memwarp::ptx
