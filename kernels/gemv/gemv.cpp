#include <cmath>
#include <numeric>

#include "common/error.hpp"
#include "kernels/builtin_source.hpp"
#include "kernels/builtin_workloads.hpp"
#include "kernels/formats/format_parameters.hpp"
#include "kernels/gemv/layout.hpp"
#include "kernels/product.hpp"
#include "kernels/weights/weights.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

/// As in gemv.cu.
struct Output {
  int32_t rows;
  int32_t length;
  float scale;
};

/// The rows that are kept in one format. Each part is a launch.
struct Part {
  std::string prefix;  ///< Of its buffers' names.
  std::vector<uint32_t> rows;
  Quantizer quantizer;
  WeightLayout layout;
  uint64_t kept;  ///< Of each row's weights.
  const Buffer* weights = nullptr;
  const Buffer* scales = nullptr;
  const Buffer* row_ids = nullptr;
};

/// The largest in each of these rows.
std::vector<float> row_magnitudes(const Weights& weights, std::span<const uint32_t> rows) {
  std::vector<float> magnitudes;
  for (const uint32_t row : rows) magnitudes.push_back(weights.largest_in_row(row));
  return magnitudes;
}

Quantizer choose_quantizer(const Parameters& parameters, const Format& format, const Weights& weights,
                           std::span<const uint32_t> rows) {
  Quantizer quantizer{&format};
  quantizer.scales_groups = parameters.text("scales") != "tensor" || format.fixed_group != 0;
  quantizer.has_zero_point = parameters.is_on("zero_point") && is_integer(format.element);
  if (quantizer.has_zero_point && !quantizer.scales_groups)
    throw InputError("zero_point=yes needs a scale for each group or row, and not scales=tensor");
  if (quantizer.needs_tensor_scale())
    quantizer.set_tensor_scale(std::ranges::max(row_magnitudes(weights, rows)));
  return quantizer;
}

void settle_for_format(Parameters& parameters, const Part& part) {
  const Format& format = *part.quantizer.format;
  if (format.fixed_group != 0)
    parameters.settle("group", uint64_t{format.fixed_group}, "the format fixes it");
  if (format.block != nullptr) parameters.settle("scales", "inline", "a GGUF block holds its own scales");
  if (format.fixed_group != 0 && parameters.text("scales") == "tensor")
    parameters.settle("scales", "separate", "the format scales each group");
  if (!is_integer(format.element)) parameters.settle("zero_point", "no", "only integer formats have one");
  parameters.settle("load", part.layout.load_bytes, "the layout's alignment allows no more");
}

std::vector<Part> choose_parts(const Parameters& parameters, const Weights& weights) {
  const auto wide = static_cast<ptrdiff_t>(
      std::llround(parameters.real("wide_share") * static_cast<double>(weights.rows())));
  std::vector<uint32_t> rows(weights.rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (wide != 0) {
    // The rows with the largest magnitudes, which lose most to a narrow format, come last.
    const std::vector<float> magnitudes = row_magnitudes(weights, rows);
    std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return magnitudes[row]; });
  }
  std::vector<Part> parts;
  const auto add = [&](const std::string& prefix, std::vector<uint32_t> own) {
    if (own.empty()) return;
    std::ranges::sort(own);
    const Quantizer quantizer =
        choose_quantizer(parameters, find_format(parameters.text(prefix + "format")), weights, own);
    const WeightLayout layout(parameters, quantizer, own.size(), weights.cols());
    const auto kept =
        static_cast<uint64_t>(std::llround(parameters.real("density") * static_cast<double>(weights.cols())));
    parts.push_back({prefix, std::move(own), quantizer, layout, kept});
  };
  add("", {rows.begin(), rows.end() - wide});
  add("wide_", {rows.end() - wide, rows.end()});
  return parts;
}

void zero_all_but_largest(std::span<float> values, uint64_t kept) {
  std::vector<uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::nth_element(order, order.begin() + static_cast<ptrdiff_t>(kept), {},
                           [&](uint32_t column) { return std::pair(-std::abs(values[column]), column); });
  for (const uint32_t column : std::span(order).subspan(kept)) values[column] = 0;
}

