#pragma once

#include <span>
#include <string_view>

#include "traces/launch_info.hpp"

namespace memwarp {

/// Checks streams that come from a file, so that StreamReader and the model can trust them.
class StreamValidator {
 public:
  StreamValidator() = default;
  explicit StreamValidator(const KernelCode& code);
  /// What is wrong with one part of a stream; empty if nothing is.
  std::string_view find_fault(std::span<const uint32_t> words) const;

 private:
  /// For each run, the width in bytes of each of its memory instructions.
  std::vector<std::vector<uint8_t>> widths_;
};

}  // namespace memwarp
