#include <array>

#include "common/small_float.hpp"
#include "traces/ptx/instructions/mma.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

// The `mma` of sm_120 on floats of 4, 6 and 8 bits, with or without a scale for each block of a row.
namespace memwarp::ptx {
namespace {

constexpr int kTallRows = 16;
constexpr int kProductColumns = 8;
constexpr int kLongestDepth = 64;

// Where the operands start. A scale's register is followed by its two selectors.
constexpr int kFirstOfA = 4;
constexpr int kFirstOfB = 8;
constexpr int kFirstAddend = 10;
constexpr int kScalesOfA = 14;
constexpr int kScalesOfB = 17;

/// In the order of take_narrow_type(), and then the scales'.
enum class NarrowType : uint8_t {
  kFp8E4m3,
  kFp8E5m2,
  kFp6E3m2,
  kFp6E2m3,
  kFp4InByte,
  kFp4,
  kScaleE8m0,
  kScaleE4m3
};

struct NarrowForm {
  NarrowType a;
  NarrowType b;
  NarrowType scale;
  uint8_t scales_per_row;
};

using ByteValues = std::array<float, 256>;

const ByteValues& byte_values(NarrowType type) {
  static const auto tables = [] {
    std::array<ByteValues, 8> all{};
    for (uint32_t bits = 0; bits < all.front().size(); ++bits) {
      // Alone in a byte, four bits lie two from its low end.
      const std::array values{kE4m3.decode(bits), kE5m2.decode(bits),       kE3m2.decode(bits),
                              kE2m3.decode(bits), kE2m1.decode(bits >> 2),  kE2m1.decode(bits),
                              decode_e8m0(bits),  kE4m3.decode(bits & 0x7f)};
      for (size_t index = 0; index < all.size(); ++index)
        all[index][bits] = static_cast<float>(values[index]);
    }
    return all;
  }();
  return tables[static_cast<size_t>(type)];
}

/// The rows of A, or the columns of B, with k as the outer index.
template <int Rows>
using Factors = std::array<std::array<float, Rows>, kLongestDepth>;

template <int Rows>
void read_factors(const Op& op, const Warp& warp, int first, NarrowType type, Factors<Rows>& factors) {
  const ByteValues& values = byte_values(type);
  const int bits = type == NarrowType::kFp4 ? 4 : 8;
  const int per_register = 32 / bits;
  for (int index = 0; index < Rows / 4; ++index) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto word = read_lane<uint32_t>(warp.row(op, first + index), lane);
      const int row = index % (Rows / 8) * 8 + lane / 4;
      const int k = (index / (Rows / 8) * 4 + lane % 4) * per_register;
      for (int part = 0; part < per_register; ++part)
        factors[k + part][row] = values[(word >> part * bits) & 0xff];
    }
  }
}

/// One selector picks a lane of each four, or for A a pair, and the other the first byte of its register.
template <int Rows>
std::array<float, Rows> read_scales(const Op& op, const Warp& warp, int first, NarrowType type, int block) {
  const uint32_t byte = (read_lane<uint32_t>(warp.row(op, first + 1), 0) + block) % 4;
  const uint32_t thread = read_lane<uint32_t>(warp.row(op, first + 2), 0) * (Rows / 8) % 4;
  std::array<float, Rows> scales{};
  for (int row = 0; row < Rows; ++row)
    scales[row] = byte_values(
        type)[(read_lane<uint32_t>(warp.row(op, first), row % 8 * 4 + thread + row / 8) >> 8 * byte) & 0xff];
  return scales;
}

