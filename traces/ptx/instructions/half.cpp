#include "traces/ptx/instructions/half.hpp"

#include "traces/ptx/execute/highway_targets.hpp"
#include "traces/ptx/execute/warp.hpp"

// Highway compiles what follows once for each target, by including this file again. Its narrower targets
// truncate when they convert to f16, so they are left out.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/ptx/instructions/half.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace memwarp::ptx::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

/// The vector form of fused_to_odd().
HWY_INLINE hn::Vec<Floats> fused(hn::Vec<Floats> a, hn::Vec<Floats> b, hn::Vec<Floats> c) {
  const Floats floats;
  const hn::RebindToUnsigned<Floats> words;
  const auto product = a * b;
  const auto sum = product + c;
  const auto c_part = sum - product;
  const auto error = (product - (sum - c_part)) + (c - c_part);
  const auto overshoot = hn::ShiftRight<31>(hn::BitCast(words, hn::Xor(sum, error)));
  const auto odd = hn::Or(hn::BitCast(words, sum) - overshoot, hn::Set(words, 1));
  return hn::IfThenElse(hn::Abs(error) > hn::Zero(floats), hn::BitCast(floats, odd), sum);
}

template <Arithmetic Operation>
void f16_arithmetic(const Op& op, Warp& warp) {
  const Floats floats;
  const hn::Rebind<hwy::float16_t, Floats> halves;
  const auto row = [&](size_t operand) { return reinterpret_cast<hwy::float16_t*>(warp.row(op, operand)); };
  hwy::float16_t* output = row(0);
  const std::array inputs{row(1), row(2), row(Operation == Arithmetic::kFused ? 3 : 2)};
  const auto nan = hn::BitCast(floats, hn::Set(hn::RebindToUnsigned<Floats>(), 0x7fffffff));
  for (size_t at = 0; at < size_t{2} * kWarpSize; at += hn::Lanes(floats)) {
    const auto a = hn::PromoteTo(floats, hn::LoadU(halves, inputs[0] + at));
    const auto b = hn::PromoteTo(floats, hn::LoadU(halves, inputs[1] + at));
    auto result = a * b;
    if constexpr (Operation == Arithmetic::kAdd) result = a + b;
    if constexpr (Operation == Arithmetic::kSubtract) result = a - b;
    if constexpr (Operation == Arithmetic::kFused)
      result = fused(a, b, hn::PromoteTo(floats, hn::LoadU(halves, inputs[2] + at)));
    hn::StoreU(hn::DemoteTo(halves, hn::IfThenElse(hn::IsNaN(result), nan, result)), halves, output + at);
  }
}
#endif
}  // namespace memwarp::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace memwarp::ptx {

Handler native_f16_handler(Arithmetic operation) {
  const std::array handlers{MEMWARP_WIDEST_OR_NULL(f16_arithmetic<Arithmetic::kAdd>),
                            MEMWARP_WIDEST_OR_NULL(f16_arithmetic<Arithmetic::kSubtract>),
                            MEMWARP_WIDEST_OR_NULL(f16_arithmetic<Arithmetic::kMultiply>),
                            MEMWARP_WIDEST_OR_NULL(f16_arithmetic<Arithmetic::kFused>)};
  return handlers[static_cast<size_t>(operation)];
}

}  // namespace memwarp::ptx
#endif
