#include "python/task.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "common/interrupt.hpp"

namespace memwarp {
namespace {

constexpr std::chrono::milliseconds kPollTime{2};

std::atomic<bool> is_stopping = false;
std::atomic<int> live_threads = 0;

struct LiveThread {
  LiveThread() { ++live_threads; }
  LiveThread(const LiveThread&) = delete;
  LiveThread& operator=(const LiveThread&) = delete;
  ~LiveThread() { --live_threads; }
};

}  // namespace

struct Task::State final : Link {
  void run(const std::function<void(Link&)>& work) {
    while (!is_cancelled && !is_stopping) {
      try {
        throw_if_interrupted();
        return work(*this);
      } catch (const Interrupted&) {
        std::this_thread::sleep_for(kPollTime);
      }
    }
    throw Interrupted();
  }

  void report(double share) override {
    throw_if_interrupted();
    progress = share;
  }

  void wake() override {
    const std::scoped_lock lock(mutex);
    is_woken = true;
    changed.notify_all();
  }

  std::atomic<double> progress = 0;
  std::atomic<bool> is_cancelled = false;
  std::condition_variable changed;
  std::mutex mutex;  ///< Guards those below.
  bool is_woken = false;
  bool has_ended = false;
  std::exception_ptr error;
  std::optional<InterruptRequest> request;  ///< From a cancellation until the work has ended.
};

Task::Task(std::function<void(Link&)> work) : state_(std::make_shared<State>()) {
  // A forked child has none of its parent's threads.
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { live_threads = 0; });
  std::thread([counted = std::make_unique<LiveThread>(), state = state_, work = std::move(work)] {
    std::exception_ptr error;
    try {
      state->run(work);
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(state->mutex);
    state->error = error;
    state->has_ended = true;
    state->request.reset();
    state->changed.notify_all();
  }).detach();
}

bool Task::wait(double seconds) const {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait_for(lock, std::chrono::duration<double>(seconds),
                           [&] { return state_->has_ended || std::exchange(state_->is_woken, false); });
  if (state_->error && !state_->is_cancelled) std::rethrow_exception(state_->error);
  return state_->has_ended;
}

double Task::progress() const { return state_->progress; }

void Task::cancel() {
  const std::scoped_lock lock(state_->mutex);
  state_->is_cancelled = true;
  if (!state_->has_ended) state_->request.emplace();
}

void Task::stop_all() {
  constexpr std::chrono::milliseconds kPatience{300};
  const InterruptRequest request;
  is_stopping = true;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (live_threads > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(kPollTime);
  is_stopping = false;
  if (live_threads == 0) return;
  // A thread that is still in a compiler must not see static objects destroyed.
  on_exit(
      [](int status, void*) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

}  // namespace memwarp
