#pragma once

#include "sim/study/plan.hpp"

namespace memwarp::test {

/// `settings` is "KEY=VALUE KEY=VALUE", as for --set.
RunResult run_builtin(const std::string& workload, const std::string& gpu, const std::string& settings,
                      const RunOptions& options = {});
/// Runs a built-in workload, and fails the test unless its output check passes.
RunResult expect_passes(const std::string& workload, const std::string& settings,
                        const std::string& gpu = "a40");
/// The only architecture that a file of the library compiles for, or 0 if it is for any.
int only_architecture_of(std::string_view file);
/// Simulates CUDA source that has one kernel.
RunResult run_cuda(const std::string& source, const FileLaunch& launch, const std::string& gpu = "rtx4090",
                   const std::string& settings = "", const RunOptions& options = {});

}  // namespace memwarp::test
