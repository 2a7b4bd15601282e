#include "traces/ptx/hazards/inspection.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace memwarp::ptx {
namespace {

/// Goes back through the chains of one stretch, and compares a new touch with each that it overlaps.
class Inspection {
 public:
  Inspection(const Inspector& inspector, uint64_t stretch, Touch& touch, Inspector::Values values,
             uint64_t words)
      : by_(inspector),
        history_(*inspector.history),
        stretch_(stretch),
        touch_(touch),
        site_(inspector.sites[touch.site]),
        values_(values),
        words_(words) {}

  void run() {
    walk(Use::kWrite);
    if (by_.use != Use::kSynchronise) walk(Use::kSynchronise);
    // Readers saw this very value, whichever of its writers they followed.
    if (writes() && !touch_.repeats) walk(Use::kRead);
    if (const LaneMask left = exposed_ & ~excused_; left != 0)
      report(exposure_->earlier, exposure_->use, {.behind = left, .earlier_lane = exposure_->lane});
    if (forgotten_ && is_complete_) check_forgotten(*forgotten_);
  }

 private:
  /// Lanes of the new touch that are, and are not, ordered after an earlier one.
  struct Order {
    LaneMask ahead = 0;
    LaneMask behind = 0;
    LaneMask unfollowed = 0;  ///< Of the earlier touch.
    int earlier_lane = 0;     ///< One that the first of those behind does not follow.
    bool same_value = false;
  };
  struct Exposure {
    Touch earlier;
    Use use;
    int lane;
  };

  bool writes() const { return by_.use == Use::kWrite || (by_.use == Use::kSynchronise && site_.writes); }

  /// Whether these lanes store what `part` holds already.
  bool keeps_value(LaneMask lanes, ByteRange part) const {
    if (values_.coming == nullptr) return false;
    bool is_same = true;
    for_each_bit(touch_.stride == 0 ? touch_.lanes & -touch_.lanes : lanes, [&](int lane) {
      const ByteRange own = touch_.bytes_of(lane);
      const ByteRange common = own.within(part);
      const size_t start = (lane - std::countr_zero(touch_.lanes)) * size_t{touch_.lane_bytes()};
      is_same =
          is_same && std::memcmp(values_.present + (common.first - touch_.bytes.first),
                                 values_.coming + start + (common.first - own.first), common.size()) == 0;
    });
    return is_same;
  }

  void walk(Use use) {
    // A write drops what it covers, and so pays for a long walk once. Anything else would each time.
    if (!history_.concerns(*by_.area, use, stretch_, words_)) return;
    // Many blocks may set the same scattered bytes. To set one once more is no hazard, whoever did it first.
    const bool sets_again = use == Use::kWrite && by_.area->buffer() != nullptr && touch_.lane_bytes() < 4 &&
                            keeps_value(touch_.lanes, touch_.bytes);
    const int most_visits = sets_again ? 8 : by_.use == Use::kWrite || use == Use::kWrite ? 1024 : 64;
    Track* track = by_.area->find(use, stretch_);
    uint64_t later = 0;
    int visits = 0;
    is_observed_ = is_done_ = false;
    for (uint64_t index = track->head; index >= history_.first_unsettled(*track, use) && !is_done_;) {
      if (history_.is_forgotten(index) || ++visits > most_visits) {
        touch_.repeats = touch_.repeats || sets_again;
        is_complete_ = is_complete_ && visits <= most_visits && index < by_.running.first_touch;
        is_observed_ ? link(*track, later, 0) : void(forgotten_ = forgotten_.value_or(use));
        return;
      }
      Touch& earlier = history_[index];
      const uint64_t next = earlier.back == 0 ? 0 : index - earlier.back;
      if (touch_.overlaps(earlier) && compare(earlier, use)) {
        link(*track, later, next);
      } else {
        later = index;
      }
      index = next;
    }
  }

  void link(Track& track, uint64_t later, uint64_t earlier) {
    if (later == 0) {
      track.head = earlier;
    } else {
      history_[later].back = History::distance(later, earlier);
    }
  }

