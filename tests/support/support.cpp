#include "tests/support/support.hpp"

#include "common/process.hpp"

namespace memwarp::test {

fs::path source_path(const std::string& relative) { return fs::path(MEMWARP_SOURCE_DIR) / relative; }

std::string Sandbox::write(const std::string& name, const std::string& contents) const {
  fs::create_directories(path(name).parent_path());
  write_file(path(name), contents);
  return path(name);
}

std::string Sandbox::read(const std::string& name) const { return read_text_file(path(name), UINT32_MAX); }

Outcome Sandbox::memwarp(const std::string& arguments) const {
  const std::string script = R"(cd "$1" && "$0" )" + arguments + " >.out 2>.err; echo $?";
  const ProcessResult result = run_process({"/bin/sh", "-c", script, MEMWARP_PROGRAM, folder_.path()});
  return {std::stoi(result.output), read(".out"), read(".err")};
}

}  // namespace memwarp::test
