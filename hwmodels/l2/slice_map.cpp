#include "hwmodels/l2/slice_map.hpp"

#include <algorithm>

namespace memwarp {

SliceMap::SliceMap(const L2Config& config, const LineGeometry& geometry)
    : partitions_(config.partitions),
      parity_mask_(config.partitions == 1 ? 0 : config.partition_mask >> geometry.line_shift()),
      run_mask_(low_bits(std::countr_zero(parity_mask_))),
      chunk_shift_(std::max(
          std::countr_zero(static_cast<unsigned>(config.interleave_bytes)) - geometry.line_shift(), 0)),
      chunk_mask_(low_bits(chunk_shift_)) {
  constexpr uint64_t kSliceSalt = 2;
  constexpr uint64_t kPartitionSalt = 5;
  const auto& mapping = find_policy<MappingPolicy>(config.mapping);
  if (partitions_ > 2) many_partitions_ = mapping.make(partitions_, kPartitionSalt);
  for (int partition = 0; partition < partitions_; ++partition)
    slices_.push_back(mapping.make(ceil_div(config.slices - partition, partitions_), kSliceSalt));
}

SliceMap::Home SliceMap::home_among_many(uint64_t line) const {
  const int run_shift = std::countr_zero(parity_mask_);
  const auto [partition, round] = many_partitions_->place(line >> run_shift);
  return {static_cast<int>(partition), round << run_shift | (line & run_mask_)};
}

}  // namespace memwarp