  /// Returns whether the earlier touch is of no more interest.
  bool compare(Touch& earlier, Use use) {
    if (by_.running.first_touch != 0) explained_ |= earlier.bytes.words();
    const Site& other = by_.sites[earlier.site];
    if (!is_observed_ && can_conflict(earlier, use, other)) {
      const Order order = order_after(earlier, use == Use::kWrite || (other.writes && !other.is_atomic));
      // All atomics on a word are in one order, so whoever has seen their outcome may reset it.
      is_observed_ = by_.use == Use::kWrite && use == Use::kSynchronise && other.observes &&
                     order.ahead == touch_.lanes && earlier.covers(touch_);
      judge(earlier, use, order);
    }
    return by_.use == Use::kWrite && !touch_.repeats && touch_.covers(earlier);
  }

  bool can_conflict(const Touch& earlier, Use use, const Site& other) const {
    // Code from before __syncwarp() passes values within a warp through volatile accesses.
    if (site_.is_volatile && other.is_volatile && earlier.actor() == touch_.actor()) return false;
    if (by_.use == Use::kWrite || use == Use::kWrite) return true;
    const Site& reading = use == Use::kRead ? other : site_;
    const Site& writing = use == Use::kRead ? site_ : other;
    // Blocks may watch a counter that others add to.
    const bool watches_counter = reading.is_volatile && writing.is_atomic && by_.area->buffer() != nullptr;
    return writing.writes && !watches_counter;
  }

  Order order_after(const Touch& earlier, bool is_store) const {
    if (earlier.actor() == touch_.actor() && !earlier.is_asynchronous() && earlier.bytes == touch_.bytes &&
        earlier.lanes == touch_.lanes && earlier.stride == touch_.stride &&
        (earlier.stride != 0 || std::has_single_bit(earlier.lanes)))
      return {touch_.lanes};
    const ByteRange common = earlier.bytes.within(touch_.bytes);
    const LaneMask mine = touch_.lanes_in(common);
    const LaneMask theirs = earlier.lanes_in(common);
    if (theirs == 0) return {};
    if (by_.knowledge->followers(mine, earlier, theirs) == mine) return {mine};
    Order order;
    if (by_.search->findings->has_conflict(site_.source, by_.sites[earlier.site].source)) return order;
    for_each_bit(theirs, [&](int lane) {
      const ByteRange part = earlier.bytes_of(lane).within(common);
      const LaneMask lanes = touch_.lanes_in(part);
      const LaneMask ahead = by_.knowledge->followers(lanes, earlier, 1U << lane);
      order.ahead |= ahead;
      if (ahead == lanes) return;
      if (is_store && keeps_value(lanes & ~ahead, part)) {
        order.same_value = true;
        return;
      }
      if (std::countr_zero(lanes & ~ahead) < std::countr_zero(order.behind)) order.earlier_lane = lane;
      order.behind |= lanes & ~ahead;
      order.unfollowed |= 1U << lane;
    });
    return order;
  }

  void judge(Touch& earlier, Use use, const Order& order) {
    if (order.same_value) {
      is_done_ = earlier.covers(touch_) && order.behind == 0;
      touch_.repeats = earlier.repeats = true;
    }
    // It is enough for a reader to follow one of those who wrote the same value.
    if (earlier.repeats && !writes()) {
      if ((order.behind & ~exposed_) != 0) exposure_ = {earlier, use, order.earlier_lane};
      exposed_ |= order.behind;
      excused_ |= order.ahead;
      is_done_ = excused_ == touch_.lanes && earlier.covers(touch_);
    } else if (order.behind != 0) {
      report(earlier, use, order);
    }
  }

  /// The tracks still tell that a block which has ended used a word, and nothing can order that but a flag.
  void check_forgotten(Use use) {
    const Track& track = *by_.area->find(use, stretch_);
    const uint64_t words = track.words & words_ & ~explained_;
    if (words == 0 || track.is_vague != 0 || by_.knowledge->has_learnt_anything()) return;
    const auto first = static_cast<uint8_t>(4 * std::countr_zero(words));
    const ByteRange part = ByteRange{first, static_cast<uint8_t>(first + 3)}.within(touch_.bytes);
    const Touch earlier{.site = static_cast<uint32_t>(track.first_site), .bytes = part};
    if ((use != Use::kWrite || !keeps_value(touch_.lanes, touch_.bytes)) &&
        can_conflict(earlier, use, by_.sites[earlier.site]))
      report(earlier, use, {.behind = touch_.lanes_in(part), .earlier_lane = Witness::kForgotten});
  }

