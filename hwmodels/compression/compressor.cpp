#include "hwmodels/compression/compressor.hpp"

#include <algorithm>
#include <stdexcept>

#include "common/error.hpp"
#include "common/text.hpp"
#include "hwmodels/config/names.hpp"

namespace memwarp {
namespace {

std::deque<Compressor>& registry() {
  static std::deque<Compressor> compressors = builtin_compressors();
  return compressors;
}

/// Lines as they often are: constant, rising, sparse or small, and each also with one word out of place.
std::vector<std::vector<uint32_t>> trial_units() {
  constexpr uint32_t kWords = 32;
  std::vector<std::vector<uint32_t>> units;
  for (const uint32_t first : {0U, 1U, 0x3f800000U, 0x7ffffff0U, ~0U}) {
    for (const uint32_t step : {0U, 1U, 0x100U, 0x9e3779b9U}) {
      for (const uint32_t period : {1U, 4U}) {
        std::vector<uint32_t> unit(kWords);
        for (uint32_t index = 0; index < kWords; index += period) unit[index] = first + index * step;
        units.push_back(unit);
        unit.back() ^= 0x80010001;
        units.push_back(unit);
      }
    }
  }
  return units;
}

}  // namespace

void require_lossless(const Compressor& compressor, std::span<const uint32_t> words, const BitWriter& code) {
  std::vector<uint32_t> decoded(words.size());
  BitReader reader(code.words());
  bool overruns = false;
  try {
    compressor.decode(reader, decoded);
  } catch (const std::out_of_range&) {
    overruns = true;
  }
  if (overruns || reader.bits_taken() > code.bits())
    throw InputError("the compressor '{}' does not decode: it reads more than the {} bits that it wrote",
                     compressor.name, code.bits());
  if (const auto [word, other] = std::ranges::mismatch(words, decoded); word != words.end())
    throw InputError(
        "the compressor '{}' does not decode: word {} of a unit is {:#x}, and comes back as {:#x}",
        compressor.name, word - words.begin(), *word, *other);
}

const std::deque<Compressor>& all_compressors() { return registry(); }

std::vector<std::string> compressor_names() {
  std::vector<std::string> names(registry().size());
  std::ranges::transform(registry(), names.begin(), &Compressor::name);
  return names;
}

const Compressor* find_compressor(std::string_view name) {
  const auto found = std::ranges::find(registry(), name, &Compressor::name);
  return found == registry().end() ? nullptr : &*found;
}

void register_compressor(Compressor compressor) {
  if (find_compressor(compressor.name) != nullptr)
    throw InputError("a compressor is named '{}' already", compressor.name);
  require_config_can_name("compressor", compressor.name);
  if (compressor.encode == nullptr || compressor.decode == nullptr)
    throw InputError("the compressor '{}' needs both an encoder and a decoder", compressor.name);
  if (compressor.mode_bits > kMaxModeBits)
    throw InputError("the compressor '{}' has {} mode bits, but a header has room for {}", compressor.name,
                     compressor.mode_bits, kMaxModeBits);
  for (const std::vector<uint32_t>& unit : trial_units()) {
    if (BitWriter code; compressor.encode(unit, code)) require_lossless(compressor, unit, code);
  }
  compressor.is_built_in = false;
  registry().push_back(std::move(compressor));
}

}  // namespace memwarp
