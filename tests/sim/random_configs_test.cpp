#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>
#include "common/error.hpp"
#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/loader.hpp"
#include "sim/study/plan.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// Some keys at up to four times their value or a quarter of it, a few at the ends of their ranges, and any
/// policies.
std::vector<Assignment> random_settings(GpuConfig base, std::mt19937& random) {
  std::vector<Assignment> settings;
  for (const ConfigKey& key : config_keys()) {
    const auto change = [&]<class T>(T* value) {
      if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
        const double factor = std::exp2(key.power_of_two ? static_cast<double>(random() % 5) - 2
                                                         : static_cast<double>(random() % 401) / 100 - 2);
        const bool is_extreme = random() % 16 == 0;
        *value = static_cast<T>(
            std::clamp(is_extreme ? (factor > 1 ? key.maximum : 0) : factor * static_cast<double>(*value),
                       key.minimum, key.maximum));
        settings.push_back({std::string(key.name), key.text(base)});
      }
    };
    if (key.policies != nullptr) {
      const std::vector<std::string> names = names_of(key.policies());
      settings.push_back({std::string(key.name), names[random() % names.size()]});
    } else if (key.name == "l3.size") {
      settings.push_back({"l3.size", random() % 3 == 0 ? "64MiB" : "0"});
    } else if (random() % 4 == 0 && key.name != "compute_capability" && key.name != "dram.size")
      std::visit(change, key.field(base));
  }
  return settings;
}

class RandomConfig : public testing::TestWithParam<uint32_t> {};

TEST_P(RandomConfig, EndsConservesBytesAndStaysUnderItsOwnPeaks) {
  std::mt19937 random(GetParam());
  const std::string gpu = builtin_gpu_names()[GetParam() % builtin_gpu_names().size()];
  const ResolvedWorkload workload =
      resolve_workload({.workload = "saxpy", .settings = {{"elements", "300000"}}});
  for (int simulated = 0; simulated < 10;) {
    const std::vector<Assignment> settings = random_settings(load_gpu(gpu), random);
    std::string flags = "--gpu " + gpu;
    for (const auto& [key, value] : settings) flags += fmt::format(" --set gpu.{}={}", key, value);
    SCOPED_TRACE(flags);
    std::optional<GpuConfig> config;
    try {
      config = load_gpu(gpu, settings);
      require_occupancy(*config, {.block = {256}, .registers_per_thread = 32});
    } catch (const InputError&) {
      continue;
    }
    const LaunchResult launch =
        run_workload(workload, *config, {.exact = true, .check = false}).launches.front();
    EXPECT_GE(launch.traffic.l2_dram.read, 2 * 4 * 300000);
    // What was written has reached DRAM or is still in a cache, and only once if a warp covers a sector.
    const double kept = launch.traffic.l2_dram.write + static_cast<double>(launch.dirty_bytes_left);
    EXPECT_GE(kept, 4 * 300000);
    if (config->sector_bytes <= 128) {
      EXPECT_EQ(kept, 4 * 300000);
      EXPECT_EQ(launch.traffic.l1_l2.read, 2 * 4 * 300000);
      EXPECT_EQ(launch.traffic.l1_l2.write, 4 * 300000);
    }
    // Writes may still be on their way to DRAM as the launch ends.
    EXPECT_LE(launch.traffic.l2_dram.read / launch.time_us / 1000, config->dram.peak_gb_per_s());
    EXPECT_LE(launch.traffic.l1_l2.read / launch.time_us / 1000, launch.roofline.levels[1].peak_gb_per_s);
    ++simulated;
  }
}

INSTANTIATE_TEST_SUITE_P(Quick, RandomConfig, testing::Values(0U));
INSTANTIATE_TEST_SUITE_P(Slow, RandomConfig, testing::Range(1U, 16U));

}  // namespace

}  // namespace memwarp::test
