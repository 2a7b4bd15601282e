#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace memwarp::ptx {

// clang-format off
enum class Type : uint8_t {
  kPred, kB8, kB16, kB32, kB64, kB128, kU8, kU16, kU32, kU64, kS8, kS16, kS32, kS64, kU16x2, kS16x2,
  kF16, kF16x2, kBf16, kBf16x2, kTf32, kF32, kF64, kF32x2, kE4m3x2, kE5m2x2, kE3m2x2, kE2m3x2, kE2m1x2,
  kUe8m0x2,
};

struct TypeInfo {
  std::string_view name;
  int bits;
};
constexpr std::array kTypes = std::to_array<TypeInfo>({
    {"pred", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
    {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64},
    {"u16x2", 32}, {"s16x2", 32}, {"f16", 16}, {"f16x2", 32}, {"bf16", 16}, {"bf16x2", 32}, {"tf32", 32},
    {"f32", 32}, {"f64", 64}, {"f32x2", 64}, {"e4m3x2", 16}, {"e5m2x2", 16}, {"e3m2x2", 16}, {"e2m3x2", 16},
    {"e2m1x2", 8}, {"ue8m0x2", 16},
});
// clang-format on

constexpr int bits_of(Type type) { return kTypes[static_cast<size_t>(type)].bits; }
constexpr int bytes_of(Type type) { return bits_of(type) / 8; }
constexpr bool is_signed(Type type) { return type >= Type::kS8 && type <= Type::kS64; }
constexpr bool is_float(Type type) { return type >= Type::kF16; }
/// f16 or bf16, alone or in a pair.
constexpr bool is_half(Type type) { return type >= Type::kF16 && type <= Type::kBf16x2; }
constexpr bool is_half_pair(Type type) { return type == Type::kF16x2 || type == Type::kBf16x2; }
constexpr bool is_bfloat(Type type) { return type == Type::kBf16 || type == Type::kBf16x2; }

constexpr std::optional<Type> find_type(std::string_view name) {
  for (size_t index = 0; index < kTypes.size(); ++index) {
    if (kTypes[index].name == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

}  // namespace memwarp::ptx
