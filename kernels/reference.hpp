#pragma once

#include <span>
#include <string>
#include <vector>

/// What the built-in kernels should compute, from Eigen. Each check returns what is wrong, or nothing.
namespace memwarp {

std::string check_saxpy(float a, std::span<const float> x, std::span<const float> y,
                        std::span<const float> z);
/// `out` must hold every `stride`-th group of `width` elements of `in`.
std::string check_copy(std::span<const float> in, std::span<const float> out, size_t width, size_t stride);
std::string check_transpose(std::span<const float> in, std::span<const float> out, size_t rows, size_t cols);

/// The products of a matrix, given a row at a time, with a batch of vectors.
class ProductReference {
 public:
  /// `vectors` holds `batch` vectors, one after another.
  ProductReference(std::vector<float> vectors, size_t batch, size_t rows);

  void add_row(size_t row, std::span<const float> weights);
  /// `results` holds the products in the order of the vectors. An element may be off by `tolerance` times the
  /// root of the sum of its squared terms, which is how rounding errors add up.
  std::string check(std::span<const float> results, float tolerance) const;

 private:
  size_t batch_;
  size_t rows_;
  std::vector<float> vectors_;
  std::vector<float> expected_;
  std::vector<float> scales_;
};

}  // namespace memwarp
