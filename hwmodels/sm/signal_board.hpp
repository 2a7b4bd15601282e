#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <utility>

#include "hwmodels/messages.hpp"
#include "traces/stream/encoding.hpp"

namespace memwarp {

/// What an SM tells a SignalBoard.
struct Signal {
  enum class Kind : uint8_t { kSignal, kAwait, kBlockEnd };

  Time time = 0;
  Kind kind = Kind::kSignal;
  uint64_t block = 0;  ///< Blocks are numbered in the order in which they start.
  stream::Semaphore semaphore;
  Time due = 0;  ///< When a signal takes effect.
  Answer wake;   ///< What ends a wait, but for its time.
  uint16_t target = 0;
};

/// The counters through which warps wait for each other, for copies and for products. See stream::Semaphore.
/// Each SM has its own, unless blocks cooperate.
class SignalBoard {
 public:
  explicit SignalBoard(std::function<void(const Answer&)> wake) : wake_(std::move(wake)) {}

  void begin_launch(uint64_t blocks_per_cluster);
  void receive(const Signal& signal);

 private:
  struct Counter {
    uint32_t signals = 0;
    Time latest = 0;
    std::multimap<uint32_t, Answer> waiting;  ///< By the signals that they need.
  };
  struct Scope {
    std::unordered_map<uint64_t, Counter> counters;
    uint64_t ended_blocks = 0;
  };

  Counter& counter_of(const Signal& signal);
  void wake(Answer answer, Time time) const;

  std::function<void(const Answer&)> wake_;
  uint64_t blocks_per_cluster_ = 1;
  Scope grid_;
  std::unordered_map<uint64_t, Scope> clusters_;
};

}  // namespace memwarp
