#include "kernels/gemm/banded_rows.hpp"

#include "common/bits.hpp"

namespace memwarp {

uint64_t BandedRows::fill(const Weights& source, const BuildContext& context, const Product& product) {
  weights = &context.memory.allocate("weights", source.rows() * quantizer.code_bytes(cols));
  scales = &context.memory.allocate("scales", round_up(source.rows(), kBandRows) * cols / group);
  context.fill([matrix = *this, source, product, threads = context.threads] {
    for_each_band(source.rows(), threads,
                  [&](uint64_t first, uint64_t end) { matrix.pack_rows(source, product, first, end); });
  });
  return weights->bytes + scales->bytes;
}

void BandedRows::pack_rows(const Weights& source, const Product& product, uint64_t first,
                           uint64_t end) const {
  std::vector<float> values(cols);
  std::vector<uint32_t> codes(cols);
  for (uint64_t row = first; row < end; ++row) {
    source.read_row(row, values);
    product.add_exact_row(row, values);
    for (uint64_t index = 0; index < cols / group; ++index) {
      const uint64_t tile = (row / kBandRows * cols / group + index) / tile_groups;
      quantizer.quantize(
          std::span(values).subspan(index * group, group), std::span(codes).subspan(index * group, group),
          scales->data + (tile * kBandRows + row % kBandRows) * tile_groups + index % tile_groups);
    }
    product.add_stored_row(row, values);
    pack_plainly(quantizer.format->element, codes, weights->data, row * cols);
  }
}

}  // namespace memwarp
