#include "tests/support/support.hpp"

#include <gtest/gtest.h>
#include "common/process.hpp"

namespace memwarp::test {

fs::path source_path(const std::string& relative) { return fs::path(MEMWARP_SOURCE_DIR) / relative; }

std::string Sandbox::write(const std::string& name, const std::string& contents) const {
  fs::create_directories(path(name).parent_path());
  write_file(path(name), contents);
  return path(name);
}

std::string Sandbox::read(const std::string& name) const { return read_file(path(name), UINT32_MAX); }

Outcome Sandbox::shell(const std::string& script) const {
  const std::string whole = "cd \"$1\" && PATH=$0:$PATH && (\n" + script + "\n) >.out 2>.err; echo $?";
  const ProcessResult result =
      run_process({"/bin/bash", "-c", whole, fs::path(MEMWARP_PROGRAM).parent_path(), folder_.path()});
  return {std::stoi(result.output), read(".out"), read(".err")};
}

nlohmann::json Sandbox::json(const std::string& arguments) const {
  const Outcome outcome = memwarp(arguments + " --json -");
  EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

}  // namespace memwarp::test
