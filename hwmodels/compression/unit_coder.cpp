#include "hwmodels/compression/unit_coder.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

namespace memwarp {

UnitCoder::UnitCoder(const CompressionConfig& config, int sector_bytes)
    : sector_bits_(size_t{8} * sector_bytes), words_(config.unit_bytes / sizeof(uint32_t)) {
  for (const std::string& name : config.algorithms) compressors_.push_back(find_compressor(name));
  const int whole = config.unit_bytes / sector_bytes;
  std::set<int> sizes{whole};
  for (const double ratio : config.ratios)
    sizes.insert(std::max(static_cast<int>(std::lround(whole / ratio)), 1));
  sizes_.assign(sizes.begin(), sizes.end());
}

int UnitCoder::sectors(std::span<const std::byte> bytes, size_t offset) {
  if (std::cmp_less(bytes.size(), unit_bytes())) std::ranges::fill(words_, 0);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(words_.data()) + offset);
  int best = sizes_.back();
  for (const Compressor* compressor : compressors_) {
    if (best == sizes_.front()) break;
    const bool knows_length = compressor->is_built_in && compressor->code_bits != nullptr;
    code_.clear();
    if (!knows_length && !compressor->encode(words_, code_)) continue;
    const size_t bits = knows_length ? compressor->code_bits(words_) : code_.bits();
    const auto needed =
        static_cast<int>(ceil_div(kUnitHeaderBits - compressor->mode_bits + bits, sector_bits_));
    if (needed >= best) continue;
    if (!compressor->is_built_in) require_lossless(*compressor, words_, code_);
    best = *std::ranges::lower_bound(sizes_, needed);
  }
  return best;
}

}  // namespace memwarp
