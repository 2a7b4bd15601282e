#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <utility>
#include <vector>

#include "traces/ptx/sass/machine_code.hpp"

namespace memwarp::ptx {
namespace {

/// Each write makes a value. Those that can reach the same use are then joined.
class ValueNamer {
 public:
  explicit ValueNamer(MachineCode& code) : code_(&code), latest_(code.blocks.size()) {}

  void rename() {
    for (uint32_t block = 0; block < code_->blocks.size(); ++block) {
      for (MachineInstruction& instruction : code_->blocks[block].instructions)
        number_values(block, instruction);
    }
    while (!entering_.empty()) {
      const Entering entering = entering_.back();
      entering_.pop_back();
      for (const uint32_t predecessor : code_->blocks[entering.block].predecessors)
        joined_.emplace_back(entering.value, latest(predecessor, entering.reg));
    }
    boost::disjoint_sets_with_storage<> sets(values_);
    for (const auto& [first, second] : joined_) sets.union_set(first, second);
    for (MachineBlock& block : code_->blocks) {
      for (MachineInstruction& instruction : block.instructions) {
        for (uint32_t& value : instruction.inputs) value = static_cast<uint32_t>(sets.find_set(value));
        for (uint32_t& value : instruction.outputs) value = static_cast<uint32_t>(sets.find_set(value));
      }
    }
    code_->register_names = values_;
  }

 private:
  /// What a register holds as a block starts.
  struct Entering {
    uint32_t block;
    uint32_t reg;
    uint32_t value;
  };

  uint32_t latest(uint32_t block, uint32_t reg) {
    const auto [entry, added] = latest_[block].try_emplace(reg, values_);
    if (added) entering_.push_back({block, reg, values_++});
    return entry->second;
  }

  void number_values(uint32_t block, MachineInstruction& instruction) {
    for (uint32_t& reg : instruction.inputs) reg = latest(block, reg);
    for (uint32_t& reg : instruction.outputs) {
      // Under a guard, some lanes keep the old value.
      if (!instruction.is_guarded) latest_[block][reg] = values_++;
      reg = latest(block, reg);
    }
  }

  MachineCode* code_;
  std::vector<std::map<uint32_t, uint32_t>> latest_;  ///< For each block, the value in each register so far.
  std::vector<Entering> entering_;
  std::vector<std::pair<uint32_t, uint32_t>> joined_;
  uint32_t values_ = 0;
};

}  // namespace

void name_values(MachineCode& code) { ValueNamer(code).rename(); }

}  // namespace memwarp::ptx
