#pragma once

#include <array>
#include <span>
#include <vector>

#include "common/preload.hpp"
#include "hwmodels/interconnect/crossbar.hpp"
#include "hwmodels/messages.hpp"

namespace memwarp {

/// A GPC's table of its reads of L2. A read joins one of the same sectors that is still under way, and the
/// one answer goes to both. Its `deliver` takes an answer for one SM.
class ReadMerger {
 public:
  explicit ReadMerger(int merged_reads) : limit_(merged_reads), latest_(merged_reads > 1 ? kLines : 0) {}

  bool is_on() const { return limit_ > 1; }
  void clear() { std::ranges::fill(latest_, Latest{}); }

  /// Returns whether the read has joined another. If not, it is given a tag of the table's and must be sent.
  template <class Deliver>
  bool join(Request& read, Deliver&& deliver) {
    const uint32_t place = place_of(read.line);
    Latest& latest = latest_[place];
    const Reader reader{read.tag, read.sm};
    if (latest.line != read.line || (read.sectors & ~latest.sectors) != 0 || latest.readers == limit_ ||
        latest.answered <= read.time) {
      read.tag = open_.add({{reader}, 1, place});
      latest = {read.line, kNever, read.sectors, read.tag, 1};
      return false;
    }
    ++latest.readers;
    // Answers are taken in before the requests of the same span of time.
    if (latest.answered != kNever) {
      deliver(answer_for(reader, latest.answered, latest.payload_bytes));
    } else {
      Open& open = open_[latest.id];
      open.readers[open.count++] = reader;
    }
    return true;
  }

  template <class Deliver>
  void on_answer(const Answer& answer, Deliver&& deliver) {
    const Open& open = open_[answer.tag];
    if (Latest& latest = latest_[open.place]; latest.id == answer.tag && latest.answered == kNever) {
      latest.answered = answer.time;
      latest.payload_bytes = answer.payload_bytes;
    }
    for (const Reader reader : std::span(open.readers).first(open.count))
      deliver(answer_for(reader, answer.time, answer.payload_bytes));
    open_.remove(answer.tag);
  }

  // For the host's cache.
  void foresee(const Request& read) const { preload(&latest_[place_of(read.line)]); }
  void foresee(const Answer& answer, Lead lead) const {
    if (lead == Lead::kFar) preload(&open_[answer.tag]);
    if (lead == Lead::kNear) preload(&latest_[open_[answer.tag].place]);
  }

 private:
  static constexpr int kLineBits = 12;
  static constexpr size_t kLines = size_t{1} << kLineBits;

  struct Reader {
    PoolId tag;
    uint16_t sm;
  };
  struct Open {
    std::array<Reader, kMaxMergedReads> readers;
    uint32_t count;
    uint32_t place;
  };
  /// The last read of the lines that share a place.
  struct alignas(32) Latest {
    uint64_t line = 0;
    Time answered = 0;
    SectorMask sectors = 0;
    PoolId id = kNoItem;
    int readers = 0;
    uint16_t payload_bytes = 0;
  };

  static uint32_t place_of(uint64_t line) { return static_cast<uint32_t>(scatter(line) >> (64 - kLineBits)); }
  static Answer answer_for(Reader reader, Time time, uint16_t payload_bytes) {
    return {.time = time, .tag = reader.tag, .sm = reader.sm, .payload_bytes = payload_bytes};
  }

  int limit_;
  std::vector<Latest> latest_;
  Pool<Open> open_;
};

}  // namespace memwarp
