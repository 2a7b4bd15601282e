#include "common/error.hpp"
#include "hwmodels/config/keys.hpp"
#include "hwmodels/config/loader.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string error_in(const std::string& yaml) {
  const Sandbox sandbox;
  return error_of<InputError>([&] { load_gpu(sandbox.write("gpu.yaml", yaml)); });
}

TEST(Config, BuiltInGpusHaveTheirDataSheetsBandwidth) {
  for (const auto& [name, peak] : std::vector<std::pair<std::string, double>>{{"rtx4090", 1008},
                                                                              {"l40", 864},
                                                                              {"rtx3090", 936},
                                                                              {"a40", 696},
                                                                              {"a100", 2039},
                                                                              {"h100", 3352},
                                                                              {"h200", 4814},
                                                                              {"gh200", 4023}}) {
    EXPECT_NEAR(load_gpu(name).dram.peak_gb_per_s(), peak, 1) << name;
  }
}

TEST(Config, AFileChangesItsBaseAndTheTopologyFollows) {
  const Sandbox sandbox;
  const GpuConfig base = load_gpu("h100");
  const GpuConfig gpu = load_gpu(sandbox.write(
      "gpu.yaml",
      "\xef\xbb\xbf"
      "Base: H100\r\nname: mine\r\nsm: {clock_mhz: 990}\r\nl2: {size: 40MiB}\r\ndram: {bus_bits: 4096}\r\n"));
  EXPECT_EQ(gpu.name, "mine");
  EXPECT_EQ(gpu.l2.size, 40 << 20);
  EXPECT_EQ(gpu.l2.slices, 64);
  EXPECT_DOUBLE_EQ(gpu.l2.clock_mhz, base.l2.clock_mhz / 2);
  EXPECT_EQ(gpu.provenance.at("sm.count").source, "documented");
  EXPECT_EQ(gpu.provenance.at("l2.size").source, "assumed");
}

TEST(Config, ErrorsNameTheLineAndTheCause) {
  EXPECT_THAT(error_in("base: h100\nl2:\n  sise: 4MiB"),
              AllOf(HasSubstr("gpu.yaml:3"), HasSubstr("did you mean 'l2.size'")));
  EXPECT_THAT(error_in("base: h100\nsm: {count: 0}"),
              AllOf(HasSubstr("gpu.yaml:2"), HasSubstr("must be 1 to")));
  EXPECT_THAT(error_in("base: h100\nsector_bytes: 256"), HasSubstr("must not exceed line_bytes"));
  EXPECT_THAT(error_in("base: h100\rsm:\r  count: 0\r"), HasSubstr("gpu.yaml:3"));
  EXPECT_THAT(error_in("base: h100\nsm:\n\tcount: 4"), HasSubstr("not tabs"));
  EXPECT_THAT(error_in("base: h10"), HasSubstr("did you mean 'h100'"));
  EXPECT_THAT(error_in("base: gpu.yaml"), HasSubstr("does it loop"));
  EXPECT_THAT(error_in("sm: {count: 4}"), HasSubstr("is not set"));
  EXPECT_THAT(error_in("base: [unclosed"), HasSubstr("gpu.yaml:"));
}

}  // namespace
}  // namespace memwarp::test
