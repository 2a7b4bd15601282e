#include "common/small_float.hpp"
#include "traces/ptx/execute/highway_targets.hpp"
#include "traces/ptx/instructions/mma_fragments.hpp"

// Highway compiles what follows once for each target, by including this file again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/ptx/instructions/general_mma.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace memwarp::ptx::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_STATIC_TARGET
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kColumns = 8;
template <class T>
using Row = std::array<T, kColumns>;

/// One group of eight rows of A, times as many columns of B as a vector holds, from `first` on.
template <class T, int Per>
void multiply_group(const MmaForm& form, const Fragment<T>& a, const Row<T>* b_rows, const uint64_t* places,
                    int group, size_t first, Row<T>* products) {
  const hn::CappedTag<T, kColumns> columns;
  std::array<hn::Vec<decltype(columns)>, 8> sums;
  for (auto& sum : sums) sum = hn::Zero(columns);
  for (int k = 0; k < form.k / (form.sparse ? 2 : 1); ++k) {
    const T* factors = &element_at<Per>(a, form.row_groups(), 8 * group, k);
    // Not fused, so that every host rounds alike.
    const auto add = [&](size_t g, size_t row) HWY_ATTR {
      sums[g] =
          hn::Add(sums[g], hn::Mul(hn::Set(columns, factors[4 * g]), hn::Load(columns, &b_rows[row][first])));
    };
    if (form.sparse) {
      for (size_t g = 0; g < 8; ++g) add(g, kept_column<Per>(places[size_t{8} * group + g], k));
    } else {
      for (size_t g = 0; g < 8; ++g) add(g, k);
    }
  }
  for (size_t g = 0; g < 8; ++g) hn::StoreU(sums[g], columns, &products[size_t{8} * group + g][first]);
}

template <class T, int Per>
void multiply(const Op& op, const Warp& warp, const MmaForm& form, std::array<Row<T>, 16>& products) {
  Fragment<T> a;
  Fragment<T> b;
  unpack(op, warp, op.outputs, form.a_registers(), form.a, a);
  unpack(op, warp, op.outputs + form.a_registers(), form.b_registers(), form.b, b);
  alignas(sizeof(Row<T>)) std::array<Row<T>, size_t{kMaxRegisters} * 4 * Per> b_rows;
  for (int k = 0; k < form.k; ++k) {
    for (size_t n = 0; n < kColumns; ++n) b_rows[k][n] = element_at<Per>(b, 1, n, k);
  }

  std::array<uint64_t, 16> places;
  if (form.sparse) places = kept_places(op, warp, form);
  for (size_t first = 0; first < kColumns; first += hn::Lanes(hn::CappedTag<T, kColumns>())) {
    for (int group = 0; group < form.row_groups(); ++group)
      multiply_group<T, Per>(form, a, b_rows.data(), places.data(), group, first, products.data());
  }
}

template <class T>
T accumulate(T product, T addend, bool saturates) {
  if constexpr (std::is_integral_v<T>) {
    const int64_t sum = int64_t{product} + addend;
    return static_cast<T>(saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
  } else {
    return product + addend;
  }
}

template <class T, int Per>
void multiply_accumulate(const Op& op, Warp& warp) {
  require_whole_warp(op, warp);
  if (warp.lanes == 0) return;
  const auto form = std::bit_cast<MmaForm>(op.mode);
  if (Per == 2 && form.a == MmaElement::kF16 && !form.half_sums &&
      (is_faint(op, warp, op.outputs, form.a_registers()) ||
       is_faint(op, warp, op.outputs + form.a_registers(), form.b_registers())))
    return multiply_aligned(op, warp);
  std::array<Row<T>, 16> rows;
  multiply<T, Per>(op, warp, form, rows);

  // A lane's two neighbouring columns make the rows of one group an array of pairs, in the order of lanes.
  std::array<std::array<std::array<T, 2>, kWarpSize>, 2> products;
  std::memcpy(&products, &rows, sizeof products);
  // A product of these may overflow a float, though not a tensor core.
  if (form.a == MmaElement::kBf16 || form.a == MmaElement::kTf32) {
    uint32_t overflows = 0;
    for (const uint32_t bits : std::bit_cast<std::array<uint32_t, size_t{4} * kWarpSize>>(products))
      overflows |= static_cast<uint32_t>((bits & kFloatInfinity) == kFloatInfinity);
    if (overflows != 0) return multiply_aligned(op, warp);
  }
  std::array<std::array<uint32_t, kWarpSize>, kMaxRegisters> results;
  for (int index = 0; index < op.outputs; ++index) {
    const std::byte* addends = warp.row(op, op.outputs + form.a_registers() + form.b_registers() + index);
    for (int lane = 0; form.half_sums && lane < kWarpSize; ++lane) {
      const auto pair = read_lane<uint32_t>(addends, lane);
      results[index][lane] =
          F16::narrow(static_cast<float>(products[index][lane][0]) + F16::widen(pair)) |
          F16::narrow(static_cast<float>(products[index][lane][1]) + F16::widen(pair >> 16)) << 16;
    }
    for (int lane = 0; !form.half_sums && lane < kWarpSize; ++lane)
      results[index][lane] = to_stored(
          accumulate(products[index / 2][lane][index % 2], read_lane<T>(addends, lane), form.saturates));
  }
  for (int index = 0; index < op.outputs; ++index)
    std::memcpy(warp.row(op, index), &results[index], kRowBytes);
}

template <int Per>
HWY_FLATTEN void multiply_floats(const Op& op, Warp& warp) {
  multiply_accumulate<float, Per>(op, warp);
}

template <int Per>
HWY_FLATTEN void multiply_integers(const Op& op, Warp& warp) {
  multiply_accumulate<int32_t, Per>(op, warp);
}
#endif
}  // namespace memwarp::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace memwarp::ptx {

Handler general_mma_handler(const MmaForm& form) {
  const int bits = bits_of(form.a);
  if (form.is_integer())
    return bits == 8 ? MEMWARP_WIDEST(multiply_integers<4>) : MEMWARP_WIDEST(multiply_integers<8>);
  if (bits == 32) return MEMWARP_WIDEST(multiply_floats<1>);
  return bits == 16 ? MEMWARP_WIDEST(multiply_floats<2>) : MEMWARP_WIDEST(multiply_floats<4>);
}

}  // namespace memwarp::ptx
#endif
