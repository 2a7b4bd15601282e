#include "hwmodels/sm/occupancy.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include "hwmodels/config/loader.hpp"

namespace memwarp {
namespace {

int toolkit_blocks(const GpuConfig& gpu, const BlockDemand& block) {
  cudaOccDeviceProp device;
  device.computeMajor = gpu.architecture() / 10;
  device.computeMinor = gpu.architecture() % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = gpu.sm.max_warps * 32;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = gpu.sm.shared_size;
  device.numSms = gpu.sm.count;
  device.reservedSharedMemPerBlock = 1024;
  device.sharedMemPerBlockOptin = gpu.sm.shared_size - 1024;

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = 1024;
  function.numRegs = block.registers_per_thread;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  function.numBlockBarriers = 1;
  cudaOccDeviceState state;
  if (block.carveout_percent) state.carveoutConfig = *block.carveout_percent;

  cudaOccResult result{};
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                                     block.threads, block.shared_bytes);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

TEST(Occupancy, EqualsTheToolkitsCalculator) {
  for (const char* name : {"a100", "a40", "l40", "h100"}) {
    const GpuConfig gpu = load_gpu(name);
    for (int threads = 16; threads <= 1024; threads += 24) {
      for (int registers = 8; registers <= 255; registers += 13) {
        for (const uint64_t shared :
             {0, 1, 1000, 3072, 4224, 16384, 33000, 49152, 70000, 101376, 101377, 166912, 232448, 240000}) {
          for (const std::optional<int> carveout : {std::optional<int>{}, {0}, {5}, {50}, {100}}) {
            const BlockDemand block{threads, registers, shared, carveout};
            ASSERT_EQ(compute_occupancy(gpu.sm, block).blocks, toolkit_blocks(gpu, block))
                << name << ": " << threads << " threads, " << registers << " registers, " << shared
                << " bytes, carve-out " << carveout.value_or(-1);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace memwarp
