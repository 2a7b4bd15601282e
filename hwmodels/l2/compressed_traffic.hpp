#pragma once

#include "hwmodels/compression/compressed_line.hpp"
#include "hwmodels/compression/compression_config.hpp"
#include "hwmodels/counting/site_counts.hpp"
#include "hwmodels/l2/l2_config.hpp"
#include "hwmodels/l2/write_handling.hpp"
#include "hwmodels/messages.hpp"

// What a request for compressible memory takes in L2, where units may stay compressed.
namespace memwarp {

/// The sectors that a slice moves for the request, and that its reply or its way home carries.
int moved_sectors(const CompressionConfig& config, const CompressedLine& units, const Request& request);

/// The bytes in whose time a slice moves `bytes` for the request. It hands the other partition only one
/// compressed sector a cycle.
int pipeline_bytes(const L2Config& config, const LineGeometry& geometry, const Request& request, int bytes);

/// Corrects the counts of L2Protocol, which takes every sector for a whole one.
void count_as_compressed(const CompressionConfig& config, const CompressedLine& units, const Request& request,
                         const L2Effect& effect, Counts& counts);

}  // namespace memwarp
