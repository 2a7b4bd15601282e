#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace memwarp {

/// A run's report as JSON, as text and as a page; or the JSON of each point of a sweep.
using Reports = std::vector<std::string>;

/// Work on a thread of its own, so that Python can handle a signal whatever that work is doing.
class Task {
 public:
  /// `work` must own all that it uses. It starts again if another task's cancellation ends it.
  explicit Task(std::function<Reports()> work);

  /// Empty if the work has not ended by then. Throws what it threw.
  std::optional<Reports> wait(double seconds) const;
  /// Asks the work to stop, unless it has ended, and returns at once.
  void cancel();
  /// For when the process ends.
  static void stop_all();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace memwarp
