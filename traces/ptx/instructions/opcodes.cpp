#include "traces/ptx/instructions/opcodes.hpp"

#include <algorithm>
#include <unordered_map>

namespace memwarp::ptx {
namespace {

std::unordered_multimap<std::string_view, Opcode> all_opcodes() {
  std::unordered_multimap<std::string_view, Opcode> all;
  for (const auto family : {async_copy_opcodes, atomic_opcodes,         barrier_opcodes,
                            bit_opcodes,        call_opcodes,           cluster_opcodes,
                            comparison_opcodes, control_opcodes,        conversion_opcodes,
                            float_opcodes,      integer_opcodes,        logic_opcodes,
                            matrix_opcodes,     memory_opcodes,         memory_barrier_opcodes,
                            move_opcodes,       packed_integer_opcodes, special_function_opcodes,
                            tensor_map_opcodes, warp_opcodes,           wgmma_opcodes,
                            wmma_opcodes}) {
    for (const Opcode& opcode : family()) all.emplace(opcode.name, opcode);
  }
  return all;
}

}  // namespace

void decode_statement(FunctionBuilder& builder, const Statement& statement) {
  static const auto opcodes = all_opcodes();
  const bool floats = std::ranges::any_of(statement.modifiers, [](const std::string& modifier) {
    return is_float(find_type(modifier).value_or(Type::kB32));
  });
  Decoder decoder(builder, statement);
  if (statement.opcode == "tcgen05")
    decoder.unsupported(
        "tcgen05 and its tensor memory are not modelled. A kernel that uses mma.sync runs on this GPU too");
  const auto [first, last] = opcodes.equal_range(statement.opcode);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.types != (floats ? Opcode::Types::kIntegers : Opcode::Types::kFloats);
  });
  if (found == last) decoder.unsupported();
  found->second.decode(decoder);
  decoder.commit();
}

}  // namespace memwarp::ptx