  /// If the lane knows that the earlier work has started, what it lacks is the wait for its end. So it is
  /// with all that an mbarrier counts.
  bool lacks_wait(const Touch& earlier, Use use, int lane, int earlier_lane) const {
    if ((touch_.agent != 0 && by_.use == Use::kWrite) || (earlier.agent != 0 && use == Use::kWrite))
      return true;
    if (!earlier.is_asynchronous()) return false;
    Touch start = earlier;
    start.agent = 0;
    start.time %= kPending;
    return by_.knowledge->followers(1U << lane, start, 1U << earlier_lane) != 0;
  }

  void report(const Touch& earlier, Use use, const Order& order) const {
    const int lane = std::countr_zero(order.behind);
    const int earlier_lane = order.earlier_lane;
    const Site& other = by_.sites[earlier.site];
    const ByteRange theirs =
        earlier_lane == Witness::kForgotten ? earlier.bytes : earlier.bytes_of(earlier_lane);
    const Findings::Conflict conflict{
        {{site_.source, touch_.actor(), lane}, verb_of(by_.use, site_), touch_.is_asynchronous()},
        {{other.source, earlier.actor(), earlier_lane}, verb_of(use, other), earlier.is_asynchronous()},
        by_.locate(stretch_, std::max(touch_.bytes_of(lane).first, theirs.first)),
        lacks_wait(earlier, use, lane, earlier_lane)};
    const bool is_reading = by_.use == Use::kRead;
    const Touch& read = is_reading ? touch_ : earlier;
    DoubtfulReads& doubts = by_.search->doubtful_reads;
    // Only a load of a running block can be given garbage.
    if ((!is_reading && (use != Use::kRead || earlier_lane == Witness::kForgotten)) ||
        !by_.sites[read.site].can_stand_trial() || read.block < by_.running.first_block ||
        !doubts.takes_more_races())
      return by_.search->findings->add_conflict(conflict);
    const Doubt doubt = is_reading ? Doubt{site_.source, other.source} : Doubt{other.source, site_.source};
    doubts.note_race(
        read, by_.locate(stretch_, 0),
        {doubt, is_reading ? order.behind : order.unfollowed, earlier.bytes.within(touch_.bytes)},
        [conflict](Findings& findings) { findings.add_conflict(conflict); });
  }

  const Inspector& by_;
  History& history_;
  uint64_t stretch_;
  Touch& touch_;
  const Site& site_;
  Inspector::Values values_;
  uint64_t words_;

  bool is_observed_ = false;
  bool is_done_ = false;
  LaneMask exposed_ = 0;
  LaneMask excused_ = 0;
  std::optional<Exposure> exposure_;
  uint64_t explained_ = 0;        ///< The words of the touches that were found.
  std::optional<Use> forgotten_;  ///< A chain that leads out of the history.
  bool is_complete_ = true;       ///< Whether every touch of the running blocks was looked at.
};

}  // namespace

bool Inspector::inspect(uint64_t stretch, Touch touch, Values values, uint64_t words) const {
  Inspection(*this, stretch, touch, values, words).run();
  return touch.repeats;
}

WatchedByte Inspector::locate(uint64_t stretch, uint32_t byte) const {
  const Buffer* buffer = area->buffer();
  return {buffer,
          ((buffer == nullptr ? 0 : buffer->address / kStretchBytes) + stretch) * kStretchBytes + byte};
}

std::string_view verb_of(Use use, const Site& site) {
  if (use == Use::kSynchronise && site.is_atomic) return "atomically changes";
  return use == Use::kWrite || (use == Use::kSynchronise && site.writes) ? "writes" : "reads";
}

}  // namespace memwarp::ptx
