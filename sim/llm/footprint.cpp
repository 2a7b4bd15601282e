#include "sim/llm/footprint.hpp"

#include <algorithm>
#include <cmath>

namespace memwarp {

Footprint::Footprint(const ModelShape& shape, const ModelWeights& weights, const Format& kv_format,
                     uint64_t sequences, uint64_t context)
    : parameter_count(static_cast<double>(vector_parameters(shape))),
      // Norms and learned positions stay in 16 bits.
      weight_bytes(2 * parameter_count) {
  for (const Operation& product : decode_operations(shape, 1, 1)) {
    if (product.stored == 0) continue;
    for (const auto& [format, share] : weights.formats_of(product)) {
      weight_bytes += share * product.stored * format.bytes(product.rows, product.cols);
      by_format[format] += share * product.stored * static_cast<double>(product.rows * product.cols);
    }
    parameter_count += product.stored * static_cast<double>(product.rows * product.cols);
  }
  // The files' own size is the better figure, unless they hold more or less than the model.
  stored_share = weights.stored_parameters() / parameter_count;
  if (std::abs(stored_share - 1) < 0.01) weight_bytes = weights.stored_bytes();

  const Quantizer cache{&kv_format};
  const auto vector_bytes = [&](uint64_t values) { return cache.code_bytes(values) + cache.scale_bytes(); };
  const uint64_t token_bytes = shape.latent ? vector_bytes(shape.latent->rank + shape.latent->rotary_dim)
                                            : 2 * shape.kv_heads * vector_bytes(shape.head_dim);
  const auto batch = static_cast<double>(sequences);
  for (const ModelShape::Attention& some : shape.attentions)
    kv_bytes += batch * static_cast<double>(some.layers * some.attended(context) * token_bytes);
  state_bytes = batch * static_cast<double>(shape.linear.layers * shape.linear.state_bytes);
}

const StoredFormat& Footprint::main_format() const {
  return std::ranges::max_element(by_format, {}, &ModelWeights::Shares::value_type::second)->first;
}

}  // namespace memwarp
