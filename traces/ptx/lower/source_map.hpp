#pragma once

#include "traces/launch_info.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

/// Finds the line of the user's code behind each statement. Code from a library counts towards
/// the line that it was inlined into.
class SourceMap {
 public:
  SourceMap(const Module& module, std::string source_file)
      : module_(&module), source_file_(std::move(source_file)) {}

  SourceLine locate(const Statement& statement);
  std::string describe(SourceLine source) const {
    return files_[source.file] + ":" + std::to_string(source.line);
  }
  const std::vector<std::string>& files() const { return files_; }

 private:
  uint32_t intern(const std::string& file);
  std::string file_name(uint32_t index) const;
  bool is_library(uint32_t index);
  bool is_installed(uint32_t index);

  const Module* module_;
  std::string source_file_;
  std::vector<std::string> files_;
  std::map<uint32_t, bool> is_library_;
  std::map<uint32_t, bool> is_installed_;
};

}  // namespace memwarp::ptx
