#pragma once

#include "traces/ptx/lower/unit_builder.hpp"

namespace memwarp::ptx {

/// Turns one function's statements into blocks, and resolves the names in them.
///
/// A function's frame is in local memory: its results, its parameters, then its variables. A caller builds
/// the callee's results and parameters just past its own frame.
class FunctionBuilder {
 public:
  static constexpr uint64_t kFrameAlignment = 16;

  FunctionBuilder(UnitBuilder& owner, const Function& function, uint32_t index);

  /// Returns the entry block.
  uint32_t build();

  UnitBuilder& owner() { return *owner_; }
  const Function& function() const { return *function_; }
  uint64_t frame_bytes() const { return frame_bytes_; }
  /// A place `offset` bytes into the frame.
  Symbol frame_slot(uint64_t offset) const;

  std::optional<Reg> find_register(const std::string& name, size_t scope);
  std::optional<Symbol> find_symbol(const std::string& name, size_t scope);
  std::optional<uint32_t> find_label(const std::string& name, size_t scope) const;
  const std::vector<std::string>* find_branch_targets(const std::string& name, size_t scope) const;
  Reg carry_flag() const { return carry_flag_; }

  /// The block that nodes are being added to.
  Block& current() { return owner_->unit().blocks[current_]; }
  uint32_t add_block();
  void continue_in(uint32_t block) { current_ = block; }

 private:
  void lay_out_frame();
  /// The scope and those around it, innermost first.
  std::vector<const Scope*> enclosing(size_t scope) const;

  UnitBuilder* owner_;
  const Function* function_;
  uint32_t index_;
  Reg carry_flag_;
  uint32_t current_ = kNoBlock;
  uint64_t frame_bytes_ = 0;
  std::map<const Variable*, Symbol> own_symbols_;
  std::map<std::pair<const Scope*, std::string>, Reg> registers_;
  std::map<size_t, uint32_t> labelled_blocks_;  ///< By the statement that they start with.
};

}  // namespace memwarp::ptx
