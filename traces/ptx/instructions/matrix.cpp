#include "traces/foreign/sass.hpp"
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/mma.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

constexpr int kRowsPerMatrix = 8;
constexpr uint8_t kMatrixRowBytes = 16;

using Matrix = std::array<std::array<uint16_t, kRowsPerMatrix>, kRowsPerMatrix>;

void transpose(Matrix& rows) {
  for (int row = 0; row < kRowsPerMatrix; ++row) {
    for (int col = 0; col < row; ++col) std::swap(rows[row][col], rows[col][row]);
  }
}

/// Lanes 8i to 8i + 7 name the rows of matrix i.
void find_rows(const Op& op, Warp& warp, int matrices, const char* verb, LanePointers& pointers) {
  const LaneMask active = warp.lanes;
  require_whole_warp(op, warp);
  warp.lanes &= static_cast<LaneMask>(low_bits(kRowsPerMatrix * matrices));
  warp.block->resolve(op, warp, verb, pointers);
  warp.lanes = active;
}

void trace_rows(const Op& op, Warp& warp) {
  LanePointers pointers;
  find_rows(op, warp, op.outputs, "load", pointers);
}

/// Every lane gets two neighbouring elements of each matrix.
template <bool Transposed>
void load_matrices(const Op& op, Warp& warp) {
  LanePointers pointers;
  find_rows(op, warp, op.outputs, "load", pointers);
  for (int matrix = 0; warp.lanes != 0 && matrix < op.outputs; ++matrix) {
    Matrix rows;
    for (int row = 0; row < kRowsPerMatrix; ++row)
      std::memcpy(&rows[row], pointers.lane[kRowsPerMatrix * matrix + row], kMatrixRowBytes);
    if (Transposed) transpose(rows);
    std::memcpy(warp.row(op, matrix), &rows, kRowBytes);
  }
}

void decode_load_matrix(Decoder& d) {
  if (!d.has("sync") || !d.has("aligned") || !d.has("m8n8") || !d.has("b16")) d.unsupported();
  if (d.parts(0).size() != size_t{1} << d.choose_one({"x1", "x2", "x4"})) d.unsupported();
  const Space space = take_space(d);
  const Address address = d.address(1, space);
  Node node{.inputs = {address.base}, .memory = {space}, .offset = address.offset};
  for (const Operand& part : d.parts(0)) node.outputs.push_back(d.output(part, Type::kB32));
  emit_load_matrices(d, std::move(node), d.has("trans"));
}

/// The inverse of load_matrices(). The mode is the count of matrices.
template <bool Transposed, bool MovesData = true>
void store_matrices(const Op& op, Warp& warp) {
  LanePointers pointers;
  find_rows(op, warp, static_cast<int>(op.mode), "store", pointers);
  for (uint32_t matrix = 0; MovesData && warp.lanes != 0 && matrix < op.mode; ++matrix) {
    Matrix rows;
    std::memcpy(&rows, warp.row(op, 1 + matrix), kRowBytes);
    if (Transposed) transpose(rows);
    for (int row = 0; row < kRowsPerMatrix; ++row)
      std::memcpy(pointers.lane[kRowsPerMatrix * matrix + row], &rows[row], kMatrixRowBytes);
  }
}

void decode_store_matrix(Decoder& d) {
  if (!d.has("sync") || !d.has("aligned") || !d.has("m8n8") || !d.has("b16")) d.unsupported();
  const uint32_t count = 1U << d.choose_one({"x1", "x2", "x4"});
  if (d.parts(1).size() != count) d.unsupported();
  const Space space = take_space(d);
  const Address address = d.address(0, space);
  Node node{.handler = d.has("trans") ? store_matrices<true> : store_matrices<false>,
            .inputs = {address.base},
            .cost = cost_of(OpClass::kStore),
            .mode = count,
            .effect = Effect::kOrdered,
            .memory = {space, kMatrixRowBytes},
            .offset = address.offset,
            .address_handler = store_matrices<false, false>};
  for (const Operand& part : d.parts(1)) node.inputs.push_back(d.input(part, Type::kB32));
  d.emit(std::move(node));
}

void decode_move_matrix(Decoder& d) {
  if (!d.has("sync") || !d.has("aligned") || !d.has("m8n8") || !d.has("trans") || !d.has("b16"))
    d.unsupported();
  const Handler handler = [](const Op& op, Warp& warp) {
    require_whole_warp(op, warp);
    Matrix rows;
    std::memcpy(&rows, warp.row(op, 1), kRowBytes);
    transpose(rows);
    std::memcpy(warp.row(op, 0), &rows, kRowBytes);
  };
  Node& node = d.direct(handler, Type::kB32, {Type::kB32}, cost_of(OpClass::kShuffle));
  node.effect = Effect::kPinned;
  node.lane_check = require_whole_warp;
}

