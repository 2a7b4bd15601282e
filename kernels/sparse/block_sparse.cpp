#include <cmath>

#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/sparse/structures.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

constexpr std::array<uint64_t, 5> kSides{32, 16, 8, 4, 2};

/// As in block_sparse.cu.
struct Strip {
  uint32_t row_and_side;
  uint32_t first_value;
  uint32_t first_block;
  uint32_t blocks;
};

struct PackedBlocks {
  std::vector<uint32_t> codes;
  std::vector<uint32_t> columns;
  std::vector<Strip> strips;
  uint64_t sides = 0;
};

/// The first columns of the blocks that have an entry, among `side` rows from `first` on.
std::vector<uint32_t> occupied_blocks(const SparseMatrix& matrix, uint64_t first, uint64_t side,
                                      bool without_holes) {
  std::vector<uint32_t> columns(
      matrix.columns.begin() + matrix.starts[first],
      matrix.columns.begin() + matrix.starts[std::min(first + side, matrix.rows())]);
  for (uint32_t& column : columns) column &= ~(side - 1);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  if (!without_holes || columns.empty()) return columns;
  columns.resize((columns.back() - columns.front()) / side + 1);
  for (size_t index = 0; index < columns.size(); ++index)
    columns[index] = static_cast<uint32_t>(columns.front() + index * side);
  return columns;
}

/// The side at which a band takes the fewest bytes.
uint64_t best_side(const SparseMatrix& matrix, uint64_t band_start, uint64_t value_bits, bool diagonal) {
  return std::ranges::min(kSides, {}, [&](uint64_t side) {
    uint64_t bytes = 0;
    for (uint64_t first = band_start; first < std::min(band_start + kBandRows, matrix.rows()); first += side)
      bytes += sizeof(Strip) + occupied_blocks(matrix, first, side, diagonal).size() *
                                   (side * side * value_bits / 8 + (diagonal ? 0 : sizeof(uint32_t)));
    return bytes;
  });
}

void add_strip(PackedBlocks& packed, const SparseMatrix& matrix, const CodedValues& values, uint64_t first,
               uint64_t side, bool diagonal) {
  const std::vector<uint32_t> columns = occupied_blocks(matrix, first, side, diagonal);
  if (columns.empty() && first != 0) return;
  const uint64_t start = packed.codes.size();
  require_storable(start + columns.size() * side * side, "the blocks");
  packed.codes.resize(round_up<uint64_t>(start + columns.size() * side * side, 8), values.zero());
  packed.strips.push_back(
      {static_cast<uint32_t>(first * 8 + std::countr_zero(side)), static_cast<uint32_t>(start / 8),
       static_cast<uint32_t>(diagonal && !columns.empty() ? columns.front() : packed.columns.size()),
       static_cast<uint32_t>(columns.size())});
  if (!diagonal) packed.columns.insert(packed.columns.end(), columns.begin(), columns.end());
  packed.sides |= side;
  for (uint64_t row = first; row < std::min(first + side, matrix.rows()); ++row) {
    for (uint64_t at = matrix.starts[row], block = 0; at < matrix.starts[row + 1]; ++at) {
      while (matrix.columns[at] >= columns[block] + side) ++block;
      packed.codes[start + (block * side + row - first) * side + matrix.columns[at] - columns[block]] =
          values.codes[at];
    }
  }
}

/// As many equal blocks along the diagonal as leave about this density.
Pruner keep_diagonal(const Parameters& parameters) {
  return [&parameters](std::span<const std::vector<float>> band, SparseMatrix& matrix) {
    const uint64_t rows = parameters.number("rows");
    const uint64_t count =
        std::clamp<uint64_t>(std::llround(1 / parameters.real("density")), 1, std::min(rows, matrix.cols));
    for (const std::vector<float>& row : band) {
      const uint64_t own = matrix.rows() * count / rows;
      for (uint64_t col = own * matrix.cols / count; col < (own + 1) * matrix.cols / count; ++col)
        matrix.add(col, row[col]);
      matrix.end_row();
    }
  };
}

uint64_t side_parameter(const Parameters& parameters, const std::string& name) {
  const uint64_t side = parameters.number(name);
  if (side != 0 && (!std::has_single_bit(side) || (side == 1 && name == "block_size")))
    throw InputError("{} is {}, but must be 0, 2, 4, 8, 16 or 32", name, side);
  return side;
}

Workload build_block_sparse(Parameters& parameters, const BuildContext& context) {
  const bool diagonal = parameters.text("layout") == "diagonal";
  const uint64_t fixed_side = side_parameter(parameters, "block_size");
  if (!parameters.is_given("patch")) parameters.settle("patch", fixed_side);
  const auto patch_of = [patch = side_parameter(parameters, "patch")](uint64_t band) {
    return patch != 0 ? patch : kSides[band % 4];
  };
  auto [matrix, product] = load_or_prune(
      parameters, context,
      diagonal ? keep_diagonal(parameters) : prune_patches(parameters.real("density"), patch_of));
  const CodedValues coded(parameters, matrix, {}, product);
  PackedBlocks packed;
  for (uint64_t band = 0; band < matrix.rows(); band += kBandRows) {
    const uint64_t side =
        fixed_side != 0 ? fixed_side : best_side(matrix, band, info_of(coded.element()).bits, diagonal);
    for (uint64_t first = band; first < std::min(band + kBandRows, matrix.rows()); first += side)
      add_strip(packed, matrix, coded, first, side, diagonal);
  }

  DeviceMemory& memory = context.memory;
  std::vector<Argument> arguments{
      Argument::pointer(coded.allocate(memory, packed.codes)),
      pointer_to(diagonal ? nullptr : &allocate_copy(memory, "columns", packed.columns)),
      Argument::pointer(allocate_copy(memory, "strips", packed.strips)),
      pointer_to(coded.scales.empty() ? nullptr : &allocate_copy(memory, "scales", coded.scales))};
  Workload workload{.weight_bytes = memory.allocated_bytes()};
  arguments.insert(
      arguments.end(),
      {Argument::pointer(product.allocate_x(round_up(matrix.cols, kSides.front()), coded.input_element())),
       Argument::pointer(product.allocate_y(workload)),
       Argument::value("rows", static_cast<uint32_t>(matrix.rows()))});
  const ptx::LaunchRequest request{
      grid_for(packed.strips.size(), 1), {static_cast<uint32_t>(parameters.number("block"))}, arguments};
  workload.launches.push_back(
      {builtin_source("sparse/block_sparse.cu",
                      coded.with_macros({{"SIDES", packed.sides}, {"DIAGONAL", diagonal}})),
       "block_sparse", request});
  return workload;
}

}  // namespace

BuiltinWorkload block_sparse_workload() {
  using Range = Parameter::Range;
  return {"block_sparse",
          "A matrix of dense square blocks times a vector",
          with_sparse_parameters(
              {{"layout", "bsr", Parameter::Choices{"bsr", "diagonal"},
                "Blocks anywhere, or one run of them in each strip of rows"},
               {"block_size", "16", Range{0, 32}, "The side of a block; 0 chooses one for each 32 rows"},
               {"patch", "16", Range{0, 32},
                "The side of the squares in which weights are pruned, if not block_size; 0 varies it"},
               {"block", "256", Range{128, 1024, 128}, "Threads per block"}}),
          build_block_sparse,
          {"block_size=0,2,4,8,16,32", "block=128..512:x2"}};
}

}  // namespace memwarp
