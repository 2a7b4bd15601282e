#include "traces/ptx/passes/placement.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "traces/ptx/passes/machine_copies.hpp"

// An instruction whose line has a counterpart is an anchor: it tells which stretch its part of a machine
// block runs with. A block with no anchor goes by its lines, or else by its predecessors.
namespace memwarp::ptx {
namespace {

std::vector<Stretch> find_stretches(const Unit& unit) {
  std::vector<int> predecessors(unit.blocks.size());
  for (const uint32_t entry : unit.entries) ++predecessors[entry];
  for (const Block& block : unit.blocks) {
    for (const uint32_t successor : block.successors()) ++predecessors[successor];
  }
  std::vector<Stretch> stretches;
  std::vector<bool> is_taken(unit.blocks.size());
  for (uint32_t first = 0; first < unit.blocks.size(); ++first) {
    if (!is_taken[first]) stretches.emplace_back();
    for (uint32_t index = first; !is_taken[index]; index = unit.blocks[index].next) {
      is_taken[index] = true;
      stretches.back().blocks.push_back(index);
      const Block& block = unit.blocks[index];
      if (block.next == kNoBlock || block.successors().size() != 1 || predecessors[block.next] != 1) break;
    }
  }
  return stretches;
}

class Placer {
 public:
  Placer(const Unit& unit, const MachineCode& code)
      : unit_(&unit),
        code_(&code),
        stretches_(find_stretches(unit)),
        depths_(stretches_.size()),
        versions_(stretches_.size()),
        last_owners_(code.blocks.size()) {
    index_lines();
    find_depths();
  }

  std::vector<Stretch> place() {
    for (uint32_t block = 0; block < code_->blocks.size(); ++block) place_block(block);
    for (size_t index = 0; index < stretches_.size(); ++index) choose_version(index);
    return std::move(stretches_);
  }

 private:
  using Owner = std::optional<size_t>;
  using Loop = std::optional<uint32_t>;
  struct Origin {
    size_t stretch;
    const Node* node;
  };

  /// A loop's unrolled twin has the same lines, and so the two share what is placed.
  void index_lines() {
    std::map<uint32_t, size_t> twins;
    for (size_t index = 0; index < stretches_.size(); ++index) {
      const uint32_t pair = unit_->blocks[stretches_[index].blocks.front()].twin_pair;
      sharers_.push_back(pair == kNoBlock ? index : twins.emplace(pair, index).first->second);
      for (const uint32_t block : stretches_[index].blocks) {
        for (const Node& node : unit_->blocks[block].nodes)
          origins_[node.ptx_line].push_back({sharers_.back(), &node});
      }
    }
    origins_.erase(0);
  }

  Owner owner_of_line(const MachineInstruction& instruction) const {
    const auto found = origins_.find(instruction.ptx_line);
    return found == origins_.end() ? Owner{} : found->second.front().stretch;
  }

  const Origin* counterpart(const MachineInstruction& instruction) const {
    const auto found = origins_.find(instruction.ptx_line);
    if (found == origins_.end()) return nullptr;
    const auto origin = std::ranges::find_if(
        found->second, [&](const Origin& one) { return are_counterparts(*one.node, instruction); });
    return origin == found->second.end() ? nullptr : &*origin;
  }

  /// How many of ptxas's loops each stretch is in: by its deepest anchor, or else by most of its lines.
  void find_depths() {
    std::vector<std::map<uint32_t, int>> votes(stretches_.size());
    std::vector<bool> is_anchored(stretches_.size());
    for (const MachineBlock& block : code_->blocks) {
      for (const MachineInstruction& instruction : block.instructions) {
        if (const Origin* origin = counterpart(instruction)) {
          depths_[origin->stretch] = std::max(depths_[origin->stretch], block.loop_depth);
          is_anchored[origin->stretch] = true;
        } else if (const Owner owner = owner_of_line(instruction); owner && !instruction.steers) {
          ++votes[*owner][block.loop_depth];
        }
      }
    }
    for (size_t index = 0; index < stretches_.size(); ++index) {
      if (!is_anchored[index] && !votes[index].empty() &&
          unit_->blocks[stretches_[index].blocks.front()].in_loop)
        depths_[index] = most_voted(votes[index]);
    }
  }

  template <class Key>
  static Key most_voted(const std::map<Key, int>& votes) {
    return std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; })->first;
  }

  Owner owner_by_lines(const MachineBlock& block) const {
    std::map<size_t, int> votes;
    for (const MachineInstruction& instruction : block.instructions) {
      const Owner owner = owner_of_line(instruction);
      if (owner && depths_[*owner] == block.loop_depth && !instruction.steers && !instruction.is_guarded)
        ++votes[*owner];
    }
    return votes.empty() ? Owner{} : most_voted(votes);
  }

