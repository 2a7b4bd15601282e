#include <fmt/core.h>

#include "traces/ptx/compile/names.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/execute/write_journal.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/device_printf.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

std::byte* local_bytes(const Op& op, Warp& warp, int lane, size_t address_operand) {
  const uint64_t size = warp.block->launch->local_bytes;
  const auto address = read_lane<uint64_t>(warp.row(op, address_operand), lane);
  if (address > size || op.mode > size - address)
    raise_fault(warp, lane, op.source, fmt::format("stack overflow: a thread has {} bytes of stack", size));
  return &warp.block->local[(warp.first_thread + lane) * size + address];
}

/// Copies Op::mode bytes of local memory, from the second input's address to the first's.
void copy_parameter(const Op& op, Warp& warp) {
  for_each_bit(warp.lanes, [&](int lane) {
    std::memmove(local_bytes(op, warp, lane, 0), local_bytes(op, warp, lane, 1), op.mode);
  });
}

/// A pointer that was passed in a `.param` variable, whose address is the operand.
uint64_t pointer_argument(const Op& op, Warp& warp, int lane, size_t operand) {
  uint64_t address = 0;
  std::memcpy(&address, local_bytes(op, warp, lane, operand), sizeof address);
  return address;
}

void fail_assertion(const Op& op, Warp& warp) {
  const int lane = std::countr_zero(warp.lanes);
  const std::string text = device_string(warp, lane, pointer_argument(op, warp, lane, 0));
  raise_fault(warp, lane, op.source, fmt::format("assertion failed: {}", text),
              KernelFault::Kind::kAssertion);
}

void print(const Op& op, Warp& warp) {
  if (warp.block->journal != nullptr) throw WriteJournal::Conflict{};
  Printout& printout = *warp.block->printout;
  for_each_bit(warp.lanes, [&](int lane) {
    if (printout.bytes > Printout::kMaxBytes) return;
    const std::string text =
        device_printf(warp, lane, pointer_argument(op, warp, lane, 0), pointer_argument(op, warp, lane, 1));
    printout.bytes += text.size();
    printout.digest += std::hash<std::string>()(text);
    if (printout.bytes > Printout::kMaxBytes) {
      warp.block->warnings.insert(fmt::format("{}: a launch prints at most {} MiB, and the rest is left out",
                                              describe_source(warp, op.source), Printout::kMaxBytes >> 20));
    } else if (printout.file != nullptr) {
      std::fwrite(text.data(), 1, text.size(), printout.file);
    }
  });
}

struct Call {
  std::vector<Symbol> results;
  const Operand* callee = nullptr;
  std::vector<Symbol> arguments;
};

Call read_call(Decoder& d) {
  Call call;
  for (size_t index = 0; index < d.operand_count(); ++index) {
    if (d.operand(index).kind != Operand::Kind::kList) {
      if (call.callee == nullptr) call.callee = &d.operand(index);
      continue;
    }
    for (const Operand& part : d.parts(index)) {
      const auto symbol = d.symbol(part);
      if (!symbol || symbol->space != Space::kLocal) d.unsupported("arguments must be .param variables");
      (call.callee == nullptr ? call.results : call.arguments).push_back(*symbol);
    }
  }
  if (call.callee == nullptr) d.unsupported();
  return call;
}

void decode_library_call(Decoder& d, const Call& call) {
  const std::string& name = call.callee->name;
  if (name == "vprintf" && call.arguments.size() == 2) {
    d.warn("printf takes no time");
    d.emit({.handler = print,
            .inputs = {d.address_value(call.arguments[0], Type::kU64),
                       d.address_value(call.arguments[1], Type::kU64)},
            .mode = sizeof(uint64_t),
            .effect = Effect::kOrdered,
            .prints = true});
  } else if (name == "__assertfail" && !call.arguments.empty()) {
    const Handler handler = [](const Op& op, Warp& warp) {
      if (warp.lanes != 0) fail_assertion(op, warp);
    };
    d.emit({.handler = handler,
            .inputs = {d.address_value(call.arguments.front(), Type::kU64)},
            .mode = sizeof(uint64_t),
            .effect = Effect::kOrdered,
            .prints = true});
  } else {
    d.unsupported(fmt::format("'{}' has no definition", source_name(name)));
  }
}

/// Copies variables to or from their places in the callee's frame, which start at `offset`. Returns their
/// end.
uint64_t copy_parameters(Decoder& d, const std::vector<Symbol>& variables, uint64_t offset,
                         std::optional<bool> to_callee) {
  for (const Symbol& own : variables) {
    const uint64_t bytes = own.variable->bytes;
    if (to_callee) {
      std::vector<Reg> addresses{d.address_value(d.builder().frame_slot(offset), Type::kU64),
                                 d.address_value(own, Type::kU64)};
      if (!*to_callee) std::swap(addresses[0], addresses[1]);
      d.emit({.handler = copy_parameter,
              .inputs = addresses,
              .cost = cost_of(OpClass::kIntegerAdd, std::min<uint64_t>(ceil_div<uint64_t>(bytes, 4), 16)),
              .mode = static_cast<uint32_t>(bytes),
              .effect = Effect::kOrdered});
    }
    offset += round_up(bytes, FunctionBuilder::kFrameAlignment);
  }
  return offset;
}

void move_stack_pointer(Decoder& d, uint64_t frame_offset) {
  const Reg value = d.address_value(d.builder().frame_slot(frame_offset), Type::kU64);
  d.emit({.handler = move_handler(Type::kU64),
          .outputs = {d.builder().owner().unit().stack_pointer},
          .inputs = {value},
          .effect = Effect::kOrdered});
}

void decode_call(Decoder& d) {
  d.has("uni");
  const Call call = read_call(d);
  UnitBuilder& owner = d.builder().owner();
  const Function* function = owner.loaded().module().find_function(call.callee->name);
  if (function != nullptr && !function->has_body) return decode_library_call(d, call);
  const Reg index = function != nullptr ? d.constant(owner.require(*function), Type::kU32)
                                        : d.input(*call.callee, Type::kU32);

  const uint64_t frame = d.builder().frame_bytes();
  copy_parameters(d, call.arguments, copy_parameters(d, call.results, frame, std::nullopt), true);
  move_stack_pointer(d, frame);
  d.end_block({.exit = Block::Exit::kCall}, {index}, cost_of(OpClass::kBranch));
  move_stack_pointer(d, -frame);
  copy_parameters(d, call.results, frame, false);
}

}  // namespace

std::vector<Opcode> call_opcodes() { return {{"call", decode_call}}; }

}  // namespace memwarp::ptx