MmaForm take_form(Decoder& d) {
  // Four shapes of 8 rows, and then those of 16.
  constexpr std::array<uint16_t, 11> kDepths{4, 16, 32, 128, 4, 8, 16, 32, 64, 128, 256};
  const uint32_t shape = d.choose_one({"m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8",
                                       "m16n8k16", "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"});
  MmaForm form{.k = kDepths[shape], .half_height = shape < 4};
  form.sparse = d.choose({"sp", "sp::ordered_metadata"}).has_value();
  form.saturates = d.has("satfinite");
  const auto take_sum = [&] { return d.choose_one({"f16", "f32", "s32", "f64"}); };
  const uint32_t result = take_sum();
  form.half_sums = result == 0;
  form.a = take_element(d);
  form.b = take_element(d);
  const bool is_double = form.a == MmaElement::kF64;
  if (take_sum() != result || (result == 2) != form.is_integer() || (result == 3) != is_double ||
      (form.half_height && !form.is_integer() && !is_double) || bits_of(form.a) != bits_of(form.b) ||
      !d.has("sync") || !d.has("aligned") || !d.has("row") || !d.has("col"))
    d.unsupported();
  if (form.sparse && (is_double || form.a == MmaElement::kB1)) d.unsupported();
  if (is_double) d.has("rn");
  if (form.a == MmaElement::kB1) {
    form.exclusive_or = d.choose_one({"and", "xor"}) == 1;
    if (!d.has("popc")) d.unsupported();
  }
  return form;
}

/// A tensor core's time goes with the bits of A that it takes in, whatever their type or sparsity.
void set_cost(Decoder& d, const MmaForm& form, Node& node) {
  constexpr int kMacsPerRegister = 512;
  node.cost = cost_of(form.half_sums || form.is_integer() ? OpClass::kTensorNarrow : OpClass::kTensor);
  node.parameter = static_cast<uint16_t>(form.a_registers() * kMacsPerRegister);
  node.operations = static_cast<uint16_t>(2 * 8 * form.row_groups() * 8 * form.k / kWarpSize);
  if (form.a == MmaElement::kF64)
    node.parameter = node.operations / 2 * kWarpSize * double_product_slowdown(d.architecture());
  if (d.architecture() < 90 || (form.a != MmaElement::kE4m3 && form.a != MmaElement::kE5m2)) return;
  // Hopper multiplies fp8 only in wgmma. Here ptxas widens the operands to f16 first.
  node.cost = cost_of(OpClass::kInteger, 2 * size_t{1} * (form.a_registers() + form.b_registers())) +
              node.cost + node.cost;
}

void decode_multiply_accumulate(Decoder& d) {
  if (decode_narrow_mma(d)) return;
  MmaForm form = take_form(d);
  const std::array registers{form.sum_registers(), form.a_registers(), form.b_registers(),
                             form.sum_registers()};
  const bool is_double = form.a == MmaElement::kF64;
  const Type word = is_double ? Type::kF64 : Type::kB32;
  Node node;
  for (size_t operand = 0; operand < registers.size(); ++operand) {
    if (std::ssize(d.parts(operand)) != registers[operand] || form.b_registers() > 4 ||
        (registers[operand] > 4 && !is_double))
      d.unsupported();
    const bool holds_floats = operand % 3 == 0 && !form.half_sums && !form.is_integer() && !is_double;
    for (const Operand& part : d.parts(operand)) {
      (operand == 0 ? node.outputs : node.inputs)
          .push_back(operand == 0 ? d.output(part, word) : d.input(part, holds_floats ? Type::kF32 : word));
    }
  }
  if (form.sparse) {
    node.inputs.push_back(d.input(4, Type::kB32));
    if (d.immediate(5) >= static_cast<uint64_t>(4 / form.metadata_lanes()))
      d.unsupported("its selector is too large");
    form.selector = d.immediate(5);
  }
  emit_mma(d, form, std::move(node));
}

}  // namespace

void emit_mma(Decoder& d, const MmaForm& form, Node node) {
  node.handler = mma_handler(form);
  node.lane_check = require_whole_warp;
  node.mode = std::bit_cast<uint32_t>(form);
  node.effect = Effect::kPinned;
  set_cost(d, form, node);
  d.emit(std::move(node));
}

void emit_load_matrices(Decoder& d, Node node, bool transposed) {
  node.handler = transposed ? load_matrices<true> : load_matrices<false>;
  node.address_handler = trace_rows;
  node.cost = cost_of(OpClass::kLoad);
  node.effect = Effect::kRead;
  node.memory.bytes = kMatrixRowBytes;
  d.emit(std::move(node));
}

std::vector<Opcode> matrix_opcodes() {
  return {{"ldmatrix", decode_load_matrix},
          {"stmatrix", decode_store_matrix},
          {"movmatrix", decode_move_matrix},
          {"mma", decode_multiply_accumulate}};
}

MmaElement take_element(Decoder& d) {
  return static_cast<MmaElement>(
      d.choose_one({"f16", "bf16", "tf32", "e4m3", "e5m2", "s8", "u8", "s4", "u4", "b1", "f64"}));
}

}  // namespace memwarp::ptx
