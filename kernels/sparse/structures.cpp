#include "kernels/sparse/structures.hpp"

#include <cmath>
#include <numeric>

#include "common/interrupt.hpp"
#include "kernels/data.hpp"

namespace memwarp {
namespace {

/// In (0, 1].
double uniform(uint64_t seed, uint64_t index) {
  return static_cast<double>((random_bits(seed, index) >> 11) + 1) * 0x1p-53;
}

/// Each column from `first` to `end` has an entry with this probability.
void add_random_row(SparseMatrix& matrix, uint64_t first, uint64_t end, double probability) {
  const uint64_t row = matrix.rows();
  auto column = static_cast<double>(first);
  for (uint64_t draw = 0;; ++draw, ++column) {
    if (probability < 1) column += std::floor(std::log(uniform(row, draw)) / std::log1p(-probability));
    if (column >= static_cast<double>(end)) break;
    matrix.add(static_cast<uint64_t>(column), 0.0F);
  }
  matrix.end_row();
  fill_bell_shaped(matrix.values_of(row), row, 1);
}

/// Sets all but `kept` of them to zero. Those that stay of several equal ones are evenly spread.
void keep_largest(std::vector<float>& norms, ptrdiff_t kept) {
  // The threshold's upper bits come from a count, which leaves few to be ranked.
  constexpr int kLowBits = 19;
  const auto bin_of = [](float norm) { return std::bit_cast<uint32_t>(norm) >> kLowBits; };
  std::vector<uint32_t> counts(size_t{1} << (32 - kLowBits));
  for (const float norm : norms) ++counts[bin_of(norm)];
  auto bin = static_cast<uint32_t>(counts.size() - 1);
  while (counts[bin] < kept) kept -= counts[bin--];
  std::vector<float> ranked;
  std::ranges::copy_if(norms, std::back_inserter(ranked), [&](float norm) { return bin_of(norm) == bin; });
  std::ranges::nth_element(ranked, ranked.end() - kept);
  const float threshold = *(ranked.end() - kept);
  const ptrdiff_t ties = std::ranges::count(ranked, threshold);
  const ptrdiff_t kept_ties = std::count(ranked.end() - kept, ranked.end(), threshold);
  for (float& norm : norms) norm = norm >= threshold ? norm : 0;
  if (kept_ties == ties) return;
  for (ptrdiff_t tie = 0; float& norm : norms) {
    if (norm == threshold && tie++ * kept_ties % ties >= kept_ties) norm = 0;
  }
}

}  // namespace

Pruner prune_patches(double density, std::function<uint64_t(uint64_t band)> side_of) {
  return [=, side_of = std::move(side_of)](std::span<const std::vector<float>> band, SparseMatrix& matrix) {
    const int shift = std::countr_zero(side_of(matrix.rows() / kBandRows));
    const uint64_t across = ((matrix.cols - 1) >> shift) + 1;
    std::vector<float> norms((((band.size() - 1) >> shift) + 1) * across);
    const uint64_t cols = matrix.cols;
    const uint64_t side = uint64_t{1} << shift;
    std::vector<float> squares(across << shift);
    for (uint64_t first = 0; first < band.size(); first += side) {
      std::ranges::fill(squares, 0.0F);
      for (const std::vector<float>& row : band.subspan(first, std::min(side, band.size() - first))) {
        for (uint64_t col = 0; col < cols; ++col) squares[col] += row[col] * row[col];
      }
      for (uint64_t patch = 0; patch < across; ++patch)
        norms[(first >> shift) * across + patch] =
            std::accumulate(&squares[patch << shift], &squares[patch << shift] + side, 0.0F);
    }
    keep_largest(norms, std::max<ptrdiff_t>(std::llround(density * static_cast<double>(norms.size())), 1));
    std::vector<uint32_t> columns(cols + 1);
    size_t kept = 0;
    for (uint64_t row = 0; row < band.size(); ++row) {
      if (row % side == 0) {
        // Each column is written, and kept by moving on, for a branch would go either way at random.
        kept = 0;
        for (uint32_t col = 0; col < cols; ++col) {
          columns[kept] = col;
          kept += norms[(row >> shift) * across + (col >> shift)] > 0 ? 1 : 0;
        }
      }
      matrix.add_row(std::span(columns).first(kept), band[row]);
    }
  };
}

SparseMatrix generate_matrix(const std::string& structure, uint64_t rows, uint64_t cols, double density) {
  const double mean_length = density * static_cast<double>(cols);
  require_storable(std::llround(mean_length * static_cast<double>(rows)), "the matrix");
  const bool is_band = structure == "banded" || structure == "shuffled";
  const uint64_t width = is_band ? std::clamp<uint64_t>(std::llround(4 * mean_length), 1, cols) : cols;
  SparseMatrix matrix{.cols = cols};
  for (uint64_t row = 0; row < rows; ++row) {
    throw_if_interrupted();
    // A Pareto distribution whose mean is 1.
    const double factor = structure == "skewed" ? std::pow(uniform(~uint64_t{0}, row), -2.0 / 3) / 3 : 1;
    const uint64_t first = row * (cols - width + 1) / rows;
    add_random_row(matrix, first, first + width, factor * mean_length / static_cast<double>(width));
  }
  return structure == "shuffled" ? reordered(matrix, {random_order(rows, 1), random_order(cols, 2)}) : matrix;
}

}  // namespace memwarp