void pack_row(const Part& part, uint64_t row, const std::byte* stored_blocks, std::span<float> values,
              std::span<uint32_t> codes) {
  const WeightLayout& layout = part.layout;
  const BlockCodec* block = part.quantizer.format->block;
  for (uint64_t group = 0; group < layout.groups; ++group) {
    const std::span<float> members = values.subspan(group * layout.group, layout.group);
    std::byte* slot = part.weights->data + layout.offset(row, group);
    if (block == nullptr) {
      part.quantizer.quantize(members, codes,
                              part.scales == nullptr ? slot + layout.code_bytes
                                                     : part.scales->data + (row * layout.groups + group) *
                                                                               part.quantizer.scale_bytes());
      pack_words(part.quantizer.format->element, codes, slot);
    } else if (stored_blocks != nullptr) {
      std::copy_n(stored_blocks + group * block->bytes, block->bytes, slot);
    } else {
      block->quantize(members.data(), slot);
      block->dequantize(slot, members.data());
    }
  }
}

void pack_rows(const Part& part, const Weights& weights, const Product& product, uint64_t first,
               uint64_t end) {
  std::vector<float> values(part.layout.groups * part.layout.group);
  std::vector<uint32_t> codes(part.layout.group);
  for (uint64_t index = first; index < end; ++index) {
    const uint32_t row = part.rows[index];
    weights.read_row(row, values);
    product.add_exact_row(row, values);
    const bool is_pruned = part.kept < weights.cols();
    if (is_pruned) zero_all_but_largest(std::span(values).first(weights.cols()), part.kept);
    pack_row(part, index, is_pruned ? nullptr : weights.stored_row(row, *part.quantizer.format), values,
             codes);
    product.add_stored_row(row, values);
  }
}

/// Returns the bytes that the part takes.
uint64_t fill(Part& part, const Weights& weights, const BuildContext& context, const Product& product) {
  DeviceMemory& memory = context.memory;
  const WeightLayout& layout = part.layout;
  part.weights = &memory.allocate(part.prefix + "weights", layout.bytes);
  if (layout.separate_scale_bytes != 0)
    part.scales = &memory.allocate(part.prefix + "scales", layout.separate_scale_bytes);
  if (layout.rows != weights.rows())
    part.row_ids = &allocate_copy(memory, part.prefix + "row_ids", part.rows);
  context.fill([part, weights, product, threads = context.threads] {
    for_each_band(part.layout.rows, threads,
                  [&](uint64_t first, uint64_t end) { pack_rows(part, weights, product, first, end); });
  });
  return layout.bytes + layout.separate_scale_bytes + (part.row_ids != nullptr ? part.row_ids->bytes : 0) +
         (part.quantizer.needs_tensor_scale() ? sizeof(float) : 0);
}

LaunchSpec launch_for(const Part& part, const Parameters& parameters, const Buffer& x, uint64_t x_length,
                      const Buffer& y) {
  const WeightLayout& layout = part.layout;
  const BlockCodec* block = part.quantizer.format->block;
  const uint64_t split = parameters.number("split");
  const std::vector<Macro> macros{{"ZERO_POINT", part.quantizer.has_zero_point},
                                  {"CHUNK", block != nullptr ? block->chunk_type : "PlainChunk"},
                                  {"GROUP", layout.group},
                                  {"INLINE_SCALES", layout.inline_scales},
                                  {"CHUNK_BYTES", layout.chunk_bytes},
                                  {"ALIGNMENT", layout.alignment},
                                  {"LOAD_BYTES", layout.load_bytes},
                                  {"TILE_ROWS", layout.tile_rows},
                                  {"TILE_GROUPS", layout.tile_groups},
                                  {"SCATTER", part.row_ids != nullptr},
                                  {"SPLIT", split},
                                  {"BATCH", parameters.number("batch")},
                                  {"BLOCK", parameters.number("block")}};
  const Output output{static_cast<int32_t>(layout.rows), static_cast<int32_t>(parameters.number("rows")),
                      part.quantizer.tensor_scale};
  const ptx::LaunchRequest request{
      grid_for(ceil_div(layout.rows, WeightLayout::kBlockRows) * split, 1),
      {static_cast<uint32_t>(parameters.number("block"))},
      {Argument::pointer(*part.weights), pointer_to(part.scales), Argument::pointer(x),
       Argument::value("x_length", static_cast<uint32_t>(x_length)), Argument::pointer(y),
       pointer_to(part.row_ids), Argument::value("groups", static_cast<uint32_t>(layout.groups)),
       Argument::value("strides", layout.strides), Argument::value("output", output)}};
  return {builtin_source("gemv/gemv.cu", with_format_macros(part.quantizer, macros)), "gemv", request};
}

