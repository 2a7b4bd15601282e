#include "sim/sampling/scale_model.hpp"

#include "hwmodels/config/loader.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace scale_model_cases {

TEST(ScaleModel, HasAQuarterOfEachBuiltInGpuThatIsLargeEnough) {
  for (const std::string& name : builtin_gpu_names()) {
    const GpuConfig whole = load_gpu(name);
    const std::optional<ScaleModel> model = ScaleModel::of(whole, {.grid = {1024}});
    EXPECT_EQ(model.has_value(), whole.sm.count >= 48) << name;
    if (!model) continue;
    const GpuConfig& small = model->config();
    const double share = 1.0 * small.sm.count / whole.sm.count;
    EXPECT_NEAR(share, 0.25, 0.01) << name;
    EXPECT_NEAR(small.dram.peak_gb_per_s() / whole.dram.peak_gb_per_s(), share, 1e-9) << name;
    EXPECT_NEAR(1.0 * small.l2.size / whole.l2.size, share, 1e-6) << name;
    EXPECT_NEAR(
        small.l2.slices * small.l2.read_bytes_per_cycle / (whole.l2.slices * whole.l2.read_bytes_per_cycle),
        share, 1e-9)
        << name;
  }
}

TEST(ScaleModel, PricesAdviceAsTheWholeGpuDoes) {
  const auto gain_us = [](bool exact) {
    return run_builtin("transpose", "rtx4090", "kernel=naive rows=1024 cols=1024",
                       {.exact = exact, .check = false, .advise = true})
        .advice.at(0)
        .gain_us;
  };
  EXPECT_NEAR(gain_us(false) / gain_us(true), 1, 0.1);
}

}  // namespace scale_model_cases
}  // namespace memwarp::test
