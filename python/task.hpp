#pragma once

#include <functional>
#include <memory>

namespace memwarp {

/// Work on a thread of its own, so that Python can handle a signal whatever that work is doing.
class Task {
 public:
  /// What the work has of its task. Any of its threads may use it.
  class Link {
   public:
    virtual ~Link() = default;
    virtual void report(double share) = 0;
    /// Has wait() return, for the work needs Python.
    virtual void wake() = 0;
  };

  /// `work` must own all that it uses. It starts again if another task's cancellation ends it.
  explicit Task(std::function<void(Link&)> work);

  /// Returns whether the work has ended by then. Throws what it threw, unless it was cancelled.
  bool wait(double seconds) const;
  /// The share of the work that is done.
  double progress() const;
  /// Asks the work to stop, unless it has ended, and returns at once.
  void cancel();
  /// For when the process ends.
  static void stop_all();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace memwarp
