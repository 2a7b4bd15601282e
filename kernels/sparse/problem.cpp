#include "kernels/sparse/problem.hpp"

#include <cmath>
#include <mutex>
#include <tuple>

#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {
namespace {

double density_of(const SparseMatrix& matrix) {
  return static_cast<double>(matrix.values.size()) / static_cast<double>(matrix.rows() * matrix.cols);
}

SparseProblem prune_weights(const Weights& weights, uint64_t entries, const BuildContext& context,
                            const Pruner& prune) {
  SparseProblem problem{SparseMatrix{.cols = weights.cols()},
                        Product(context, weights.rows(), weights.cols(), 1)};
  problem.matrix.columns.reserve(entries + entries / 8);
  problem.matrix.values.reserve(entries + entries / 8);
  std::vector<std::vector<float>> band;
  for (uint64_t first = 0; first < weights.rows(); first += kBandRows) {
    band.resize(std::min(kBandRows, weights.rows() - first), std::vector<float>(weights.cols()));
    for (uint64_t row = 0; row < band.size(); ++row) {
      weights.read_row(first + row, band[row]);
      problem.product.add_exact_row(first + row, band[row]);
    }
    prune(band, problem.matrix);
  }
  return problem;
}

/// The pruner's name, the rows and columns, the density, and whether there is a reference.
using Recipe = std::tuple<std::string, uint64_t, uint64_t, double, bool>;

/// The points of a sweep mostly store one matrix in different ways.
SparseProblem latest_or_new(const Recipe& recipe, const BuildContext& context,
                            const std::function<SparseProblem()>& make) {
  static std::mutex mutex;
  static std::pair<Recipe, std::shared_ptr<const SparseProblem>> latest;
  std::unique_lock lock(mutex);
  std::shared_ptr<const SparseProblem> problem = latest.first == recipe ? latest.second : nullptr;
  lock.unlock();
  if (!problem) {
    problem = std::make_shared<const SparseProblem>(make());
    lock.lock();
    latest = {recipe, problem};
    lock.unlock();
  }
  return {problem->matrix, problem->product.for_run(context)};
}

}  // namespace

std::vector<Parameter> with_sparse_parameters(std::vector<Parameter> own) {
  own.insert(own.begin(),
             {format_parameter({"fp16", "fp32", "bf16", "fp8_e4m3", "fp8_e5m2", "int8", "int4"},
                               "Of the values; 8 bits and fewer have a scale for each row"),
              {"density", "0.25", Parameter::Interval{1e-9, 1}, "The share of the weights that is kept"}});
  own.push_back({"matrix", "none", Parameter::File{"FILE"},
                 "In place of weights: Matrix Market, SuiteSparse's .tar.gz, .smtx or .npz"});
  return with_matrix_parameters(4096, 4096, std::move(own));
}

SparseProblem problem_of(SparseMatrix matrix, Parameters& parameters, const BuildContext& context) {
  parameters.settle("rows", matrix.rows(), "the matrix decides it");
  parameters.settle("cols", matrix.cols, "the matrix decides it");
  Product product(context, matrix.rows(), matrix.cols, 1);
  for (uint64_t row = 0; row < matrix.rows(); ++row)
    product.add_exact_row(row, matrix.values_of(row), matrix.columns_of(row));
  return {std::move(matrix), std::move(product)};
}

SparseProblem load_or_prune(Parameters& parameters, const BuildContext& context, const Pruner& prune,
                            std::string_view pruner_name) {
  if (parameters.names_file("matrix")) {
    if (parameters.names_file("weights")) throw InputError("give matrix or weights, and not both");
    SparseMatrix matrix = read_sparse_matrix(parameters.text("matrix"));
    parameters.settle("density", density_of(matrix), "the matrix decides it");
    // A real matrix's values seldom stay within fp16.
    if (!parameters.is_given("format")) parameters.settle("format", "fp32");
    return problem_of(std::move(matrix), parameters, context);
  }
  const Weights weights(parameters);
  constexpr uint64_t kMaxPrunedWeights = uint64_t{1} << 32;
  if (weights.rows() * weights.cols() > kMaxPrunedWeights)
    throw InputError("at most {} weights can be pruned", with_commas(kMaxPrunedWeights));
  const uint64_t entries =
      std::llround(parameters.real("density") * static_cast<double>(weights.rows() * weights.cols()));
  require_storable(entries, "the matrix");
  const auto make = [&] { return prune_weights(weights, entries, context, prune); };
  constexpr uint64_t kMostKeptEntries = 1 << 23;
  SparseProblem problem =
      pruner_name.empty() || parameters.names_file("weights") || entries > kMostKeptEntries
          ? make()
          : latest_or_new({std::string(pruner_name), weights.rows(), weights.cols(),
                           parameters.real("density"), context.with_checks},
                          context, make);
  constexpr double kRoundingShare = 0.02;
  if (std::abs(density_of(problem.matrix) / parameters.real("density") - 1) > kRoundingShare)
    parameters.settle("density", density_of(problem.matrix), "only whole blocks are kept, and no zeros");
  return problem;
}

CodedValues::CodedValues(const Parameters& parameters, SparseMatrix& matrix, const Ordering& ordering,
                         Product& product)
    : format(find_format(parameters.text("format"))), codes(matrix.values.size()) {
  if (format.scale != ScaleType::kNone) {
    format.scale = ScaleType::kF32;
    scales.resize(matrix.rows());
  }
  std::vector<uint32_t> columns;
  for (uint64_t row = 0; row < matrix.rows(); ++row) {
    Quantizer{&format}.quantize(matrix.values_of(row), std::span(codes).subspan(matrix.starts[row]),
                                scales.empty() ? nullptr : reinterpret_cast<std::byte*>(&scales[row]));
    const std::span<const uint32_t> stored = matrix.columns_of(row);
    columns.assign(stored.begin(), stored.end());
    if (!ordering.cols.empty())
      std::ranges::transform(stored, columns.begin(), [&](uint32_t column) { return ordering.cols[column]; });
    product.add_stored_row(ordering.rows.empty() ? row : ordering.rows[row], matrix.values_of(row), columns);
  }
}

std::vector<Macro> CodedValues::with_macros(std::vector<Macro> others) const {
  others.emplace_back("INPUT", input_element() == Element::kF32 ? "float" : "half");
  return with_format_macros(Quantizer{&format}, std::move(others));
}

const Buffer& CodedValues::allocate(DeviceMemory& memory, std::span<const uint32_t> stored_codes) const {
  const Buffer& values =
      memory.allocate("values", ceil_div(stored_codes.size() * info_of(element()).bits, 8));
  pack_plainly(element(), stored_codes, values.data, 0);
  return values;
}

void require_storable(uint64_t entries, std::string_view layout) {
  if (entries > SparseMatrix::kMaxEntries)
    throw InputError("{} would hold {} entries or more, and the limit is {}", layout, with_commas(entries),
                     with_commas(SparseMatrix::kMaxEntries));
}

}  // namespace memwarp
