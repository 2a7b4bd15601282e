#pragma once

#include "traces/ptx/lower/decoder.hpp"

namespace memwarp::ptx {

struct Opcode {
  /// One name can belong to two families, such as `add.s32` and `add.f32`.
  enum class Types : uint8_t { kAny, kIntegers, kFloats };

  std::string_view name;
  void (*decode)(Decoder&);
  Types types = Types::kAny;
};

// One file each.
std::vector<Opcode> async_copy_opcodes();
std::vector<Opcode> atomic_opcodes();
std::vector<Opcode> barrier_opcodes();
std::vector<Opcode> bit_opcodes();
std::vector<Opcode> call_opcodes();
std::vector<Opcode> cluster_opcodes();
std::vector<Opcode> comparison_opcodes();
std::vector<Opcode> control_opcodes();
std::vector<Opcode> conversion_opcodes();
std::vector<Opcode> float_opcodes();
std::vector<Opcode> integer_opcodes();
std::vector<Opcode> logic_opcodes();
std::vector<Opcode> matrix_opcodes();
std::vector<Opcode> memory_opcodes();
std::vector<Opcode> memory_barrier_opcodes();
std::vector<Opcode> move_opcodes();
std::vector<Opcode> packed_integer_opcodes();
std::vector<Opcode> special_function_opcodes();
std::vector<Opcode> tensor_map_opcodes();
std::vector<Opcode> warp_opcodes();
std::vector<Opcode> wgmma_opcodes();
std::vector<Opcode> wmma_opcodes();

void decode_statement(FunctionBuilder& builder, const Statement& statement);

}  // namespace memwarp::ptx