Workload build_gemv(Parameters& parameters, const BuildContext& context) {
  if (!std::has_single_bit(parameters.number("load")))
    throw InputError("load is {}, but must be 1, 2, 4, 8 or 16", parameters.number("load"));
  const Weights weights(parameters);
  weights.settle_stored_format(parameters);
  std::vector<Part> parts = choose_parts(parameters, weights);
  for (const Part& part : parts) context.memory.require_room(part.prefix + "weights", part.layout.bytes);
  Product product(context, weights.rows(), weights.cols(), parameters.number("batch"));
  Workload workload{.weight_bytes = 0};
  uint64_t x_length = 0;
  for (Part& part : parts) {
    *workload.weight_bytes += fill(part, weights, context, product);
    x_length = std::max(x_length, part.layout.groups * part.layout.group);
  }
  const Buffer& x = product.allocate_x(x_length);
  const Buffer& y = product.allocate_y(workload);
  for (const Part& part : parts) workload.launches.push_back(launch_for(part, parameters, x, x_length, y));
  settle_for_format(parameters, parts.front());
  return workload;
}

}  // namespace

BuiltinWorkload gemv_workload() {
  using Choices = Parameter::Choices;
  using Range = Parameter::Range;
  return {
      "gemv",
      "A quantized matrix times a few fp16 vectors, as in decoding a language model",
      with_matrix_parameters(
          4096, 14336,
          {{"batch", "1", Range{1, 16}, "Vectors"},
           {"format", "int4", with_stored(format_names()),
            "Of the weights. stored is that of the tensor that weights names"},
           {"group", "128", Range{0, 1 << 24, 8}, "Weights that share a scale; 0 is a whole row"},
           {"scales", "separate", Choices{"separate", "apart", "inline", "tensor"},
            "In a buffer of their own (separate or apart), after each group, or one for the whole tensor"},
           switch_parameter("zero_point", false,
                            "Whether each group of integers has a zero point of its own"),
           {"density", "1", Parameter::Interval{0, 1},
            "The share of each row that is kept. The smallest weights are stored as zeros"},
           {"layout", "row", Choices{"row", "column", "interleaved", "tiled"}, "The order of the groups"},
           {"tile_rows", "16", Range{1, 4096}, "Of the tiled layout"},
           {"tile_cols", "1024", Range{8, 1 << 24}, "Of the tiled layout, at most"},
           {"pad", "0", Range{0, 1 << 20},
            "Bytes added to each row; in the column layout, to each column of groups"},
           {"align", "0", Range{0, 1 << 16}, "Each group starts on a multiple of this many bytes"},
           {"load", "16", Range{1, 16}, "Bytes of weights in one load, at most"},
           block_parameter(128),
           {"split", "1", Range{1, 64}, "Blocks that share each row (split-K)"},
           {"wide_share", "0", Parameter::Interval{0, 1},
            "The share of the rows that is kept in wide_format"},
           {"wide_format", "fp16", format_names(), "For the rows with the largest weights"}}),
      build_gemv,
      {"group=32,64,128", "scales=separate,inline", "align=0,16", "block=64,128,256"}};
}

}  // namespace memwarp
