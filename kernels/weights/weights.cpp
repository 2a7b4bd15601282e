#include "kernels/weights/weights.hpp"

#include <algorithm>
#include <cmath>

#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "kernels/data.hpp"
#include "kernels/weights/layer.hpp"

namespace memwarp {
namespace {

constexpr int64_t kMaxSide = 1 << 24;

/// Both a path and a tensor's name may hold colons, so the file is the longest start that names one.
std::pair<std::string, std::string> split_source(const std::string& source) {
  std::error_code ignored;
  for (size_t end = source.size(); end != std::string::npos && end > 0; end = source.rfind(':', end - 1)) {
    if (fs::exists(source.substr(0, end), ignored))
      return {source.substr(0, end), source.substr(std::min(end + 1, source.size()))};
  }
  return {source.substr(0, source.rfind(':')), ""};
}

}  // namespace

Weights::Weights(Parameters& parameters)
    : source_(parameters.text("weights")),
      rows_(parameters.number("rows")),
      cols_(parameters.number("cols")) {
  if (!parameters.names_file("weights")) return;
  const auto [path, name] = split_source(source_);
  file_ = std::make_shared<Checkpoint>(path);
  const Tensor& stored = file_->find(name);
  if (describes_codes(stored) && stored.plain != nullptr && !stored.plain->is_float())
    throw InputError("{}: tensor '{}' holds zero points, scales or the like, and not weights", path,
                     stored.name);
  packed_ = unpack_layer(*file_, stored);
  tensor_ = packed_ ? Tensor{.dimensions = {packed_->rows, packed_->cols}}
                    : as_layer_matrix(stored, file_->tensors());
  const auto settle = [&](const char* key, uint64_t available) {
    const uint64_t wanted = parameters.is_given(key) ? parameters.number(key) : available;
    if (wanted > available)
      throw InputError("{}: {} is {}, but the tensor has {}", source_, key, wanted, available);
    if (wanted == 0 || wanted > kMaxSide)
      throw InputError("{}: the tensor has {} {}, and a matrix may have 1 to {}", source_, wanted, key,
                       with_commas(kMaxSide));
    parameters.settle(key, wanted);
    return wanted;
  };
  rows_ = settle("rows", tensor_->rows());
  cols_ = settle("cols", tensor_->cols());
}

void Weights::read_row(uint64_t row, std::span<float> values) const {
  throw_if_interrupted();
  std::ranges::fill(values.subspan(cols_), 0.0F);
  values = values.first(cols_);
  if (!tensor_) {
    constexpr float kTypicalWeight = 0.02F;
    return fill_bell_shaped(values, row, kTypicalWeight);
  }
  packed_ ? packed_->read_row(row, values) : file_->read_row(*tensor_, row, values);
  if (std::isfinite(largest_magnitude(values))) return;
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  throw InputError("{}: the value in row {}, column {} is {}", source_, row, bad - values.begin(), *bad);
}

float Weights::largest_in_row(uint64_t row) const {
  std::vector<float> values(cols_);
  read_row(row, values);
  return largest_magnitude(values);
}

const std::byte* Weights::stored_row(uint64_t row, const Format& format) const {
  const bool usable =
      tensor_ && tensor_->format == &format && format.block != nullptr && cols_ % format.fixed_group == 0;
  return usable ? file_->row_data(*tensor_, row) : nullptr;
}

void Weights::settle_stored_format(Parameters& parameters) const {
  if (parameters.text("format") != "stored") return;
  if (!tensor_) throw InputError("format=stored needs weights=FILE:TENSOR");
  const StoredFormat stored = packed_ ? packed_->format : plain_format(*tensor_);
  const std::string& nearest = stored.nearest().name;
  parameters.settle("format", nearest,
                    nearest == stored.name ? "" : "no kernel takes the tensor's own, " + stored.name);
  if (packed_ && !parameters.is_given("group")) parameters.settle("group", stored.group);
  if (stored.has_zero_point && !parameters.is_given("zero_point")) parameters.settle("zero_point", "yes");
}

std::vector<Parameter> with_matrix_parameters(uint64_t rows, uint64_t cols, std::vector<Parameter> own) {
  own.insert(own.begin(), {{"rows", std::to_string(rows), Parameter::Range{1, kMaxSide}, "Outputs"},
                           {"cols", std::to_string(cols), Parameter::Range{1, kMaxSide}, "Inputs"}});
  own.push_back({"weights", "random", Parameter::File{"FILE:TENSOR"},
                 "From a model's folder, safetensors, GGUF or .npy"});
  return own;
}

}  // namespace memwarp
