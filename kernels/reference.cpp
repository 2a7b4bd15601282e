#include "kernels/reference.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <limits>

#include "common/bits.hpp"
#include "kernels/typical_size.hpp"
#include "traces/ptx/execute/dispatch.hpp"

namespace memwarp {
namespace {

constexpr size_t kMaxProbes = 16;

using Eigen::Index;
using Matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Eigen::ArrayXf> as_array(std::span<const float> values) {
  return {values.data(), static_cast<Index>(values.size())};
}

/// The sum of the products, and that of their squares. Their order is the same on every CPU.
std::pair<float, float> sum_products(std::span<const float> weights, const float* vector) {
  constexpr size_t kWidth = 32;
  std::array<float, kWidth> sums{};
  std::array<float, kWidth> squares{};
  const auto add = [&](size_t first, size_t count) {
    for (size_t lane = 0; lane < count; ++lane) {
      const float term = weights[first + lane] * vector[first + lane];
      sums[lane] += term;
      squares[lane] += term * term;
    }
  };
  const size_t whole = weights.size() / kWidth * kWidth;
  for (size_t first = 0; first < whole; first += kWidth) add(first, kWidth);
  add(whole, weights.size() - whole);
  return {as_array(sums).sum(), as_array(squares).sum()};
}

/// The expressions are evaluated element by element, so a check needs no memory of its own.
template <class Actual, class Expected, class Allowed>
std::string compare(const Actual& actual, const Expected& expected, const Allowed& allowed) {
  // An infinite term would allow any error.
  const auto right =
      (actual - expected).abs() <= allowed && (actual - expected).abs() <= std::numeric_limits<float>::max();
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

std::string check_sum(std::span<const float> values, float total) {
  const auto terms = as_array(values).cast<double>();
  const double expected = terms.sum();
  const double allowed = 1e-4 * (std::abs(expected) + std::sqrt(terms.square().sum()));
  return std::isfinite(expected) && std::abs(total - expected) <= allowed
             ? ""
             : fmt::format("the sum is {}, not {}", total, expected);
}

void attend(std::span<const float> queries, std::span<const float> keys, std::span<const float> values,
            size_t width, std::span<float> outputs) {
  const size_t tokens = keys.size() / width;
  const auto row = [&](std::span<const float> matrix, size_t index) {
    return as_array(matrix.subspan(index * width, width));
  };
  Eigen::ArrayXf shares(tokens);
  for (size_t query = 0; query < queries.size() / width; ++query) {
    for (Index token = 0; token < shares.size(); ++token)
      shares[token] = (row(queries, query) * row(keys, token)).sum();
    shares = (shares - shares.maxCoeff()).exp();
    shares /= shares.sum();
    auto output = Eigen::ArrayXf::Map(&outputs[query * width], static_cast<Index>(width)).setZero();
    for (Index token = 0; token < shares.size(); ++token) output += shares[token] * row(values, token);
  }
}

std::string check_close(std::span<const float> actual, std::span<const float> expected, float tolerance) {
  std::vector<double> sample;
  for (const uint64_t index : sample_indices(expected.size())) sample.push_back(expected[index]);
  const TypicalSize typical(sample);
  const auto sizes = as_array(expected).abs();
  return compare(as_array(actual), as_array(expected),
                 tolerance * (sizes > static_cast<float>(typical.limit))
                                 .select(sizes, static_cast<float>(typical.root_mean_square)));
}

double relative_error(std::span<const float> actual, std::span<const float> exact) {
  const double difference = (as_array(actual) - as_array(exact)).cast<double>().square().sum();
  return difference == 0 ? 0 : std::sqrt(difference / as_array(exact).cast<double>().square().sum());
}

ProductReference::ProductReference(std::span<const float> vectors, size_t batch, size_t rows)
    : batch_(batch),
      probes_(std::min(batch, kMaxProbes)),
      rows_(rows),
      vectors_(probes_of(vectors)),
      exact_(probes_ * rows),
      expected_(exact_.size()),
      scales_(exact_.size()) {}

std::vector<float> ProductReference::probes_of(std::span<const float> batch) const {
  if (probes_ == batch_) return {batch.begin(), batch.end()};
  const size_t length = batch.size() / batch_;
  std::vector<float> sums(probes_ * length);
  for (size_t vector = 0; vector < batch_; ++vector) {
    for (size_t probe = 0; probe < probes_; ++probe) {
      const float sign = (random_bits(vector, probe) & 1) != 0 ? 1 : -1;
      Eigen::ArrayXf::Map(&sums[probe * length], static_cast<Index>(length)) +=
          sign * as_array(batch.subspan(vector * length, length));
    }
  }
  return sums;
}

std::span<const float> ProductReference::gather(size_t index, size_t count,
                                                std::span<const uint32_t> columns) {
  const std::span<const float> vector = std::span(vectors_).subspan(index * (vectors_.size() / probes_));
  if (columns.empty()) return vector.first(count);
  gathered_.resize(count);
  for (size_t at = 0; at < count; ++at) gathered_[at] = vector[columns[at]];
  return gathered_;
}

void ProductReference::add_exact_row(size_t row, std::span<const float> weights,
                                     std::span<const uint32_t> columns) {
  const auto sum = ptx::Vectorised<&sum_products>::select();
  for (size_t index = 0; index < probes_; ++index)
    exact_[index * rows_ + row] = sum(weights, gather(index, weights.size(), columns).data()).first;
}

void ProductReference::add_stored_row(size_t row, std::span<const float> weights,
                                      std::span<const uint32_t> columns) {
  const auto sum = ptx::Vectorised<&sum_products>::select();
  for (size_t index = 0; index < probes_; ++index) {
    const std::span<const float> vector = gather(index, weights.size(), columns);
    const auto [total, squares] = sum(weights, vector.data());
    expected_[index * rows_ + row] = total;
    // The squares of a real matrix's values can lie outside fp32.
    scales_[index * rows_ + row] =
        std::isnormal(squares) ? std::sqrt(squares) : (as_array(weights) * as_array(vector)).abs().sum();
  }
}

std::string ProductReference::check(std::span<const float> results, float tolerance) const {
  const std::string fault =
      compare(as_array(probes_of(results)), as_array(expected_), tolerance * as_array(scales_));
  return fault.empty() || probes_ == batch_
             ? fault
             : fmt::format("among {} random sums of the batch, {}", probes_, fault);
}

double ProductReference::relative_error(std::span<const float> results) const {
  return memwarp::relative_error(probes_of(results), exact_);
}

}  // namespace memwarp
