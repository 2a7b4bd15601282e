#include "kernels/builtin_source.hpp"
#include "kernels/workload.hpp"
#include "tests/lowering/listing.hpp"
#include "tests/support/simulation.hpp"
#include "tests/support/support.hpp"

namespace memwarp::test {
namespace {

/// Those of varied.cu, and the built-in ones with their default macros.
std::vector<ptx::KernelSource> sources(int architecture) {
  const fs::path varied = source_path("tests/lowering/varied.cu");
  std::vector<ptx::KernelSource> all{{varied, read_text_file(varied, ptx::kMaxSourceBytes)}};
  for (const EmbeddedFile& file : embedded_kernels()) {
    if (file.name.ends_with(".cu") &&
        (only_architecture_of(file.name) == 0 || only_architecture_of(file.name) == architecture))
      all.push_back(builtin_source(file.name));
  }
  return all;
}

class LoweringSlow : public testing::TestWithParam<int> {};

TEST_P(LoweringSlow, AgreesWithSass) {
  if (!can_list_sass()) GTEST_SKIP() << "cuobjdump is not on PATH";
  double kernels = 0;
  double total_error = 0;
  std::vector<std::string> mismatches;
  for (const ptx::KernelSource& source : sources(GetParam())) {
    for (const std::string& name : kernels_of(source, GetParam())) {
      const ptx::CompiledKernel kernel = ptx::compile_kernel(source, name, GetParam());
      const LoweringError error = compare_listings(list_lowered(kernel), list_sass(kernel));
      ++kernels;
      total_error += std::abs(error.instructions);
      if (!error.accesses_match) mismatches.push_back(kernel.name);
    }
  }
  std::cout << kernels << " kernels; accesses differ in " << testing::PrintToString(mismatches)
            << "; the mean error of the count is " << total_error / kernels << "\n";
  EXPECT_GT(kernels, 40);
  EXPECT_LE(mismatches.size(), 0.1 * kernels);
  EXPECT_LE(total_error / kernels, 0.03);
}

INSTANTIATE_TEST_SUITE_P(Architectures, LoweringSlow, testing::Values(80, 89, 90));

}  // namespace
}  // namespace memwarp::test
