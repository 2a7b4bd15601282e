#include "traces/ptx/instructions/mma.hpp"

#include <cmath>
#include <span>
#include <vector>

#include "common/small_float.hpp"
#include "traces/ptx/instructions/mma_fragments.hpp"

namespace memwarp::ptx {
namespace {

/// As measured on an H100: each term keeps 25 bits below the largest exponent, and the sum is cut off.
float aligned_sum(std::span<const std::array<double, 2>> factors, double addend, const FloatFormat& element) {
  constexpr int kKeptBits = 25;
  const auto exponent = [](double value, const FloatFormat& format) {
    return std::ilogb(std::max(std::fabs(value), format.smallest_normal()));
  };
  double plain = addend;
  for (const auto& [a, b] : factors) plain += a * b;
  if (!std::isfinite(static_cast<float>(plain))) return static_cast<float>(plain);
  int largest = exponent(addend, kF32);
  for (const auto& [a, b] : factors) {
    if (a * b != 0) largest = std::max(largest, exponent(a, element) + exponent(b, element));
  }
  const double scale = std::ldexp(1.0, kKeptBits - largest);
  double sum = std::trunc(addend * scale);
  for (const auto& [a, b] : factors) sum += std::trunc(a * b * scale);
  return std::bit_cast<float>(kF32.encode(sum / scale, Rounding::kTowardZero));
}

template <int Per>
void multiply_with_alignment(const Op& op, Warp& warp, const MmaForm& form) {
  const int first_b = op.outputs + form.a_registers();
  Fragment<float> a;
  Fragment<float> b;
  unpack(op, warp, op.outputs, form.a_registers(), form.a, a);
  unpack(op, warp, first_b, form.b_registers(), form.b, b);
  const auto places = form.sparse ? kept_places(op, warp, form) : std::array<uint64_t, 16>{};
  std::vector<std::array<double, 2>> factors(form.k / (form.sparse ? 2 : 1));
  std::array<std::array<float, kWarpSize>, kMaxRegisters> results;
  for (int at = 0; at < op.outputs * kWarpSize; ++at) {
    const int index = at / kWarpSize;
    const int lane = at % kWarpSize;
    const int row = index / 2 * 8 + lane / 4;
    for (int k = 0; k < std::ssize(factors); ++k) {
      const int column = form.sparse ? static_cast<int>(kept_column<Per>(places[row], k)) : k;
      factors[k] = {element_at<Per>(a, form.row_groups(), row, k),
                    element_at<Per>(b, 1, lane % 4 * 2 + index % 2, column)};
    }
    results[index][lane] =
        aligned_sum(factors, read_lane<float>(warp.row(op, first_b + form.b_registers() + index), lane),
                    form.a == MmaElement::kF16 ? kF16 : kF32);
  }
  for (int index = 0; index < op.outputs; ++index)
    std::memcpy(warp.row(op, index), &results[index], kRowBytes);
}

}  // namespace

void multiply_aligned(const Op& op, Warp& warp) {
  const auto form = std::bit_cast<MmaForm>(op.mode);
  form.a == MmaElement::kTf32 ? multiply_with_alignment<1>(op, warp, form)
                              : multiply_with_alignment<2>(op, warp, form);
}

void require_whole_warp(const Op& op, Warp& warp) {
  if (warp.lanes != 0 && warp.lanes != kAllLanes)
    raise_fault(warp, std::countr_zero(warp.lanes), op.source,
                "a matrix instruction needs all 32 lanes of its warp");
}

Handler mma_handler(const MmaForm& form) {
  if (const Handler native = native_mma_handler(form)) return native;
  if (const Handler other = bit_or_double_mma_handler(form)) return other;
  return general_mma_handler(form);
}

}  // namespace memwarp::ptx
