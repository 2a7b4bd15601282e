#include "kernels/product.hpp"

#include <cmath>

#include <vector>
#include "common/error.hpp"
#include "common/interrupt.hpp"

namespace memwarp {

Product::Product(const BuildContext& context, uint64_t rows, uint64_t cols, uint64_t batch, Element precision)
    : memory_(&context.memory), rows_(rows), cols_(cols), batch_(batch) {
  constexpr uint64_t kMaxVectorElements = uint64_t{1} << 29;
  if (batch * std::max(rows, cols) > kMaxVectorElements)
    throw InputError("batch times rows, or times cols, may be {} at most", with_commas(kMaxVectorElements));
  x_.resize(batch * cols);
  constexpr uint64_t kSeed = 2;
  for (size_t index = 0; index < x_.size(); ++index) x_[index] = signed_unit(random_bits(kSeed, index));
  std::vector<uint32_t> codes(cols);
  for (uint64_t vector = 0; vector < batch; ++vector) {
    const std::span<float> values = std::span(x_).subspan(vector * cols, cols);
    encode(precision, values, 1, 0, codes);
    decode(precision, codes, 1, 0, values);
  }
  if (context.with_checks) reference_ = std::make_shared<ProductReference>(x_, batch, rows);
}

Product Product::for_run(const BuildContext& context) const {
  Product copy = *this;
  copy.memory_ = &context.memory;
  if (reference_) copy.reference_ = std::make_shared<ProductReference>(*reference_);
  return copy;
}

void Product::add_exact_row(uint64_t row, std::span<const float> values,
                            std::span<const uint32_t> columns) const {
  if (reference_) reference_->add_exact_row(row, values.first(std::min(values.size(), cols_)), columns);
}

void Product::add_stored_row(uint64_t row, std::span<const float> values,
                             std::span<const uint32_t> columns) const {
  throw_if_interrupted();
  if (!std::isfinite(largest_magnitude(values)))
    throw InputError("row {} has a value that is too large for the format. fp32 and bf16 hold any", row);
  if (reference_) reference_->add_stored_row(row, values.first(std::min(values.size(), cols_)), columns);
}

const Buffer& Product::allocate_x(uint64_t length, Element element, std::span<const uint32_t> order) {
  const Buffer& x = memory_->allocate("x", batch_ * length * info_of(element).bits / 8);
  std::vector<float> values(cols_);
  std::vector<uint32_t> codes(cols_);
  for (uint64_t vector = 0; vector < batch_; ++vector) {
    for (uint64_t col = 0; col < cols_; ++col)
      values[col] = x_[vector * cols_ + (order.empty() ? col : order[col])];
    encode(element, values, 1, 0, codes);
    pack_plainly(element, codes, x.data, vector * length);
  }
  return x;
}

const Buffer& Product::allocate_y(Workload& workload, const std::string& name) {
  const Buffer& y = memory_->allocate(name, batch_ * rows_ * sizeof(float));
  workload.weight_count = rows_ * cols_;
  if (!reference_) return y;
  // Some kernels sum up to 32 products in fp16, whose precision is about 0.0005.
  constexpr float kTolerance = 0.01F;
  workload.checks.emplace_back(
      [reference = reference_, &y] { return reference->check(y.as<float>(), kTolerance); });
  workload.relative_error = [reference = reference_, &y] { return reference->relative_error(y.as<float>()); };
  return y;
}

}  // namespace memwarp
