#pragma once

#include "sim/study/run.hpp"

namespace memwarp {

/// A budget such as 'dram__bytes_read.sum<=32MB'. A metric must meet it in every launch; `time_us` and
/// `weight_bytes` are the run's.
class Requirement {
 public:
  explicit Requirement(const std::string& text);

  /// A sentence for each figure that breaks it.
  std::vector<std::string> violations(const RunResult& run) const;

 private:
  bool holds(double value) const;

  std::string text_;
  std::string name_;
  char relation_ = '=';
  double limit_ = 0;
};

}  // namespace memwarp
