#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>
#include "common/error.hpp"
#include "common/expression.hpp"
#include "hwmodels/config/loader.hpp"
#include "kernels/sparse/sparse_matrix.hpp"
#include "kernels/weights/packed_layer.hpp"
#include "sim/llm/model_weights.hpp"
#include "sim/study/run_timing.hpp"
#include "traces/file/compressed_stream.hpp"
#include "traces/file/format.hpp"
#include "traces/file/trace_io.hpp"
#include "traces/ptx/compile/fat_binary.hpp"
#include "traces/ptx/kernel_launch.hpp"
#include "validation/profile.hpp"

namespace memwarp::test {
namespace {

fs::path as_file(std::string_view bytes, const char* name = "input") {
  static const TemporaryFolder folder;
  write_file(folder.path() / name, bytes);
  return folder.path() / name;
}

/// Times the first blocks only, for a grid of any size is legal.
void time_briefly(LaunchInfo launch, BlockSource& blocks) {
  static const GpuConfig config =
      load_gpu("h100", {{"sm.count", "2"}, {"l2.size", "64KiB"}, {"dram.bus_bits", "128"}});
  if (launch.grid.count() > 4) launch.grid = {4};
  RunTiming(config, {}).time(launch, blocks, 1);
}

/// Parses, lowers, executes and times the first kernel, with a buffer for each parameter of 8 bytes.
void run_ptx(std::string_view text) {
  const auto module = std::make_shared<ptx::Module>(ptx::parse_module(text, "fuzz.ptx"));
  const auto function = std::ranges::find_if(
      module->functions, [](const ptx::Function& one) { return one.is_kernel && one.has_body; });
  if (function == module->functions.end()) throw InputError("no kernel");
  DeviceMemory memory(1 << 22);
  ptx::LaunchRequest request{.grid = {2}, .block = {64}, .dynamic_shared_bytes = 4096};
  const Buffer& buffer = memory.allocate("buffer", 1 << 14);
  for (const ptx::Variable& parameter : function->parameters)
    request.arguments.push_back(
        parameter.bytes == 8
            ? ptx::Argument::pointer(buffer)
            : ptx::Argument{"value", std::vector(std::min<size_t>(parameter.bytes, 256), std::byte{1})});
  ptx::LoadedModule loaded(module, memory);
  static const FileHandle nowhere(std::fopen("/dev/null", "we"));
  ptx::KernelLaunch launch({.module = module,
                            .function = &*function,
                            .name = "k",
                            .architecture = 90,
                            .resources = {.registers = 32}},
                           loaded, memory, request, {2000, true, nowhere.get()});
  time_briefly(launch.info(), launch.blocks());
}

/// A native trace is given by its body, for no mutation of a compressed one would pass the checksum.
void run_trace(std::string_view bytes) {
  const fs::path path = as_file(bytes);
  if (bytes.substr(std::min<size_t>(bytes.size(), 4)).starts_with("{")) {
    AtomicFile file(path);
    file.write(trace_file::kMagic);
    file.write(&trace_file::kVersion, sizeof trace_file::kVersion);
    CompressedOutput body(file);
    body.write(bytes.data(), bytes.size());
    body.finish();
    file.write(trace_file::kEndMagic);
    file.commit();
  }
  const std::unique_ptr<TraceSource> trace = open_trace(path);
  while (const std::optional<LaunchInfo> launch = trace->next_launch()) {
    time_briefly(*launch, *trace);
    if (launch->grid.count() > 4) return;
  }
}

void find_formats(const ModelShape& shape, const ModelWeights& weights) {
  prefill_operations(shape, 64, 100);
  for (const Operation& product : decode_operations(shape, 2, 100)) {
    if (product.stored == 0) continue;
    for (const auto& share : weights.formats_of(product)) share.first.nearest();
  }
}

void run_model(std::string_view text) {
  const ModelConfig config = ModelConfig::of_json(text, "config.json");
  find_formats(shape_of(config), ModelWeights(config, {}));
}

void run_tensors(std::string_view bytes) {
  const Checkpoint file(as_file(bytes));
  for (const Tensor& tensor : file.tensors()) {
    if (!tensor.is_readable() || tensor.bytes() == 0) continue;
    const std::optional<PackedLayer> layer =
        describes_codes(tensor) ? std::nullopt : unpack_layer(file, tensor);
    std::vector<float> values(layer ? layer->cols : tensor.cols());
    for (const uint64_t row : {uint64_t{0}, (layer ? layer->rows : tensor.rows()) - 1})
      layer ? layer->read_row(row, values) : file.read_row(tensor, row, values);
  }
  if (file.lookup("token_embd.weight") == nullptr) return;
  const ModelShape shape = shape_of(ModelConfig::of_gguf(file));
  find_formats(shape, ModelWeights(file, shape));
}

void run_fat_binary(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  if (bytes.size() < 16 || ptx::fat_binary_bytes(bytes.first<16>()) > bytes.size())
    throw InputError("cut short");
  ptx::extract_ptx(bytes, 89);
}

}  // namespace

bool run_fuzz_target(std::string_view name, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> targets{
      {"ptx", run_ptx},
      {"trace", run_trace},
      {"tensors", run_tensors},
      {"fat_binary", run_fat_binary},
      {"expression",
       [](std::string_view text) {
         evaluate_expression(text, [](std::string_view word) { return std::ssize(word); });
       }},
      {"matrix",
       [](std::string_view text) {
         read_sparse_matrix(as_file(text, text.starts_with('2') ? "input.smtx" : "input"));
       }},
      {"model", run_model},
      {"profile", [](std::string_view text) { parse_profile(text, "fuzz.csv"); }}};
  try {
    targets.at(name)(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const KernelFault&) {
    return false;
  }
}

}  // namespace memwarp::test
