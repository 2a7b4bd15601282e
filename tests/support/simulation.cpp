#include "tests/support/simulation.hpp"

#include <gtest/gtest.h>

namespace memwarp::test {
namespace {

RunResult run(Plan plan, const std::string& settings, const RunOptions& options) {
  for (const std::string& setting : split(settings, ' ')) {
    if (!setting.empty()) plan.settings.push_back(parse_assignment(setting, "--set"));
  }
  return run_plan(plan, options, 1).front();
}

}  // namespace

RunResult run_builtin(const std::string& workload, const std::string& gpu, const std::string& settings,
                      const RunOptions& options) {
  return run({.workload = workload, .gpus = {gpu}}, settings, options);
}

RunResult expect_passes(const std::string& workload, const std::string& settings, const std::string& gpu) {
  RunResult run = run_builtin(workload, gpu, settings);
  EXPECT_EQ(run.check, "passed") << workload << " " << settings << ": " << run.check_message;
  for (const Hazard& hazard : run.hazards)
    ADD_FAILURE() << workload << " " << settings << ": " << hazard.text;
  return run;
}

int only_architecture_of(std::string_view file) {
  if (file.ends_with("hopper.cu") || file.ends_with("wgmma.cu")) return 90;
  return file.ends_with("blackwell.cu") ? 120 : 0;
}

RunResult run_cuda(const std::string& source, const FileLaunch& launch, const std::string& gpu,
                   const std::string& settings, const RunOptions& options) {
  const TemporaryFolder folder;
  write_file(folder.path() / "test.cu", source);
  return run({.workload = folder.path() / "test.cu", .launch = launch, .gpus = {gpu}}, settings, options);
}

}  // namespace memwarp::test
