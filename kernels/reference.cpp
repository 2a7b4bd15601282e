#include "kernels/reference.hpp"

#include <fmt/core.h>

#include <Eigen/Core>

namespace memwarp {
namespace {

using Eigen::Index;
using Matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Eigen::ArrayXf> as_array(std::span<const float> values) {
  return {values.data(), static_cast<Index>(values.size())};
}

/// The expressions are evaluated element by element, so a check needs no memory of its own.
template <class Actual, class Expected, class Allowed>
std::string compare(const Actual& actual, const Expected& expected, const Allowed& allowed) {
  const auto right = (actual - expected).abs() <= allowed;
  if (right.all()) return {};
  Index first = 0;
  while (right(first / actual.cols(), first % actual.cols())) ++first;
  const Index row = first / actual.cols();
  const Index col = first % actual.cols();
  return fmt::format("{} of {} elements are wrong; element {} is {}, not {}", actual.size() - right.count(),
                     actual.size(), first, actual(row, col), expected(row, col));
}

}  // namespace

std::string check_saxpy(float a, std::span<const float> x, std::span<const float> y,
                        std::span<const float> z) {
  constexpr float kTolerance = 1e-6F;
  return compare(as_array(z), a * as_array(x) + as_array(y),
                 kTolerance * ((a * as_array(x)).abs() + as_array(y).abs()));
}

std::string check_copy(std::span<const float> in, std::span<const float> out, size_t width, size_t stride) {
  const auto rows = static_cast<Index>(out.size() / width);
  const auto cols = static_cast<Index>(width);
  const Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> picked(
      in.data(), rows, cols, Eigen::OuterStride<>(static_cast<Index>(width * stride)));
  return compare(Eigen::Map<const Matrix>(out.data(), rows, cols), picked, 0.0F);
}

std::string check_transpose(std::span<const float> in, std::span<const float> out, size_t rows, size_t cols) {
  const Eigen::Map<const Matrix> original(in.data(), static_cast<Index>(rows), static_cast<Index>(cols));
  const Eigen::Map<const Matrix> result(out.data(), original.cols(), original.rows());
  // Strips keep the transposed reads within the host's cache.
  constexpr Index kStrip = 16;
  bool right = true;
  for (Index first = 0; right && first < original.rows(); first += kStrip) {
    const Index count = std::min(kStrip, original.rows() - first);
    right = (result.middleCols(first, count) == original.middleRows(first, count).transpose()).all();
  }
  return right ? "" : compare(result, original.transpose(), 0.0F);
}

ProductReference::ProductReference(std::vector<float> vectors, size_t batch, size_t rows)
    : batch_(batch),
      rows_(rows),
      vectors_(std::move(vectors)),
      expected_(batch * rows),
      scales_(batch * rows) {}

void ProductReference::add_row(size_t row, std::span<const float> weights) {
  for (size_t index = 0; index < batch_; ++index) {
    const auto terms =
        as_array(weights) * as_array(std::span(vectors_).subspan(index * weights.size(), weights.size()));
    expected_[index * rows_ + row] = terms.sum();
    scales_[index * rows_ + row] = std::sqrt(terms.square().sum());
  }
}

std::string ProductReference::check(std::span<const float> results, float tolerance) const {
  return compare(as_array(results), as_array(expected_), tolerance * as_array(scales_));
}

}  // namespace memwarp
