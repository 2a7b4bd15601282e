#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/sparse/spmv_layouts.hpp"
#include "kernels/sparse/structures.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

SparseProblem make_problem(Parameters& parameters, const BuildContext& context) {
  constexpr uint64_t kMostPrunedByDefault = 1 << 28;
  const uint64_t rows = parameters.number("rows");
  const uint64_t cols = parameters.number("cols");
  if (parameters.names_file("matrix") || parameters.names_file("weights")) {
    parameters.settle("structure", parameters.names_file("matrix") ? "auto" : "pruned",
                      "the values come from a file");
  } else if (parameters.text("structure") == "auto") {
    parameters.settle("structure", rows * cols <= kMostPrunedByDefault ? "pruned" : "uniform");
  }
  const std::string& structure = parameters.text("structure");
  const double density = parameters.real("density");
  if (structure != "pruned" && structure != "auto")
    return problem_of(generate_matrix(structure, rows, cols, density), parameters, context);
  return load_or_prune(parameters, context, prune_patches(density, [](uint64_t) { return 1; }),
                       "single weights");
}

const Buffer& allocate_indices(const SpmvLayout& layout, const std::vector<uint32_t>& indices, bool narrow,
                               DeviceMemory& memory) {
  if (!narrow) return allocate_copy(memory, layout.indices, indices);
  return allocate_copy(memory, layout.indices, std::vector<uint16_t>(indices.begin(), indices.end()));
}

Workload build_spmv(Parameters& parameters, const BuildContext& context) {
  auto [matrix, product] = make_problem(parameters, context);
  const SpmvLayout& layout = *std::ranges::find(spmv_layouts(), parameters.text("layout"), &SpmvLayout::name);
  if (layout.indices != "columns")
    parameters.settle("index_bits", uint64_t{32}, "the layout has no column numbers");
  const bool narrow = parameters.number("index_bits") == 16;
  if (narrow && matrix.cols > 1 << 16)
    throw InputError("index_bits=16 reaches 65,536 columns, and the matrix has {}", with_commas(matrix.cols));
  Ordering ordering;
  if (parameters.text("reorder") != "none") {
    ordering = parameters.text("reorder") == "length" ? order_by_length(matrix) : order_by_bandwidth(matrix);
    matrix = reordered(matrix, ordering);
  }
  const CodedValues coded(parameters, matrix, ordering, product);
  const PackedRows packed = layout.pack(matrix, coded);

  DeviceMemory& memory = context.memory;
  std::vector<Argument> arguments{
      Argument::pointer(coded.allocate(memory, packed.codes)),
      Argument::pointer(allocate_indices(layout, packed.indices, narrow, memory)),
      Argument::pointer(allocate_copy(memory, "starts", packed.starts)),
      pointer_to(coded.scales.empty() ? nullptr : &allocate_copy(memory, "scales", coded.scales)),
      pointer_to(ordering.rows.empty() ? nullptr : &allocate_copy(memory, "row_ids", ordering.rows))};
  Workload workload{.weight_bytes = memory.allocated_bytes()};
  // The bitmap's kernel reads x 1024 columns at a time.
  const uint64_t x_length = layout.name == "bitmap" ? round_up<uint64_t>(matrix.cols, 1024) : matrix.cols;
  arguments.insert(arguments.end(),
                   {Argument::pointer(product.allocate_x(x_length, coded.input_element(), ordering.cols)),
                    Argument::pointer(product.allocate_y(workload)),
                    Argument::value("rows", static_cast<uint32_t>(matrix.rows())),
                    Argument::value("cols", static_cast<uint32_t>(matrix.cols))});
  const auto block = static_cast<uint32_t>(parameters.number("block"));
  const ptx::LaunchRequest request{
      grid_for(matrix.rows() * layout.threads_per_row, block), {block}, arguments};
  const std::vector<Macro> macros{{"INDEX", narrow ? "unsigned short" : "unsigned"},
                                  {"SCATTER", !ordering.rows.empty()}};
  workload.launches.push_back(
      {builtin_source("sparse/spmv.cu", coded.with_macros(macros)), layout.kernel, request});
  return workload;
}

}  // namespace

BuiltinWorkload spmv_workload() {
  using Choices = Parameter::Choices;
  Choices layouts(spmv_layouts().size());
  std::ranges::transform(spmv_layouts(), layouts.begin(), &SpmvLayout::name);
  return {"spmv",
          "A sparse matrix with no structure times a vector",
          with_sparse_parameters(
              {{"layout", "csr", layouts, "csr gives each row a warp"},
               {"index_bits", "32", Parameter::Range{16, 32, 16}, "Of a column's number"},
               {"reorder", "none", Choices{"none", "length", "rcm"},
                "Rows by their length, or rows and columns by reverse Cuthill-McKee"},
               {"structure", "auto", Choices{"auto", "pruned", "uniform", "skewed", "banded", "shuffled"},
                "Where the entries lie; auto prunes weights unless they are too many"},
               block_parameter(128)}),
          build_spmv,
          {"layout=csr,csr_thread,ell,sliced_ell,bitmap,gaps", "reorder=none,length", "block=128,256"}};
}

}  // namespace memwarp
