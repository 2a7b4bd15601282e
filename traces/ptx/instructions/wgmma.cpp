#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>
#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/instructions/bulk_copy.hpp"
#include "traces/ptx/instructions/mma.hpp"
#include "traces/ptx/instructions/opcodes.hpp"
#include "traces/ptx/tensor_map.hpp"

namespace memwarp::ptx {
namespace {

// Each warp of a group of four computes 16 rows. Its operands are loaded into the fragments of an `mma.sync`,
// and one of those for each eight columns adds to its sums.
constexpr int kRows = 16;
constexpr int kColumnsPerStep = 8;
constexpr int kDepthBytes = 32;

/// Of one operand. It is the operation's mode.
struct GroupForm {
  MmaElement element = MmaElement::kF16;
  bool transposed : 1 = false;  ///< Neighbours in memory are of one k.
  bool negated : 1 = false;
  uint16_t first_column = 0;

  int element_bytes() const { return bits_of(element) / 8; }
  int depth() const { return kDepthBytes / element_bytes(); }
  /// The bits of a register that negation changes.
  uint32_t flipped_bits() const {
    return negated ? UINT32_MAX / static_cast<uint32_t>(low_bits(bits_of(element))) << (bits_of(element) - 1)
                   : 0;
  }
};

/// A matrix in shared memory, by the descriptor of the PTX ISA. It is made of cores of 8 rows by 16 bytes.
class SharedMatrix {
 public:
  SharedMatrix(const Op& op, const Warp& warp, int operand)
      : op_(&op), warp_(&warp), form_(std::bit_cast<GroupForm>(op.mode)) {
    const auto descriptor = read_lane<uint64_t>(warp.row(op, operand), 0);
    const auto field = [&](int shift) { return static_cast<uint32_t>((descriptor >> shift) & 0x3fff) * 16; };
    start_ = field(0);
    leading_ = field(16);
    stride_ = field(32);
    span_ = std::array{0, 128, 64, 32}[descriptor >> 62];
    pattern_start_ = static_cast<uint32_t>((descriptor >> 49) & 7) * 128;
  }

  /// Of one of the 16 pieces, of 16 bytes each, that hold eight rows from `first` on.
  uint32_t address_of(uint32_t first, int piece) const {
    const uint32_t offset = form_.transposed ? across(first, piece) : along(first + piece / 2, piece % 2);
    return swizzled(start_ + offset - pattern_start_, span_) + pattern_start_;
  }

  /// Eight rows from `first` on, as two registers: the first half of k and the second.
  void read(uint32_t first, std::byte* low, std::byte* high) const {
    constexpr size_t kHalves = kRowBytes / sizeof(uint16_t);
    const std::span<const std::byte> shared = warp_->block->shared;
    std::array<std::array<uint16_t, kHalves>, 2> cores;
    for (int piece = 0; piece < 16; ++piece) {
      const uint32_t address = address_of(first, piece);
      const std::byte* data = address + uint64_t{16} <= shared.size()
                                  ? &shared[address]
                                  : locate_range(*op_, *warp_, 0, Space::kShared, address, 16, 16);
      const int place = form_.transposed ? piece : piece % 2 * 8 + piece / 2;
      std::memcpy(&cores[place / 8][place % 8 * size_t{8}], data, 16);
    }
    for (std::array<uint16_t, kHalves>& core : cores) {
      // Three perfect shuffles transpose eight by eight.
      for (int round = 0; form_.transposed && round < 3; ++round) {
        const std::array<uint16_t, kHalves> before = core;
        for (size_t index = 0; index < kHalves / 2; ++index) {
          core[2 * index] = before[index];
          core[2 * index + 1] = before[kHalves / 2 + index];
        }
      }
      const uint32_t flipped = form_.flipped_bits();
      std::byte* row = &core == cores.data() ? low : high;
      for (size_t lane = 0; lane < kWarpSize; ++lane)
        write_lane(row, lane, read_lane<uint32_t>(std::as_bytes(std::span(core)).data(), lane) ^ flipped);
    }
  }

 private:
  uint32_t along(uint32_t row, uint32_t half) const {
    return row / 8 * stride_ + (span_ == 0 ? row % 8 * 16 + half * leading_ : row % 8 * span_ + half * 16);
  }
  uint32_t across(uint32_t row, uint32_t k) const {
    if (span_ == 0) return row / 8 * stride_ + k % 8 * 16 + k / 8 * leading_;
    return (2 * row & (span_ - 1)) + (2 * row >> std::countr_zero(span_)) * leading_ + k % 8 * span_ +
           k / 8 * stride_;
  }

