#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "common/half.hpp"
#include "common/small_float.hpp"
#include "kernels/formats/gguf_blocks.hpp"
#include "kernels/formats/gguf_grids.hpp"

// GGUF's types that are only read. Each function gives value `i` of a block. Numbers are offsets in bytes.
namespace memwarp {
namespace {

class StoredBlock {
 public:
  explicit StoredBlock(const std::byte* start) : bytes_(reinterpret_cast<const uint8_t*>(start)) {}

  template <class T>
  T read(int at) const {
    T value;
    std::memcpy(&value, bytes_ + at, sizeof value);
    return value;
  }
  int byte(int at) const { return bytes_[at]; }
  float half(int at) const { return F16::widen(read<uint16_t>(at)); }
  /// Of fields of `bits` each, which fill runs of `run` bytes: the low bits of all of a run's bytes first.
  int field(int at, int index, int bits, int run = 1) const {
    const int per_byte = 8 / bits;
    return byte(at + index / (run * per_byte) * run + index % run) >> (index / run % per_byte * bits) &
           ((1 << bits) - 1);
  }
  int factor(int at, int part, int kind) const { return six_bit_factor(bytes_ + at, part, kind); }

 private:
  const uint8_t* bytes_;
};

float times(float scale, int code) { return scale * static_cast<float>(code); }

float q4_1(StoredBlock b, int i) { return times(b.half(0), b.field(4, i, 4, 16)) + b.half(2); }
float q5_0(StoredBlock b, int i) {
  return times(b.half(0), (b.field(6, i, 4, 16) | b.field(2, i, 1) << 4) - 16);
}
float q5_1(StoredBlock b, int i) {
  return times(b.half(0), b.field(8, i, 4, 16) | b.field(4, i, 1) << 4) + b.half(2);
}
float q8_1(StoredBlock b, int i) { return times(b.read<float>(0), b.read<int8_t>(8 + i)); }
float q8_k(StoredBlock b, int i) { return times(b.read<float>(0), b.read<int8_t>(4 + i)); }
float q1_0(StoredBlock b, int i) { return times(b.half(0), 2 * b.field(2, i, 1) - 1); }

float q2_k(StoredBlock b, int i) {
  return times(times(b.half(80), b.byte(i / 16) & 15), b.field(16, i, 2, 32)) -
         times(b.half(82), b.byte(i / 16) >> 4);
}

float q3_k(StoredBlock b, int i) {
  const int scale = (b.field(96, i / 16, 4, 8) | b.field(104, i / 16, 2, 4) << 4) - 32;
  return times(times(b.half(108), scale), (b.field(32, i, 2, 32) | b.field(0, i, 1, 32) << 2) - 4);
}

float q5_k(StoredBlock b, int i) {
  return times(times(b.half(0), b.factor(4, i / 32, 0)), b.field(48, i, 4, 32) | b.field(16, i, 1, 32) << 4) -
         times(b.half(2), b.factor(4, i / 32, 1));
}

/// A byte is a fraction whose first digits in base 3 are codes: five in each of 48 bytes, and four in the
/// rest.
float tq1_0(StoredBlock b, int i) {
  const auto [first, at, run] = i < 160   ? std::array{0, 0, 32}
                                : i < 240 ? std::array{160, 32, 16}
                                          : std::array{240, 48, 4};
  const int shifted = b.byte(at + (i - first) % run) * std::array{1, 3, 9, 27, 81}[(i - first) / run] % 256;
  return times(b.half(52), shifted * 3 / 256 - 1);
}

float tq2_0(StoredBlock b, int i) { return times(b.half(64), b.field(0, i, 2, 32) - 1); }

/// ggml knows no NaN among the scales of these two.
float mxfp4(StoredBlock b, int i) {
  return static_cast<float>(std::ldexp(kE2m1.decode(b.field(1, i, 4, 16)), b.byte(0) - 127));
}

float nvfp4(StoredBlock b, int i) {
  constexpr FloatFormat kScale{4, 3, false, false};
  const double scale = b.byte(i / 16) == 0x7f ? 0 : kScale.decode(b.byte(i / 16) & 0x7f);
  return static_cast<float>(scale * kE2m1.decode(b.field(4, i, 4, 8)));
}

constexpr std::array kIq4Levels{-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

float iq4_nl(StoredBlock b, int i) { return times(b.half(0), kIq4Levels[b.field(2, i, 4, 16)]); }

float iq4_xs(StoredBlock b, int i) {
  const int scale = (b.field(4, i / 32, 4) | b.field(2, i / 32, 2) << 4) - 32;
  return times(times(b.half(0), scale), kIq4Levels[b.field(8, i, 4, 16)]);
}

/// The step times an odd number, times a level of a grid with its sign.
float on_grid(float step, uint32_t scale, int level, int negative) {
  return times(times(step, 2 * static_cast<int>(scale) + 1), negative != 0 ? -level : level);
}

/// Of eight signs the low seven are stored, and an even count of them is negative.
int even_sign(uint32_t signs, int i) {
  return i % 8 < 7 ? static_cast<int>(signs >> i % 8 & 1) : std::popcount(signs & 0x7f) % 2;
}

float iq2_xxs(StoredBlock b, int i) {
  const auto word = b.read<uint32_t>(6 + i / 32 * 8);
  return on_grid(b.half(0) / 8, word >> 28, iq2_xxs_grid()[b.byte(2 + i / 32 * 8 + i / 8 % 4)][i % 8],
                 even_sign(word >> i / 8 % 4 * 7, i));
}

float iq2_xs(StoredBlock b, int i) {
  const auto word = b.read<uint16_t>(2 + i / 8 * 2);
  return on_grid(b.half(0) / 8, b.field(66, i / 16, 4), iq2_xs_grid()[word % 512][i % 8],
                 even_sign(word / 512, i));
}

float iq2_s(StoredBlock b, int i) {
  return on_grid(b.half(0) / 8, b.field(74, i / 16, 4),
                 iq2_s_grid()[b.byte(2 + i / 8) | b.field(66, i / 8, 2) << 8][i % 8], b.field(34, i, 1));
}

float iq3_xxs(StoredBlock b, int i) {
  const auto word = b.read<uint32_t>(66 + i / 32 * 4);
  return on_grid(b.half(0) / 4, word >> 28, iq3_xxs_grid()[b.byte(2 + i / 4)][i % 4],
                 even_sign(word >> i / 8 % 4 * 7, i));
}

float iq3_s(StoredBlock b, int i) {
  return on_grid(b.half(0), b.field(106, i / 32, 4),
                 iq3_s_grid()[b.byte(2 + i / 4) | b.field(66, i / 4, 1) << 8][i % 4], b.field(74, i, 1));
}

/// -1, 0 or 1, an eighth higher or lower.
float shifted_level(int index, int i, int is_lower) {
  return static_cast<float>(iq1_s_grid()[index][i % 8]) + (is_lower != 0 ? -0.125F : 0.125F);
}

float iq1_s(StoredBlock b, int i) {
  const int word = b.read<uint16_t>(34 + i / 32 * 2);
  return times(b.half(0), 2 * (word >> 12 & 7) + 1) *
         shifted_level(b.byte(2 + i / 8) | (word >> i / 8 % 4 * 3 & 7) << 8, i, word >> 15);
}

/// The step lies in the top four bits of the four words of scales.
float iq1_m(StoredBlock b, int i) {
  uint32_t step = 0;
  for (int word = 0; word < 4; ++word) step |= b.byte(49 + 2 * word) >> 4 << 4 * word;
  const int scale = b.read<uint16_t>(48 + i / 64 * 2) >> i / 16 % 4 * 3 & 7;
  const int high = b.field(32, i / 8, 4);
  return times(F16::widen(step), 2 * scale + 1) *
         shifted_level(b.byte(i / 8) | (high & 7) << 8, i, high >> 3);
}

template <float (*Value)(StoredBlock, int), uint32_t Type, int Values, uint32_t Bytes>
Format read_only(const char* name) {
  static constexpr BlockCodec kCodec{"", Type, Bytes, nullptr, [](const std::byte* block, float* values) {
                                       for (int i = 0; i < Values; ++i)
                                         values[i] = Value(StoredBlock(block), i);
                                     }};
  return {.name = name, .fixed_group = Values, .block = &kCodec};
}

}  // namespace

const Format* find_gguf_format(uint32_t type) {
  static const std::vector<Format> others{
      read_only<q4_1, 3, 32, 20>("q4_1"),         read_only<q5_0, 6, 32, 22>("q5_0"),
      read_only<q5_1, 7, 32, 24>("q5_1"),         read_only<q8_1, 9, 32, 40>("q8_1"),
      read_only<q2_k, 10, 256, 84>("q2_k"),       read_only<q3_k, 11, 256, 110>("q3_k"),
      read_only<q5_k, 13, 256, 176>("q5_k"),      read_only<q8_k, 15, 256, 292>("q8_k"),
      read_only<iq2_xxs, 16, 256, 66>("iq2_xxs"), read_only<iq2_xs, 17, 256, 74>("iq2_xs"),
      read_only<iq3_xxs, 18, 256, 98>("iq3_xxs"), read_only<iq1_s, 19, 256, 50>("iq1_s"),
      read_only<iq4_nl, 20, 32, 18>("iq4_nl"),    read_only<iq3_s, 21, 256, 110>("iq3_s"),
      read_only<iq2_s, 22, 256, 82>("iq2_s"),     read_only<iq4_xs, 23, 256, 136>("iq4_xs"),
      read_only<iq1_m, 29, 256, 56>("iq1_m"),     read_only<tq1_0, 34, 256, 54>("tq1_0"),
      read_only<tq2_0, 35, 256, 66>("tq2_0"),     read_only<mxfp4, 39, 32, 17>("mxfp4"),
      read_only<nvfp4, 40, 64, 36>("nvfp4"),      read_only<q1_0, 41, 128, 18>("q1_0"),
  };
  for (const std::vector<Format>* formats : {&all_formats(), &others}) {
    for (const Format& format : *formats) {
      if (format.block != nullptr && format.block->gguf_type == type) return &format;
    }
  }
  return nullptr;
}

}  // namespace memwarp
