#pragma once

#include <array>
#include <memory>
#include <vector>

#include "hwmodels/outbox.hpp"
#include "hwmodels/time_queue.hpp"

namespace memwarp {

/// All the parts of one kind. They send each other nothing, so they can run side by side. They are dealt into
/// a fixed count of groups, which is what threads take, so no result depends on the threads.
class Stage {
 public:
  static constexpr uint32_t kMaxGroups = 16;

  /// Delivers what the parts have sent to one other stage.
  class Route {
   public:
    virtual ~Route() = default;
    /// `groups` has a bit for each that may have sent something.
    virtual void deliver(uint32_t groups) = 0;
  };

  Stage(uint32_t parts, uint32_t most_groups);
  virtual ~Stage() = default;

  uint32_t groups() const { return group_mask_ + 1; }
  uint32_t group_of(uint32_t part) const { return part & group_mask_; }
  void add_route(std::unique_ptr<Route> route) { routes_.push_back(std::move(route)); }
  /// For parts that share what they change.
  void set_runs_alone(bool runs_alone) { runs_alone_ = runs_alone; }

  /// None of its parts has anything to do before then. kNoTick if they are idle.
  const Tick& next_tick() const { return next_; }
  /// Has the parts do all that is due before `until`, and delivers what they send.
  void run(Tick until, int threads);
  /// Takes an idle stage back to time zero.
  virtual void rewind() = 0;

 protected:
  void expect(uint32_t group, Tick tick) {
    waiting_groups_ |= 1U << group;
    next_of_group_[group] = std::min(next_of_group_[group], tick);
    next_ = std::min(next_, tick);
  }
  /// Nothing of the group's is due before `from`. Returns its next tick.
  virtual Tick run_group(uint32_t group, Tick from, Tick until) = 0;

 private:
  void run_side_by_side(uint32_t groups, Tick until, int threads);

  Tick next_ = kNoTick;
  uint32_t group_mask_;
  uint32_t waiting_groups_ = 0;
  bool runs_alone_ = false;
  double work_ns_ = 0;  ///< What its latest runs took on the host, which says whether threads pay.
  std::array<Tick, kMaxGroups> next_of_group_;
  std::vector<std::unique_ptr<Route>> routes_;
};

/// A stage as its senders see it.
template <class Message>
class Receiver : public Stage {
 public:
  Receiver(uint32_t parts, uint32_t most_groups) : Stage(parts, most_groups), inboxes_(groups()) {}

  /// The group empties the tray when it next runs.
  void deliver(uint32_t group, Batch<Message>& tray, Tick earliest) {
    inboxes_[group].trays.add(&tray);
    expect(group, earliest);
  }
  /// From outside the machine.
  void inject(const Message& message) {
    inboxes_[group_of(message.target)].queue.push(message);
    expect(group_of(message.target), tick_of(message.time));
  }
  void rewind() override {
    for (Inbox& inbox : inboxes_) inbox.queue.rewind();
  }

 protected:
  TimeQueue<Message>& collect(uint32_t group, Tick from) {
    Inbox& inbox = inboxes_[group];
    inbox.queue.skip_to(from);
    for (Batch<Message>* tray : inbox.trays.items()) {
      for (const Message& message : tray->items()) inbox.queue.push(message);
      tray->clear();
    }
    inbox.trays.clear();
    return inbox.queue;
  }

 private:
  struct alignas(64) Inbox {
    Batch<Batch<Message>*> trays;
    TimeQueue<Message> queue;
  };

  std::vector<Inbox> inboxes_;
};

/// An outbox for each group of a stage, to one other stage.
template <class Message>
class RouteTo : public Stage::Route {
 public:
  RouteTo(const Stage& from, Receiver<Message>& to) : from_(&from), to_(&to), outboxes_(from.groups()) {
    for (Outbox<Message>& outbox : outboxes_) outbox.set_trays(to.groups());
  }

  Outbox<Message>* outbox_of(uint32_t part) { return &outboxes_[from_->group_of(part)]; }

  void deliver(uint32_t groups) override {
    for_each_bit(groups, [&](int sender) {
      if (!outboxes_[sender].has_news()) return;
      const auto [trays, earliest] = outboxes_[sender].take_news();
      for_each_bit(trays, [&, tick = tick_of(earliest)](int group) {
        to_->deliver(group, outboxes_[sender].tray(group), tick);
      });
    });
  }

 private:
  const Stage* from_;
  Receiver<Message>* to_;
  std::vector<Outbox<Message>> outboxes_;
};

/// A part has `receive(message)`, which gets its messages in order of time. If it acts by itself too, it has
/// `Time advance(Time until)`, which follows them and returns when it is next due. It may have
/// `foresee(message, lead)` for the host's cache. The only part of a stage gets all messages, whatever their
/// target.
template <class Message, class Part>
class StageOf : public Receiver<Message> {
 public:
  StageOf(uint32_t parts, uint32_t most_groups)
      : Receiver<Message>(parts, most_groups), target_mask_(parts == 1 ? 0 : ~0U), members_(parts) {}

  /// Makes each part, from its number.
  template <class Make>
  void fill(Make make) {
    for (uint32_t index = 0; index < members_.size(); ++index) members_[index].part = make(index);
  }
  Part& operator[](size_t index) const { return *members_[index].part; }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Member& member : members_) visit(*member.part);
  }

 private:
  static constexpr bool kAdvances = requires(Part part) { part.advance(Time{}); };

  struct alignas(kAdvances ? 64 : 8) Member {
    std::unique_ptr<Part> part;
    Time due = kNever;
  };

  Tick run_group(uint32_t group, Tick from, Tick until) override {
    TimeQueue<Message>& queue = this->collect(group, from);
    Member* const members = members_.data();
    const auto take = [members, mask = target_mask_](const Message& message) {
      Member& member = members[message.target & mask];
      member.part->receive(message);
      if constexpr (kAdvances) member.due = 0;
    };
    if constexpr (requires(Part part, Message message) { part.foresee(message, Lead{}); }) {
      queue.pop_until(until, take, [members, mask = target_mask_](const Message& message, Lead lead) {
        members[message.target & mask].part->foresee(message, lead);
      });
    } else {
      queue.pop_until(until, take);
    }
    Time due = kNever;
    if constexpr (kAdvances) {
      for (size_t index = group; index < members_.size(); index += this->groups()) {
        Member& member = members[index];
        if (member.due < time_of(until)) member.due = member.part->advance(time_of(until));
        due = std::min(due, member.due);
      }
    }
    return std::min(tick_of(due), queue.next_tick());
  }

  uint32_t target_mask_;
  std::vector<Member> members_;
};

}  // namespace memwarp
