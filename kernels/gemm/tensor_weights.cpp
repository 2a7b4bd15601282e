#include "kernels/gemm/tensor_weights.hpp"

#include <cmath>
#include <cstring>

#include "common/error.hpp"
#include "traces/ptx/execute/dispatch.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kStrips = 8;
constexpr uint64_t kChunkBytes = 16;

/// A row's place in its band.
struct RowPlace {
  explicit RowPlace(uint64_t row)
      : band(row / TensorWeights::kBandRows), strip(row / 16 % kStrips), g(row % 8), half(row / 8 % 2) {}
  uint64_t band;
  uint64_t strip;
  uint64_t g;
  uint64_t half;
};

/// Keeps the two largest of each four values. `places` gets their positions, as the two halves of a nibble.
void prune(std::span<const float> dense, std::span<float> kept, std::span<uint8_t> places) {
  for (size_t quad = 0; quad < places.size(); ++quad) {
    // Without branches, which would be taken at random. Of equal values the earlier one wins.
    const float a = dense[4 * quad];
    const float b = dense[4 * quad + 1];
    const float c = dense[4 * quad + 2];
    const float d = dense[4 * quad + 3];
    const auto beats = [](float one, float later) {
      return static_cast<int>(std::abs(one) >= std::abs(later));
    };
    const bool keeps_a = beats(a, b) + beats(a, c) + beats(a, d) >= 2;
    const bool keeps_b = 1 - beats(a, b) + beats(b, c) + beats(b, d) >= 2;
    const bool keeps_c = 2 - beats(a, c) - beats(b, c) + beats(c, d) >= 2;
    const bool keeps_d = beats(a, d) + beats(b, d) + beats(c, d) <= 1;
    const float first_later = keeps_b ? b : c;
    const float second_earlier = keeps_c ? c : b;
    kept[2 * quad] = keeps_a ? a : first_later;
    kept[2 * quad + 1] = keeps_d ? d : second_earlier;
    const int first = keeps_a ? 0 : keeps_b ? 1 : 2;
    const int second = keeps_d ? 3 : keeps_c ? 2 : 1;
    places[quad] = static_cast<uint8_t>(first | second << 2);
  }
}

void spread(std::span<const float> kept, std::span<const uint8_t> places, std::span<float> dense) {
  std::ranges::fill(dense, 0.0F);
  for (size_t quad = 0; quad < places.size(); ++quad) {
    dense[4 * quad + (places[quad] & 3)] = kept[2 * quad];
    dense[4 * quad + (places[quad] >> 2)] = kept[2 * quad + 1];
  }
}

void store_metadata(const TensorWeights& matrix, RowPlace at, std::span<const uint8_t> places) {
  // Lane 4g + t has columns 16t to 16t + 15 of the 64: those of row g in its low half, and of row g + 8
  // above.
  for (uint64_t piece = 0; piece < places.size() / 4; ++piece) {
    const uint64_t unit = at.band * (matrix.padded_cols / 64) + piece / 4;
    const uint8_t* four = &places[4 * piece];
    matrix.metadata
        ->as<uint16_t>()[((unit * kStrips + at.strip) * kWarpSize + 4 * at.g + piece % 4) * 2 + at.half] =
        static_cast<uint16_t>(four[0] | four[1] << 4 | four[2] << 8 | four[3] << 12);
  }
}

void quantize_row(const TensorWeights& matrix, uint64_t row, std::span<float> values,
                  std::span<uint32_t> codes) {
  if (matrix.group == 0) {
    Format with_wide_scale = *matrix.format;
    with_wide_scale.scale = matrix.scales != nullptr ? ScaleType::kF32 : ScaleType::kNone;
    return Quantizer{&with_wide_scale}.quantize(
        values, codes, matrix.scales != nullptr ? matrix.scales->data + row * sizeof(float) : nullptr);
  }
  const RowPlace at(row);
  const uint64_t groups = matrix.padded_cols / matrix.group;
  const uint64_t members = values.size() / groups;
  for (uint64_t group = 0; group < groups; ++group) {
    const uint64_t index = (((at.band * groups + group) * kStrips + at.strip) * 8 + at.g) * 2 + at.half;
    Quantizer{matrix.format}.quantize(values.subspan(group * members, members),
                                      codes.subspan(group * members),
                                      matrix.scales->data + index * sizeof(uint16_t));
  }
}

