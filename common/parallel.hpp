#pragma once

#include <cstddef>
#include <functional>

namespace memwarp {

/// Calls `task` with each index below `count`, on up to `threads` threads of a pool. After a failure no
/// further task starts, and the error of the lowest index is thrown: the same one as with a single thread.
void parallel_for(size_t count, int threads, const std::function<void(size_t)>& task);

/// The cores that this process may use.
int available_cores();

/// While one exists, a thread beside the main one has work for a core.
class BackgroundWork {
 public:
  BackgroundWork();
  BackgroundWork(const BackgroundWork&) = delete;
  BackgroundWork& operator=(const BackgroundWork&) = delete;
  ~BackgroundWork();

  /// How many of `threads` would find a core that such work leaves free. At least one.
  static int threads_left(int threads);
};

/// Lowers the priority of this thread, so that work which cannot be shared out keeps
/// its core.
void yield_to_other_threads();

}  // namespace memwarp
