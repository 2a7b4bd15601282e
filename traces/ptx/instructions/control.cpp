#include "traces/ptx/execute/warp.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

void decode_branch(Decoder& d) {
  d.has("uni");
  d.end_block({.next = d.label(d.operand(0).name)}, {}, cost_of(OpClass::kBranch));
}

void decode_indexed_branch(Decoder& d) {
  d.has("uni");
  d.has("idx");
  const std::vector<std::string>* labels = d.builder().find_branch_targets(d.operand(1).name, d.scope());
  if (labels == nullptr) d.unsupported("its list of targets is missing");
  Block ending{.exit = Block::Exit::kSwitch};
  for (const std::string& label : *labels) ending.table.push_back(d.label(label));
  d.end_block(std::move(ending), {d.input(0, Type::kU32)}, cost_of(OpClass::kBranch));
}

void decode_leave(Decoder& d) {
  d.has("uni");
  const bool returns = d.opcode() == "ret" && !d.builder().function().is_kernel;
  d.end_block({.exit = returns ? Block::Exit::kReturn : Block::Exit::kEnd}, {}, cost_of(OpClass::kBranch));
}

void decode_trap(Decoder& d) {
  const Handler handler = [](const Op& op, Warp& warp) {
    if (warp.lanes != 0)
      raise_fault(warp, std::countr_zero(warp.lanes), op.source, "the kernel executed a trap");
  };
  d.emit({.handler = handler, .cost = cost_of(OpClass::kInteger), .effect = Effect::kOrdered});
}

}  // namespace

std::vector<Opcode> control_opcodes() {
  return {{"bra", decode_branch}, {"brx", decode_indexed_branch}, {"ret", decode_leave},
          {"exit", decode_leave}, {"trap", decode_trap},          {"brkpt", decode_trap}};
}

}  // namespace memwarp::ptx
