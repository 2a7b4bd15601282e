#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "traces/device_memory.hpp"
#include "traces/hazard.hpp"
#include "traces/ptx/hazards/touch.hpp"

namespace memwarp::ptx {

/// A thread, and where in the source it did something.
struct Witness {
  SourceLine source;
  Actor actor;
  int lane = 0;

  static constexpr int kForgotten =
      -1;  ///< In place of a lane: all that is known is that its block has ended.
};

/// A byte of a buffer, or without one of shared memory.
struct WatchedByte {
  const Buffer* buffer = nullptr;
  uint64_t address = 0;
};

/// The hazards of one launch, put into words. Each pair of source lines is named once.
class Findings {
 public:
  static constexpr size_t kMaxHazards = 50;

  /// One of two accesses that are in no order.
  struct Party {
    Witness witness;
    std::string_view verb;
    bool is_asynchronous = false;
  };

  struct Conflict {
    Party later;
    Party earlier;
    WatchedByte place;
    bool lacks_wait = false;
  };

  explicit Findings(const LaunchInfo& launch) : launch_(&launch) {}

  const std::vector<Hazard>& hazards() const { return hazards_; }
  /// Whether another conflict between these lines would add nothing.
  bool has_conflict(SourceLine a, SourceLine b) const {
    return !hazards_.empty() && (hazards_.size() == kMaxHazards || conflicts_.contains(std::minmax(a, b)));
  }
  bool has_divergent_barrier(SourceLine line) const {
    return faulty_lines_.contains({"divergent_barrier", line});
  }
  bool is_in_a_conflict(SourceLine line) const;

  void add_conflict(const Conflict& conflict);
  void add_early_use_of_barrier(const Witness& user, const Witness& maker);
  void add_access_to_ended_block(const Witness& visitor, uint32_t block);
  void add_early_use_of_product(const Witness& user, SourceLine product);
  void add_unwritten_read(const Witness& load, uint64_t address);
  void add_overrun(const Witness& culprit, std::string_view verb, const BufferInfo& meant, uint64_t address);
  /// `other` is at the code that it ran instead.
  void add_divergent_barrier(const Witness& waiter, const Witness& other, bool is_at_a_barrier);

 private:
  void add(std::string_view kind, SourceLine line, std::optional<SourceLine> other, const std::string& text);
  std::string thread(const Witness& witness) const;
  std::string place(SourceLine line) const;
  std::string describe(WatchedByte location) const;

  const LaunchInfo* launch_;
  std::vector<Hazard> hazards_;
  std::set<std::pair<SourceLine, SourceLine>> conflicts_;
  std::set<std::pair<std::string_view, SourceLine>> faulty_lines_;
};

}  // namespace memwarp::ptx