  /// The earliest predecessor is the one that branches round the others.
  size_t owner_by_predecessors(const MachineBlock& block) {
    for (const uint32_t predecessor : block.predecessors) {
      if (code_->blocks[predecessor].loop == block.loop && last_owners_[predecessor])
        return *last_owners_[predecessor];
    }
    if (const auto latest = latest_in_loop_.find(block.loop); latest != latest_in_loop_.end())
      return latest->second;
    return std::ranges::find(stretches_, unit_->entries.front(),
                             [](const Stretch& stretch) { return stretch.blocks.front(); }) -
           stretches_.begin();
  }

  /// Whether the block holds iterations that ptxas has taken out of a loop. The loop itself stands for them.
  bool has_peeled_iterations(const MachineBlock& block) const {
    return std::ranges::any_of(block.instructions, [&](const MachineInstruction& instruction) {
      const Origin* origin = counterpart(instruction);
      return origin != nullptr && depths_[origin->stretch] > block.loop_depth && !instruction.steers;
    });
  }

  void place_block(uint32_t index) {
    const MachineBlock& block = code_->blocks[index];
    std::vector<Owner> owners(block.instructions.size());
    Owner ahead;
    Owner last;
    for (size_t at = owners.size(); at-- > 0;) {
      const MachineInstruction& instruction = block.instructions[at];
      const Origin* origin = counterpart(instruction);
      if (origin != nullptr && depths_[origin->stretch] > block.loop_depth) origin = nullptr;
      // What ptxas has guarded, where the unit branches, runs more often than its node.
      if (origin != nullptr &&
          (instruction.steers || !instruction.is_guarded || origin->node->guard != kNoReg))
        ahead = origin->stretch;
      owners[at] = origin != nullptr ? origin->stretch : ahead;
      if (!last) last = ahead;
    }
    if (!last) last = owner_by_lines(block);
    if (!last) last = owner_by_predecessors(block);
    last_owners_[index] = last;
    latest_in_loop_[block.loop] = *last;

    const bool has_peeled = has_peeled_iterations(block);
    for (size_t at = 0; at < owners.size(); ++at) {
      const Owner own = owner_of_line(block.instructions[at]);
      if (has_peeled && own && depths_[*own] > block.loop_depth) continue;
      versions_[owners[at].value_or(*last)][block.loop].push_back(&block.instructions[at]);
    }
  }

  /// ptxas may make several loops of one. This takes the one that is least unrolled, but does all the work.
  void choose_version(size_t index) {
    Stretch& stretch = stretches_[index];
    // Less than this is what ptxas has moved into a loop, or out of it.
    constexpr double kWholeCopy = 0.75;
    std::optional<std::tuple<bool, double, ptrdiff_t>> best;
    for (const auto& [loop, instructions] : versions_[sharers_[index]]) {
      const double copies = count_machine_copies(*unit_, stretch.blocks, instructions);
      const auto whole_copies = static_cast<size_t>(std::max(1L, std::lround(copies)));
      stretch.most_copies = std::max(stretch.most_copies, whole_copies);
      const bool is_partial = copies < kWholeCopy;
      const std::tuple rank{is_partial, is_partial ? -copies : copies, -std::ssize(instructions)};
      if (best && *best <= rank) continue;
      best = rank;
      stretch.instructions = instructions;
      stretch.copies = whole_copies;
    }
  }

  const Unit* unit_;
  const MachineCode* code_;
  std::vector<Stretch> stretches_;
  std::vector<size_t> sharers_;  ///< For each stretch, the first that has the same lines.
  std::map<uint32_t, std::vector<Origin>> origins_;
  std::vector<uint32_t> depths_;
  std::vector<std::map<Loop, MachineList>> versions_;  ///< What each stretch has been given, by its loop.
  std::vector<Owner> last_owners_;                     ///< Of each machine block's end.
  std::map<Loop, size_t> latest_in_loop_;
};

}  // namespace

bool are_counterparts(const Node& node, const MachineInstruction& instruction) {
  if (!node.has_class(instruction.op)) return false;
  switch (instruction.op) {
    case OpClass::kLoad:
    case OpClass::kStore:
    case OpClass::kAtomic:
      return node.memory.space == instruction.memory.space || instruction.memory.space == Space::kGeneric ||
             (node.memory.space == Space::kGeneric && !instruction.offset);
    case OpClass::kBranch:
      return instruction.is_guarded && !node.inputs.empty();
    default:
      return instruction.op == OpClass::kShuffle || instruction.op == OpClass::kBarrier;
  }
}

std::vector<Stretch> place_machine_code(const Unit& unit, const MachineCode& code) {
  return Placer(unit, code).place();
}

}  // namespace memwarp::ptx