/// Lane 4g + t needs columns 2t and 2t + 1 of every eight, so those make up word t of each chunk.
void store_prepacked(const TensorWeights& matrix, RowPlace at, std::span<const uint32_t> codes) {
  const uint64_t pairs = 16 / matrix.bits();
  std::vector<uint32_t> ordered(codes.size());
  for (size_t first = 0; first < codes.size(); first += 8 * pairs) {
    for (size_t pair = 0; pair < pairs; ++pair) {
      for (size_t word = 0; word < 4; ++word)
        std::memcpy(&ordered[first + 2 * (word * pairs + pair)], &codes[first + 2 * (4 * pair + word)],
                    2 * sizeof(uint32_t));
    }
  }
  std::vector<uint32_t> words(codes.size() / (2 * pairs));
  pack_words(matrix.format->element, ordered, reinterpret_cast<std::byte*>(words.data()));
  const uint64_t slabs = words.size() / 8;
  for (uint64_t word = 0; word < words.size(); ++word) {
    const uint64_t lane =
        ((at.band * slabs + word / 8) * kStrips + at.strip) * kWarpSize + 4 * at.g + word % 4;
    matrix.weights->as<uint32_t>()[4 * lane + word / 4 % 2 * 2 + at.half] = words[word];
  }
}

}  // namespace

TensorWeights::TensorWeights(Parameters& parameters, const Weights& source, bool is_sparse, bool is_prepacked)
    : format(&find_format(parameters.text("format"))),
      sparse(is_sparse),
      prepacked(is_prepacked),
      rows(source.rows()),
      padded_rows(round_up(rows, kBandRows)) {
  if (is_integer(format->element)) {
    group = parameters.number("group");
    if (group != 0 && (!std::has_single_bit(group) || group < chunk_cols()))
      throw InputError("group is {}, but here {} needs 0 or a power of two from {} up", group, format->name,
                       chunk_cols());
  }
  parameters.settle("group", group, "on tensor cores only integer formats have groups");
  padded_cols = round_up(source.cols(), std::max(group, kMaxTileCols));
}

uint64_t TensorWeights::fill(const Weights& source, const BuildContext& context, const Product& product) {
  DeviceMemory& memory = context.memory;
  weights = &memory.allocate("weights", weight_bytes());
  if (format->scale != ScaleType::kNone)
    scales = &memory.allocate(
        "scales", padded_rows * (group == 0 ? sizeof(float) : padded_cols / group * sizeof(uint16_t)));
  if (sparse) metadata = &memory.allocate("metadata", padded_rows * padded_cols / 8);
  context.fill([matrix = *this, source, product, threads = context.threads] {
    for_each_band(matrix.padded_rows, threads,
                  [&](uint64_t first, uint64_t end) { matrix.pack_rows(source, product, first, end); });
  });
  return weights->bytes + (scales != nullptr ? scales->bytes : 0) +
         (metadata != nullptr ? metadata->bytes : 0);
}

void TensorWeights::pack_rows(const Weights& source, const Product& product, uint64_t first,
                              uint64_t end) const {
  std::vector<float> dense(padded_cols);
  std::vector<float> kept(sparse ? padded_cols / 2 : 0);
  std::vector<uint8_t> places(kept.size() / 2);
  const std::span<float> stored = sparse ? kept : dense;
  std::vector<uint32_t> codes(stored.size());
  for (uint64_t row = first; row < end; ++row) {
    if (row < rows) {
      source.read_row(row, dense);
      product.add_exact_row(row, dense);
    } else {
      std::ranges::fill(dense, 0.0F);
    }
    ptx::Vectorised<&prune>::select()(dense, kept, places);
    store_metadata(*this, RowPlace(row), places);
    quantize_row(*this, row, stored, codes);
    if (sparse) spread(kept, places, dense);
    if (row < rows) product.add_stored_row(row, dense);
    if (prepacked) {
      store_prepacked(*this, RowPlace(row), codes);
    } else {
      pack_words(format->element, codes, weights->data + row * (padded_cols / chunk_cols() * kChunkBytes));
    }
  }
}

}  // namespace memwarp
