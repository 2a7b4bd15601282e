#include "sim/study/compressibility.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <span>

#include "common/parallel.hpp"
#include "common/text.hpp"
#include "hwmodels/compression/unit_coder.hpp"
#include "kernels/weights/checkpoint.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kUnitsPerRead = 1 << 10;

/// Runs of neighbouring units, one from each equal stretch of a tensor.
struct UnitSample {
  uint64_t unit_bytes;
  uint64_t units;
  uint64_t run_units;
  uint64_t runs;

  uint64_t taken() const { return std::min(units, runs * run_units); }
  /// Anywhere in its stretch, so that the sample cannot fall into step with the rows.
  uint64_t first_unit(uint64_t run) const {
    if (taken() == units) return run * run_units;
    const auto start = static_cast<uint64_t>(Uint128{run} * units / runs);
    const auto end = static_cast<uint64_t>(Uint128{run + 1} * units / runs);
    return start + random_bits(1, run) % (end - start - run_units + 1);
  }
};

UnitSample choose_units(const Checkpoint& file, const Tensor& tensor, uint64_t unit_bytes, bool exact) {
  const uint64_t units = ceil_div(tensor.bytes(), unit_bytes);
  if (exact || units <= kSampledUnits)
    return {unit_bytes, units, kUnitsPerRead, ceil_div(units, kUnitsPerRead)};
  // A disk reads whole pages, so single units of each of a model's tensors would take all of its file.
  constexpr size_t kManyTensors = 32;
  const uint64_t run_units = file.tensors().size() > kManyTensors ? 16 : 1;
  return {unit_bytes, units, run_units, kSampledUnits / run_units};
}

/// For each coder, how many units of the runs from `first` to `end` it stores in each of its sizes.
std::vector<uint64_t> count_sizes(const Checkpoint& file, const Tensor& tensor, const UnitSample& sample,
                                  uint64_t first, uint64_t end, std::vector<UnitCoder> coders) {
  const std::vector<int> sizes = coders.front().sizes();
  std::vector<uint64_t> counts(coders.size() * sizes.size());
  std::vector<std::byte> bytes;
  for (uint64_t run = first; run < end; ++run) {
    const uint64_t offset = sample.first_unit(run) * sample.unit_bytes;
    bytes.resize(std::min(sample.run_units * sample.unit_bytes, tensor.bytes() - offset));
    file.read_bytes(tensor, offset, bytes);
    for (uint64_t at = 0; at < bytes.size(); at += sample.unit_bytes) {
      const std::span unit = std::span(bytes).subspan(at, std::min(sample.unit_bytes, bytes.size() - at));
      for (size_t coder = 0; coder < coders.size(); ++coder)
        ++counts[coder * sizes.size() +
                 (std::ranges::find(sizes, coders[coder].sectors(unit)) - sizes.begin())];
    }
  }
  return counts;
}

/// Fills a row for each coder. The units are read once for all of them.
void count_units(const Checkpoint& file, const Tensor& tensor, const std::vector<UnitCoder>& coders,
                 bool exact, int threads, std::span<Compressibility::Row> rows) {
  const std::vector<int>& sizes = coders.front().sizes();
  const UnitSample sample = choose_units(file, tensor, coders.front().unit_bytes(), exact);
  const uint64_t taken = sample.taken();
  std::vector<std::vector<uint64_t>> counts(std::min<uint64_t>(sample.runs, threads));
  parallel_for(counts.size(), threads, [&](size_t part) {
    counts[part] = count_sizes(file, tensor, sample, part * sample.runs / counts.size(),
                               (part + 1) * sample.runs / counts.size(), coders);
  });
  for (size_t coder = 0; coder < rows.size(); ++coder) {
    Compressibility::Row& row = rows[coder];
    uint64_t sectors = 0;
    for (size_t size = 0; size < sizes.size(); ++size) {
      uint64_t count = 0;
      for (const std::vector<uint64_t>& part : counts) count += part[coder * sizes.size() + size];
      row.shares.push_back(static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(taken, 1)));
      sectors += count * sizes[size];
    }
    if (taken != 0)
      row.stored_share = static_cast<double>(sectors) / static_cast<double>(taken * sizes.back());
  }
}

}  // namespace

Compressibility judge_compressibility(const fs::path& file, const std::vector<std::string>& tensors,
                                      const GpuConfig& config, bool exact, int threads) {
  const Checkpoint contents(file);
  Compressibility result{.unit_bytes = config.compression.unit_bytes};
  const std::vector<int> sizes = UnitCoder(config.compression, config.sector_bytes).sizes();
  for (const int sectors : sizes) result.ratios.push_back(1.0 * sizes.back() / sectors);

  std::vector<const Tensor*> chosen(tensors.size());
  std::ranges::transform(tensors, chosen.begin(),
                         [&](const std::string& name) { return &contents.find(name); });
  for (const Tensor& tensor : tensors.empty() ? std::span(contents.tensors()) : std::span<const Tensor>()) {
    if (tensor.is_readable()) {
      chosen.push_back(&tensor);
    } else {
      result.warnings.push_back(
          fmt::format("tensor '{}' is left out: its type, {}, cannot be read", tensor.name, tensor.type));
    }
  }
  std::vector<std::string> algorithms{join(config.compression.algorithms, "+")};
  std::ranges::remove_copy(compressor_names(), std::back_inserter(algorithms),
                           std::string(algorithms.front()));

  std::vector<UnitCoder> coders;
  for (CompressionConfig own = config.compression; const std::string& algorithm : algorithms) {
    own.algorithms = split_list(algorithm);
    coders.emplace_back(own, config.sector_bytes);
  }
  for (const Tensor* tensor : chosen) {
    for (const std::string& algorithm : algorithms)
      result.rows.push_back({tensor->name, tensor->type, tensor->bytes(), algorithm});
    count_units(contents, *tensor, coders, exact, threads, std::span(result.rows).last(coders.size()));
  }
  return result;
}

}  // namespace memwarp
