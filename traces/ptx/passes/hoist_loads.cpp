#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "traces/ptx/passes/data_flow.hpp"
#include "traces/ptx/passes/passes.hpp"

namespace memwarp::ptx {
namespace {

bool may_overlap(const Node& load, const Node& store, bool same_base_value) {
  const Space a = load.memory.space;
  const Space b = store.memory.space;
  if (a != b) return a == Space::kGeneric || b == Space::kGeneric;
  return !same_base_value ||
         (load.offset < store.offset + store.memory.bytes && store.offset < load.offset + load.memory.bytes);
}

/// A list scheduler for one block. Only loads, and the arithmetic that they need, leave their order.
class BlockScheduler {
 public:
  BlockScheduler(const Unit& unit, Block& block)
      : unit_(&unit), nodes_(&block.nodes), entries_(block.nodes.size()) {
    for (int index = 0; index < std::ssize(entries_); ++index) analyse(index);
  }

  void schedule(int budget_words) {
    for (int cursor = 0; cursor < std::ssize(entries_); ++cursor) {
      for (auto load = ready_loads_.begin(); load != ready_loads_.end(); load = ready_loads_.begin()) {
        if (words_in_flight_ + entries_[load->second].words > budget_words) break;
        place(load->second);
      }
      place(cursor);
      for (const int load : entries_[cursor].unblocks) {
        if (!entries_[load].placed) ready_loads_.emplace(entries_[load].depth, load);
      }
    }
    *nodes_ = std::move(order_);
  }

 private:
  struct Entry {
    std::vector<int> after;  ///< The nodes that must come first.
    std::vector<int> loads_used;
    std::vector<int> unblocks;
    int blocker = -1;    ///< The last node that it depends on and that cannot move.
    int gathering = -1;  ///< The last node before it that gathers the lanes.
    int depth = 0;       ///< How many loads its address waits for, one after another.
    int words = 0;       ///< Of a load's result.
    int uses_left = 0;
    bool placed = false;
  };
  struct History {
    int written = -1;
    std::vector<int> read;
  };

  const Node& node(int index) const { return (*nodes_)[index]; }
  bool is_load(int index) const { return node(index).effect == Effect::kRead; }

  void add_register_dependencies(int index) {
    Entry& entry = entries_[index];
    node(index).for_each_use([&](Reg reg) {
      if (unit_->registers[reg].invariant) return;
      History& history = histories_[reg];
      history.read.push_back(index);
      if (history.written < 0) return;
      entry.after.push_back(history.written);
      if (!is_load(history.written)) return;
      entry.loads_used.push_back(history.written);
      ++entries_[history.written].uses_left;
    });
    for (const Reg reg : node(index).outputs) {
      const History history = std::exchange(histories_[reg], {index});
      if (history.written >= 0 && history.written != index) entry.after.push_back(history.written);
      std::ranges::copy_if(history.read, std::back_inserter(entry.after),
                           [&](int user) { return user != index; });
    }
  }

  int last_conflict(int index) {
    const Node& load = node(index);
    for (auto store = stores_.rbegin(); !load.read_only && store != stores_.rend() && *store > last_ordered_;
         ++store) {
      const bool same_base =
          node(*store).inputs[0] == load.inputs[0] && histories_[load.inputs[0]].written < *store;
      if (may_overlap(load, node(*store), same_base)) return *store;
    }
    return last_ordered_;
  }

  void analyse(int index) {
    Entry& entry = entries_[index];
    if (is_load(index)) entry.blocker = last_conflict(index);
    add_register_dependencies(index);
    for (const int earlier : entry.after) {
      const bool movable = is_load(earlier) || node(earlier).effect == Effect::kNone;
      entry.blocker = std::max(entry.blocker, movable ? entries_[earlier].blocker : earlier);
      entry.depth = std::max(entry.depth, entries_[earlier].depth + (is_load(earlier) ? 1 : 0));
    }
    if (node(index).effect == Effect::kWrite) stores_.push_back(index);
    if (node(index).effect == Effect::kOrdered) last_ordered_ = index;
    entry.gathering = last_gathering_;
    if (node(index).gathers_lanes) last_gathering_ = index;
    if (!is_load(index)) return;
    for (const Reg reg : node(index).outputs) entry.words += count_words(unit_->registers[reg]);
    if (entry.blocker < 0) {
      ready_loads_.emplace(entry.depth, index);
    } else {
      entries_[entry.blocker].unblocks.push_back(index);
    }
  }

  /// Places a node, after whatever it depends on.
  void place(int target) {
    std::vector<int> needed;
    for (std::vector<int> pending{target}; !pending.empty();) {
      const int index = pending.back();
      pending.pop_back();
      if (std::exchange(entries_[index].placed, true)) continue;
      needed.push_back(index);
      pending.insert(pending.end(), entries_[index].after.begin(), entries_[index].after.end());
    }
    std::ranges::sort(needed);
    for (const int index : needed) {
      ready_loads_.erase({entries_[index].depth, index});
      words_in_flight_ += entries_[index].words;
      for (const int load : entries_[index].loads_used)
        words_in_flight_ -= --entries_[load].uses_left == 0 ? entries_[load].words : 0;
      order_.push_back(node(index));
      // A load that moves up past a shuffle is still ordered by it.
      const int gathering = entries_[index].gathering;
      if (is_load(index) && gathering >= 0 && !entries_[gathering].placed) order_.back().gathers_lanes = true;
    }
  }

  const Unit* unit_;
  std::vector<Node>* nodes_;
  std::vector<Entry> entries_;
  std::unordered_map<Reg, History> histories_;
  std::vector<int> stores_;
  int last_ordered_ = -1;
  int last_gathering_ = -1;
  /// By depth, so that a gather's indices are all asked for before the first of them is awaited.
  std::set<std::pair<int, int>> ready_loads_;
  int words_in_flight_ = 0;
  std::vector<Node> order_;
};

}  // namespace

void hoist_loads(Unit& unit, int registers_per_thread) {
  constexpr int kScratchWords = 6;
  const DataFlow flow(unit);
  for (size_t index = 0; index < unit.blocks.size(); ++index) {
    // PTX overstates what is live, for ptxas keeps some of it in uniform registers: hence the floor.
    const int spare = registers_per_thread - count_words(unit, flow.live_in[index]) - kScratchWords;
    BlockScheduler(unit, unit.blocks[index]).schedule(std::max(spare, registers_per_thread / 3));
  }
}

}  // namespace memwarp::ptx
