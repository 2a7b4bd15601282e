#pragma once

#include "kernels/builtin_source.hpp"
#include "kernels/formats/format.hpp"
#include "kernels/product.hpp"
#include "kernels/sparse/sparse_matrix.hpp"

namespace memwarp {

/// A sparse matrix, and a product that knows its rows as they were before any pruning.
struct SparseProblem {
  SparseMatrix matrix;
  Product product;
};

/// How dense weights become sparse. It gets a band of up to kBandRows rows, and adds them to the matrix.
constexpr uint64_t kBandRows = 32;
using Pruner = std::function<void(std::span<const std::vector<float>> band, SparseMatrix& matrix)>;

/// `rows`, `cols`, `weights`, `format`, `density` and `matrix`, with a workload's own.
std::vector<Parameter> with_sparse_parameters(std::vector<Parameter> own);

/// For a matrix that was never dense. It settles `rows` and `cols`.
SparseProblem problem_of(SparseMatrix matrix, Parameters& parameters, const BuildContext& context);
/// From the file `matrix` if there is one, and otherwise from `weights`. It settles `density`. Pruners with
/// the same `pruner_name` must do the same at the same density. One that has none is like no other.
SparseProblem load_or_prune(Parameters& parameters, const BuildContext& context, const Pruner& prune,
                            std::string_view pruner_name = {});

/// The codes of a matrix's values, with a scale for each row where the format needs one.
struct CodedValues {
  /// Quantizes the matrix in place. `ordering` says how it differs from the product's.
  CodedValues(const Parameters& parameters, SparseMatrix& matrix, const Ordering& ordering, Product& product);

  Element element() const { return format.element; }
  uint32_t zero() const { return static_cast<uint32_t>(middle_code(element())); }
  /// fp32 beside values that have its range, and otherwise fp16.
  Element input_element() const {
    return element() == Element::kF32 || element() == Element::kBf16 ? Element::kF32 : Element::kF16;
  }
  /// ELEMENT, SCALE and INPUT.
  std::vector<Macro> with_macros(std::vector<Macro> others) const;
  /// The buffer "values".
  const Buffer& allocate(DeviceMemory& memory, std::span<const uint32_t> stored_codes) const;

  Format format;
  std::vector<uint32_t> codes;
  std::vector<float> scales;
};

/// Padding may make a layout far larger than its matrix. Too many entries are an error.
void require_storable(uint64_t entries, std::string_view layout);

}  // namespace memwarp
