#pragma once

#include <string>
#include <vector>

#include "sim/study/results_file.hpp"

namespace memwarp {

/// What changed from one run to another.
struct Difference {
  struct Figure {
    std::string name;
    double before = 0;
    double after = 0;
  };
  struct Launch {
    std::string kernel;
    std::vector<Figure> metrics;  ///< Those that changed.
    std::vector<std::string> reasons;
  };

  /// One of the two is null if the other has no partner.
  const RunResult* before = nullptr;
  const RunResult* after = nullptr;
  std::string name;  ///< Such as "gemv on a100 at group=32".
  std::vector<std::string> changed_inputs;
  std::vector<std::string> new_faults;
  std::vector<Figure> figures;
  std::vector<Launch> launches;
  std::vector<std::string> notes;
  bool is_tie = false;  ///< Whether the times are closer than the model can tell apart.

  const RunResult& latest() const { return after != nullptr ? *after : *before; }
};

/// One for each pair of pair_runs().
std::vector<Difference> compare_results(const Results& before, const Results& after);

}  // namespace memwarp
