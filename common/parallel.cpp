#include "common/parallel.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "common/interrupt.hpp"

namespace memwarp {
namespace {

std::atomic<int> background_works = 0;

/// A pool is never destroyed: that would wait for threads which the child of a fork does not have.
Eigen::ThreadPool& helper_pool(int threads) {
  static const int cores = std::max(available_cores(), 2);
  if (threads <= cores) {
    static auto* const one_for_each_core = new Eigen::ThreadPool(cores - 1);
    return *one_for_each_core;
  }
  // More threads than cores only get in each other's way, so they are kept apart.
  static auto* const crowded = new Eigen::ThreadPool(2 * cores - 1);
  return *crowded;
}

/// The tasks of one call. A helper that comes too late finds none left, and nobody waits for it.
class SharedTasks {
 public:
  SharedTasks(size_t count, const std::function<void(size_t)>& task)
      : task_(&task), count_(count), unfinished_(count) {}

  /// The caller's first task is task 0.
  void work(bool is_caller) {
    for (size_t index = is_caller ? 0 : next_++; index < count_; index = next_++) {
      try {
        throw_if_interrupted();
        if (index < first_failed_) (*task_)(index);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (index < first_failed_) {
          first_failed_ = index;
          error_ = std::current_exception();
        }
      }
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  void finish() {
    // The last task usually ends sooner than this thread could be woken.
    for (int spins = 0; spins < kSpins && unfinished_ != 0; ++spins) std::this_thread::yield();
    for (size_t left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  static constexpr int kSpins = 200;

  const std::function<void(size_t)>* task_;
  size_t count_;
  std::atomic<size_t> next_ = 1;
  std::atomic<size_t> unfinished_;
  std::atomic<size_t> first_failed_ = SIZE_MAX;
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace

void parallel_for(size_t count, int threads, const std::function<void(size_t)>& task) {
  if (threads <= 1 || count <= 1) {
    for (size_t index = 0; index < count; ++index) {
      throw_if_interrupted();
      task(index);
    }
    return;
  }
  const auto tasks = std::make_shared<SharedTasks>(count, task);
  for (size_t helpers = 1; helpers < std::min<size_t>(threads, count); ++helpers)
    helper_pool(threads).Schedule([tasks] { tasks->work(false); });
  tasks->work(true);
  tasks->finish();
}

BackgroundWork::BackgroundWork() { ++background_works; }
BackgroundWork::~BackgroundWork() { --background_works; }

int BackgroundWork::threads_left(int threads) {
  static const int cores = available_cores();
  return std::clamp(std::max(cores, threads) - background_works, 1, threads);
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(CPU_COUNT(&cores), 1) : 1;
}

void yield_to_other_threads() {
  constexpr int kNiceness = 5;
  // Its threads would inherit the priority.
  helper_pool(1);
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
}

}  // namespace memwarp
