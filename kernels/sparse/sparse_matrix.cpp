#include "kernels/sparse/sparse_matrix.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>

#include <boost/graph/cuthill_mckee_ordering.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>
#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

/// Each edge is there in both directions. The rows are the first vertices, and the columns follow.
using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                 boost::no_property, uint32_t, uint32_t>;

Graph graph_of(const SparseMatrix& matrix) {
  const auto rows = static_cast<uint32_t>(matrix.rows());
  std::vector<uint32_t> sources;
  std::vector<uint32_t> targets;
  for (uint32_t row = 0; row < rows; ++row) {
    for (const uint32_t column : matrix.columns_of(row)) {
      sources.insert(sources.end(), {row, rows + column});
      targets.insert(targets.end(), {rows + column, row});
    }
  }
  return {boost::construct_inplace_from_sources_and_targets, sources, targets,
          static_cast<uint32_t>(rows + matrix.cols)};
}

/// One of `order` for each component of the graph: the last.
std::deque<uint32_t> last_of_each(const std::vector<uint32_t>& order, const std::vector<uint32_t>& component,
                                  uint32_t components) {
  std::deque<uint32_t> last(components);
  for (const uint32_t vertex : order) last[component[vertex]] = vertex;
  return last;
}

}  // namespace

void SparseMatrix::add_row(std::span<const uint32_t> kept, std::span<const float> dense) {
  columns.insert(columns.end(), kept.begin(), kept.end());
  values.resize(columns.size());
  std::ranges::transform(kept, values.end() - std::ssize(kept),
                         [&](uint32_t column) { return dense[column]; });
  end_row();
}

void SparseMatrix::end_row() {
  if (columns.size() > kMaxEntries)
    throw InputError("a sparse matrix may have {} entries at most", with_commas(kMaxEntries));
  starts.push_back(static_cast<uint32_t>(columns.size()));
}

Ordering order_by_length(const SparseMatrix& matrix) {
  std::vector<uint32_t> rows(matrix.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, std::greater(), [&](uint32_t row) { return matrix.length(row); });
  return {rows, {}};
}

Ordering order_by_bandwidth(const SparseMatrix& matrix) {
  const Graph graph = graph_of(matrix);
  std::vector<uint32_t> component(num_vertices(graph));
  std::vector<boost::default_color_type> colours(component.size());
  const uint32_t components = boost::strong_components(
      graph, boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, graph)));
  std::vector<uint32_t> order(component.size());
  std::iota(order.begin(), order.end(), 0);
  // A search should start at a component's far end, which is where an earlier one ends.
  for (int pass = 0; pass < 2; ++pass)
    boost::cuthill_mckee_ordering(graph, last_of_each(order, component, components), order.begin(),
                                  colours.data(), boost::make_out_degree_map(graph));

  Ordering ordering;
  const auto rows = static_cast<uint32_t>(matrix.rows());
  for (const uint32_t vertex : std::views::reverse(order))
    (vertex < rows ? ordering.rows : ordering.cols).push_back(vertex < rows ? vertex : vertex - rows);
  return ordering;
}

SparseMatrix reordered(const SparseMatrix& matrix, const Ordering& ordering) {
  std::vector<uint32_t> new_column(matrix.cols);
  for (uint32_t place = 0; place < matrix.cols; ++place)
    new_column[ordering.cols.empty() ? place : ordering.cols[place]] = place;
  SparseMatrix result{.cols = matrix.cols};
  result.columns.reserve(matrix.columns.size());
  result.values.reserve(matrix.values.size());
  std::vector<std::pair<uint32_t, float>> entries;
  for (uint32_t place = 0; place < matrix.rows(); ++place) {
    const uint32_t row = ordering.rows.empty() ? place : ordering.rows[place];
    entries.clear();
    for (uint32_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
      entries.emplace_back(new_column[matrix.columns[at]], matrix.values[at]);
    if (!ordering.cols.empty()) std::ranges::sort(entries);
    for (const auto& [column, value] : entries) result.add(column, value);
    result.end_row();
  }
  return result;
}

}  // namespace memwarp