void multiply_narrow(const Op& op, Warp& warp) {
  require_whole_warp(op, warp);
  if (warp.lanes == 0) return;
  const auto form = std::bit_cast<NarrowForm>(op.mode);
  Factors<kTallRows> a;
  Factors<kProductColumns> b;
  read_factors<kTallRows>(op, warp, kFirstOfA, form.a, a);
  read_factors<kProductColumns>(op, warp, kFirstOfB, form.b, b);
  const int blocks = std::max<int>(form.scales_per_row, 1);
  const int block_depth = (form.a == NarrowType::kFp4 ? kLongestDepth : kLongestDepth / 2) / blocks;
  std::array<std::array<double, kTallRows>, kProductColumns> products{};
  for (int block = 0; block < blocks; ++block) {
    std::array<float, kTallRows> row_scales{};
    std::array<float, kProductColumns> column_scales{};
    row_scales.fill(1);
    column_scales.fill(1);
    if (form.scales_per_row != 0) {
      row_scales = read_scales<kTallRows>(op, warp, kScalesOfA, form.scale, block);
      column_scales = read_scales<kProductColumns>(op, warp, kScalesOfB, form.scale, block);
    }
    for (int column = 0; column < kProductColumns; ++column) {
      std::array<float, kTallRows> sums{};
      for (int k = block * block_depth; k < (block + 1) * block_depth; ++k) {
        for (int row = 0; row < kTallRows; ++row) sums[row] += a[k][row] * b[k][column];
      }
      for (int row = 0; row < kTallRows; ++row)
        products[column][row] += double{sums[row]} * row_scales[row] * column_scales[column];
    }
  }
  std::array<std::array<float, kWarpSize>, kFirstOfA> results{};
  for (int index = 0; index < kFirstOfA; ++index) {
    for (int lane = 0; lane < kWarpSize; ++lane)
      results[index][lane] = static_cast<float>(products[lane % 4 * 2 + index % 2][index / 2 * 8 + lane / 4] +
                                                read_lane<float>(warp.row(op, kFirstAddend + index), lane));
  }
  for (int index = 0; index < kFirstOfA; ++index)
    std::memcpy(warp.row(op, index), &results[index], kRowBytes);
}

NarrowType take_narrow_type(Decoder& d, bool is_packed) {
  const auto type = static_cast<NarrowType>(d.choose_one({"e4m3", "e5m2", "e3m2", "e2m3", "e2m1"}));
  if (is_packed && type != NarrowType::kFp4InByte) d.unsupported();
  return is_packed ? NarrowType::kFp4 : type;
}

NarrowForm take_narrow_form(Decoder& d, bool is_scaled, bool is_packed) {
  if (!d.has(is_packed ? "m16n8k64" : "m16n8k32") || !d.has("sync") || !d.has("aligned") || !d.has("row") ||
      !d.has("col") || !d.has("f32") || !d.has("f32") || d.has("block_scale") != is_scaled)
    d.unsupported();
  NarrowForm form{take_narrow_type(d, is_packed), take_narrow_type(d, is_packed)};
  if (!is_scaled) return form;
  form.scale = d.choose_one({"ue8m0", "ue4m3"}) == 0 ? NarrowType::kScaleE8m0 : NarrowType::kScaleE4m3;
  form.scales_per_row =
      1 << d.choose({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X"}).value_or(is_packed ? 1 : 0);
  return form;
}

}  // namespace

bool decode_narrow_mma(Decoder& d) {
  const auto kind = d.choose({"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  if (!kind) return false;
  const bool is_scaled = *kind != 0;
  const bool is_packed = *kind >= 2;
  // A GeForce halves its rate for fp32 sums, but not with scales.
  Node node{.handler = Vectorised<&multiply_narrow>::select(),
            .cost = cost_of(is_scaled ? OpClass::kTensorNarrow : OpClass::kTensor),
            .mode = std::bit_cast<uint32_t>(take_narrow_form(d, is_scaled, is_packed)),
            .effect = Effect::kPinned};
  node.lane_check = require_whole_warp;
  node.parameter = kTallRows * kProductColumns * 16;  // As long as an m16n8k16, whose A has as many bits.
  node.operations = 2 * kTallRows * kProductColumns * (is_packed ? 64 : 32) / kWarpSize;
  for (size_t operand = 0; const size_t registers : {4, 4, 2, 4}) {
    if (d.parts(operand).size() != registers) d.unsupported();
    for (const Operand& part : d.parts(operand)) {
      if (operand == 0) node.outputs.push_back(d.output(part, Type::kB32));
      if (operand != 0) node.inputs.push_back(d.input(part, operand == 3 ? Type::kF32 : Type::kB32));
    }
    ++operand;
  }
  for (size_t operand = 4; is_scaled && operand < 8; operand += 2) {
    node.inputs.push_back(d.input(operand, Type::kB32));
    if (d.parts(operand + 1).size() != 2) d.unsupported();
    for (const Operand& selector : d.parts(operand + 1)) node.inputs.push_back(d.input(selector, Type::kU16));
  }
  d.emit(std::move(node));
  return true;
}

}  // namespace memwarp::ptx
