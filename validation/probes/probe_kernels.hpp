#pragma once

#include <span>

#include "traces/ptx/compile/kernel_source.hpp"

/// What the probes have in common on a simulated GPU and on a real one.
namespace memwarp {

constexpr int kStreamCarveoutPercent = 5;
constexpr int kL2StreamCarveoutPercent = 20;
/// Shared memory is raised in these steps until it holds an SM to the wanted count of blocks.
constexpr uint64_t kSharedStepBytes = 256;
constexpr uint64_t kChaseLineBytes = 128;

/// probes.cu
ptx::KernelSource probe_source();

/// Links the first words of a buffer's lines into one random cycle. `address` is where the GPU has the
/// buffer.
void link_lines(std::span<uint64_t> words, uint64_t address);

}  // namespace memwarp
