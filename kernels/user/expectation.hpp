#pragma once

#include "kernels/user/npy.hpp"
#include "traces/device_memory.hpp"

namespace memwarp {

/// Compares a buffer with a .npy file, by value, and returns what is wrong. Integers must be equal. A float
/// may differ by `tolerance` times the larger of its expected magnitude and the mean expected magnitude; the
/// default depends on the type.
std::string compare_with_file(const Buffer& buffer, const ElementType& type, const fs::path& file,
                              std::optional<double> tolerance);

}  // namespace memwarp