  const Op* op_;
  const Warp* warp_;
  GroupForm form_;
  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t span_;
  uint32_t pattern_start_;
};

/// Tells the search for hazards of an operand in shared memory. B's form has its end as its first column.
template <bool IsB>
void watch_operand(const Op& op, Warp& warp) {
  if (warp.watch == nullptr || warp.lanes == 0) return;
  const uint32_t first = IsB ? 0 : warp.first_thread / kWarpSize % 4 * kRows;
  const uint32_t end = IsB ? std::bit_cast<GroupForm>(op.mode).first_column : first + kRows;
  const SharedMatrix matrix(op, warp, 0);
  WarpWatch::Pieces pieces(*warp.watch, op, warp.lanes, Use::kRead,
                           warp.watch->agent_of(GroupKind::kProducts));
  for (uint32_t row = first; row < end; row += 8) {
    for (int piece = 0; piece < 16; ++piece) {
      const uint32_t address = matrix.address_of(row, piece);
      if (address + uint64_t{16} <= warp.block->shared.size()) pieces.add(nullptr, address, 16, false);
    }
  }
  pieces.flush();
}

void load_a(const Op& op, Warp& warp) {
  if (warp.lanes == 0) return;
  const SharedMatrix matrix(op, warp, op.outputs);
  for (const uint32_t half : {0, 1})
    matrix.read(warp.first_thread / kWarpSize % 4 * kRows + 8 * half, warp.row(op, half),
                warp.row(op, 2 + half));
}

void load_b(const Op& op, Warp& warp) {
  if (warp.lanes == 0) return;
  SharedMatrix(op, warp, op.outputs)
      .read(std::bit_cast<GroupForm>(op.mode).first_column, warp.row(op, 0), warp.row(op, 1));
}

/// The operands are those of an `mma.sync`, and then whether the sums so far count.
void multiply_in_group(const Op& op, Warp& warp) {
  constexpr size_t kFactorRegisters = 6;
  const size_t first_sum = op.outputs + kFactorRegisters;
  const Handler multiply = mma_handler(std::bit_cast<MmaForm>(op.mode));
  if (warp.lanes == 0 || read_lane<bool>(warp.row(op, first_sum + op.outputs), 0)) return multiply(op, warp);
  std::array<Row, kFactorRegisters + 8> rows;
  std::copy_n(op.rows, first_sum, rows.begin());
  std::copy_n(op.rows, op.outputs, &rows[first_sum]);
  for (size_t sum = 0; sum < op.outputs; ++sum) fill_row(warp.row(op, sum), uint32_t{0});
  Op from_zero = op;
  from_zero.rows = rows.data();
  multiply(from_zero, warp);
}

/// Returns the registers that an operand's rows from `form.first_column` on are loaded into.
std::vector<Reg> emit_load(Decoder& d, Handler load, size_t registers, Reg descriptor, GroupForm form) {
  std::vector<Reg> fragment(registers);
  for (Reg& reg : fragment) reg = d.temporary(Type::kB32);
  d.emit({.handler = load,
          .outputs = fragment,
          .inputs = {descriptor},
          .mode = std::bit_cast<uint32_t>(form),
          .effect = Effect::kPinned,
          .clobbers_other_lanes = true,
          .reads_untraced = true});
  return fragment;
}

std::vector<Reg> emit_a(Decoder& d, GroupForm form) {
  std::vector<Reg> fragment;
  if (d.parts(1).size() == 1) {
    const Reg descriptor = d.input(1, Type::kB64);
    d.emit({.handler = watch_operand<false>,
            .inputs = {descriptor},
            .mode = std::bit_cast<uint32_t>(form),
            .effect = Effect::kOrdered});
    return emit_load(d, Vectorised<&load_a>::select(), 4, descriptor, form);
  }
  for (const Operand& part : d.parts(1))
    fragment.push_back(d.compute(lanewise([](uint32_t a, Mode flipped) { return a ^ flipped.bits; }),
                                 Type::kB32, {d.input(part, Type::kB32)}, {}, form.flipped_bits()));
  return fragment;
}

/// The mode is the warp's share of the bytes that come from shared memory.
void record_product(const Op& op, Warp& warp) {
  require_whole_warp(op, warp);
  warp.stream.add_semaphore(
      {warp.lanes == 0 ? 0 : warp.block->cluster->signal(warp.cooperation.products.open).counter, op.mode});
}

uint32_t take_columns(Decoder& d, int depth) {
  constexpr uint32_t kMaxColumns = 256;
  for (uint32_t columns = kColumnsPerStep; columns <= kMaxColumns; columns += kColumnsPerStep) {
    if (d.has(fmt::format("m64n{}k{}", columns, depth))) return columns;
  }
  d.unsupported();
}

void decode_group_product(Decoder& d) {
  const bool half_sums = d.choose_one({"f16", "f32", "s32"}) == 0;
  GroupForm a{take_element(d)};
  GroupForm b{take_element(d)};
  const MmaForm form{.a = a.element,
                     .b = b.element,
                     .k = static_cast<uint16_t>(a.depth()),
                     .half_sums = half_sums,
                     .saturates = d.has("satfinite")};
  if (a.element > MmaElement::kU8 || bits_of(a.element) != bits_of(b.element)) d.unsupported();
  const uint32_t columns = take_columns(d, a.depth());
  const bool from_registers = d.parts(1).size() == 4;
  const size_t per_node = half_sums ? 2 : 4;
  if (!from_registers && d.parts(1).size() != 1) d.unsupported();
  if (d.parts(0).size() != columns / kColumnsPerStep * per_node) d.unsupported();
  if (d.operand_count() > 4) {
    a.negated = d.immediate(4) != 1;
    b.negated = d.immediate(5) != 1;
  }
  if (d.operand_count() > 6 && a.element_bytes() == 2) {
    a.transposed = !from_registers && d.immediate(6) != 0;
    b.transposed = d.immediate(d.operand_count() - 1) != 0;
  }

  const std::vector<Reg> a_fragment = emit_a(d, a);
  const Reg descriptor = d.input(2, Type::kB64);
  const Reg keeps_sums = d.input(3, Type::kPred);
  b.first_column = static_cast<uint16_t>(columns);
  d.emit({.handler = watch_operand<true>,
          .inputs = {descriptor},
          .mode = std::bit_cast<uint32_t>(b),
          .effect = Effect::kOrdered});
  for (uint32_t column = 0; column < columns; column += kColumnsPerStep) {
    b.first_column = static_cast<uint16_t>(column);
    Node node{.handler = multiply_in_group,
              .inputs = a_fragment,
              .mode = std::bit_cast<uint32_t>(form),
              .effect = Effect::kPinned,
              .makes_sums = true};
    std::ranges::copy(emit_load(d, Vectorised<&load_b>::select(), 2, descriptor, b),
                      std::back_inserter(node.inputs));
    for (const Operand& sum : d.parts(0).subspan(column / kColumnsPerStep * per_node, per_node)) {
      node.outputs.push_back(d.output(sum, Type::kB32));
      node.inputs.push_back(d.input(sum, Type::kB32));
    }
    node.inputs.push_back(keeps_sums);
    d.emit(std::move(node));
  }
  d.emit({.handler = record_product,
          .cost = cost_of(OpClass::kGroupTensor),
          .mode = (columns / 4 + (from_registers ? 0 : kRows)) * kDepthBytes,
          .effect = Effect::kOrdered,
          .memory = from_registers ? MemoryInfo{} : MemoryInfo{Space::kShared},
          .parameter = kRows * columns * kDepthBytes / 2,
          .operations = static_cast<uint16_t>(columns * a.depth())});
}

void decode_group_instruction(Decoder& d) {
  if (d.mentions("sp")) d.unsupported("sparse products run through mma.sp only");
  d.has("sync");
  d.has("aligned");
  enum Action : uint8_t { kProduct, kProductFence, kCommit, kWait };
  const uint32_t action = d.choose_one({"mma_async", "fence", "commit_group", "wait_group"});
  if (action == kProduct) return decode_group_product(d);
  if (action == kWait) {
    // Programs rely on a product's being over for the whole group, and then overwrite its operands.
    d.emit({.handler =
                [](const Op& op, Warp& warp) {
                  warp.barrier = {kProductBarrier};
                  warp.cooperation.products_left_pending = op.mode;
                },
            .mode = static_cast<uint32_t>(d.immediate(0)),
            .effect = Effect::kOrdered});
    d.end_block({.exit = Block::Exit::kBarrier}, {}, {});
  }
  if (action != kProductFence)
    return emit_group_control<&Cooperation::products, GroupKind::kProducts>(d, action == kCommit);
  d.emit({.cost = cost_of(OpClass::kIntegerAdd), .effect = Effect::kOrdered});
}

}  // namespace

std::vector<Opcode> wgmma_opcodes() { return {{"wgmma", decode_group_instruction}}; }

}  // namespace memwarp::ptx
