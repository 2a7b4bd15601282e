#include <array>
#include <cstdint>

#include "traces/ptx/execute/highway_targets.hpp"
#include "traces/ptx/execute/warp.hpp"
#include "traces/ptx/instructions/mma.hpp"

// Highway compiles what follows once for each target, by including this file again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/ptx/instructions/native_mma.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace memwarp::ptx::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

/// A register's 64 elements, as the values in the low halves of its lanes and then those in the high halves.
template <bool IsBf16>
HWY_INLINE void widen_halves(const uint32_t* words, float* values) {
  const Floats floats;
  const hn::RebindToUnsigned<Floats> wide;
  const hn::Rebind<uint16_t, Floats> narrow;
  for (size_t at = 0; at < size_t{2} * kWarpSize; at += hn::Lanes(floats)) {
    const auto both = hn::LoadU(wide, words + at % kWarpSize);
    const auto own = at < kWarpSize ? both : hn::ShiftRight<16>(both);
    if constexpr (IsBf16) {
      hn::Store(hn::BitCast(floats, hn::ShiftLeft<16>(own)), floats, values + at);
    } else {
      hn::Store(hn::PromoteTo(floats,
                              hn::BitCast(hn::Rebind<hwy::float16_t, Floats>(), hn::TruncateTo(narrow, own))),
                floats, values + at);
    }
  }
}

/// Puts a register of B into the order of k, even or odd column, and pair of columns: two 4 x 4 transposes.
HWY_INLINE void order_columns(const uint32_t* from, uint32_t* to) {
  const hn::FixedTag<uint32_t, 8> words;
  const hn::FixedTag<uint64_t, 4> pairs;
  const auto part = [&](size_t index) HWY_ATTR { return hn::LoadU(words, from + 8 * index); };
  const auto store = [&](auto left, auto right, uint32_t* target) HWY_ATTR {
    const auto first = hn::BitCast(pairs, left);
    const auto second = hn::BitCast(pairs, right);
    hn::Store(hn::BitCast(words, hn::InterleaveLower(pairs, first, second)), words, target);
    hn::Store(hn::BitCast(words, hn::InterleaveUpper(pairs, first, second)), words, target + 8);
  };
  store(hn::InterleaveLower(words, part(0), part(1)), hn::InterleaveLower(words, part(2), part(3)), to);
  store(hn::InterleaveUpper(words, part(0), part(1)), hn::InterleaveUpper(words, part(2), part(3)), to + 16);
}

/// m16n8k16 with fp32 sums, as in general_mma.cpp. Four lanes share a row, so an element of A is spread
/// within each four.
template <bool IsBf16>
void multiply_m16n8k16(const Op& op, Warp& warp) {
  if (warp.lanes != kAllLanes) return require_whole_warp(op, warp);
  if (!IsBf16 && (is_faint(op, warp, 4, 4) || is_faint(op, warp, 8, 2))) return multiply_aligned(op, warp);
  const Floats floats;
  const auto words = [&](size_t operand) { return reinterpret_cast<uint32_t*>(warp.row(op, operand)); };
  alignas(64) std::array<std::array<float, size_t{2} * kWarpSize>, 6> values;
  for (size_t index = 0; index < 4; ++index) widen_halves<IsBf16>(words(4 + index), values[index].data());
  for (size_t index = 0; index < 2; ++index) {
    alignas(64) std::array<uint32_t, kWarpSize> ordered;
    order_columns(words(8 + index), ordered.data());
    widen_halves<IsBf16>(ordered.data(), values[4 + index].data());
  }
  // Two vectors of lanes at a time make eight sums, which is enough to hide a multiply-add's latency.
  constexpr size_t kWidth = hn::MaxLanes(Floats());
  for (size_t first = 0; first < kWarpSize; first += 2 * kWidth) {
    // By vector of lanes, upper or lower rows, and even or odd column.
    std::array<hn::Vec<Floats>, 8> sums;
    sums.fill(hn::Zero(floats));
    for (size_t step = 0; step < 2; ++step) {
      const auto add_pair = [&]<int Pair>() HWY_ATTR {
        for (const size_t half : {0, kWarpSize}) {
          const auto even = hn::LoadDup128(floats, &values[4 + step][half + size_t{8} * Pair]);
          const auto odd = hn::LoadDup128(floats, &values[4 + step][half + size_t{8} * Pair + 4]);
#pragma GCC unroll 4
          for (size_t rows = 0; rows < 4; ++rows) {
            const auto a = hn::Broadcast<Pair>(
                hn::Load(floats, &values[2 * step + rows % 2][half + first + rows / 2 * kWidth]));
            sums[2 * rows] = hn::MulAdd(a, even, sums[2 * rows]);
            sums[2 * rows + 1] = hn::MulAdd(a, odd, sums[2 * rows + 1]);
          }
        }
      };
      add_pair.template operator()<0>();
      add_pair.template operator()<1>();
      add_pair.template operator()<2>();
      add_pair.template operator()<3>();
    }
    const auto place = [&](size_t operand, size_t sum) {
      return reinterpret_cast<float*>(words(operand + sum % 4)) + first + sum / 4 * kWidth;
    };
#pragma GCC unroll 8
    for (size_t sum = 0; sum < sums.size(); ++sum) sums[sum] += hn::LoadU(floats, place(10, sum));
#pragma GCC unroll 8
    for (size_t sum = 0; sum < sums.size(); ++sum) hn::StoreU(sums[sum], floats, place(0, sum));
  }
}

#endif
}  // namespace memwarp::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace memwarp::ptx {

Handler native_mma_handler(const MmaForm& form) {
  if (bits_of(form.a) != 16 || form.b != form.a || form.k != 16 || form.sparse || form.half_sums ||
      form.half_height)
    return nullptr;
  return form.a == MmaElement::kBf16 ? MEMWARP_WIDEST_OR_NULL(multiply_m16n8k16<true>)
                                     : MEMWARP_WIDEST_OR_NULL(multiply_m16n8k16<false>);
}

}  // namespace memwarp::ptx
#endif
