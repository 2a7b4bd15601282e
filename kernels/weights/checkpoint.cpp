#include "kernels/weights/checkpoint.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/half.hpp"
#include "common/small_float.hpp"
#include "common/text.hpp"
#include "kernels/user/npy.hpp"

namespace memwarp {
namespace {

Tensor npy_tensor(const fs::path& path) {
  const NpyReader reader(path);
  const ArrayShape& shape = reader.shape();
  if (shape.column_major && shape.dimensions.size() > 2)
    throw InputError("{}: an array in Fortran order may have two dimensions at most", path.string());
  return {.type = std::string(shape.type->name),
          .dimensions = shape.dimensions,
          .offset = reader.data_offset(),
          .plain = shape.type,
          .column_major = shape.column_major,
          .big_endian = reader.is_big_endian()};
}

template <class Word, class Widen>
void widen_all(const std::byte* from, std::span<float> values, Widen widen) {
  for (size_t index = 0; index < values.size(); ++index) {
    Word word;
    std::memcpy(&word, from + index * sizeof word, sizeof word);
    values[index] = widen(word);
  }
}

void read_coded(const Format& format, const std::byte* row, std::span<float> values) {
  if (format.block == nullptr) {
    std::vector<uint32_t> codes(values.size());
    std::transform(row, row + codes.size(), codes.begin(), std::to_integer<uint32_t>);
    return decode(format.element, codes, 1, 0, values);
  }
  std::vector<float> block(format.fixed_group);
  for (size_t first = 0; first < values.size(); first += block.size(), row += format.block->bytes) {
    format.block->dequantize(row, block.data());
    std::copy_n(block.begin(), std::min(block.size(), values.size() - first), &values[first]);
  }
}

}  // namespace

uint64_t Tensor::rows() const {
  return dimensions.empty()
             ? 1
             : std::accumulate(dimensions.begin(), dimensions.end() - 1, uint64_t{1}, std::multiplies<>());
}

uint64_t Tensor::row_bytes() const {
  return plain != nullptr ? cols() * plain->bytes : Quantizer{format}.code_bytes(cols());
}

Checkpoint::Checkpoint(const fs::path& path) : name_(path) {
  for (const fs::path& file : checkpoint_files(path)) add_file(file);
  if (files_.empty())
    throw InputError(
        "{}: the folder has no safetensors or GGUF file. PyTorch's .bin and .pt files are not read", name_);
  if (const auto parts = metadata_.numbers.find("split.count");
      parts != metadata_.numbers.end() && parts->second > static_cast<double>(files_.size()))
    throw InputError("{}: this is one of {} parts, which must be named like MODEL-00001-of-{:05}.gguf", name_,
                     parts->second, parts->second);
  for (const Tensor& tensor : tensors_) by_name_.push_back(&tensor);
  std::ranges::sort(by_name_, {}, &Tensor::name);
  if (const auto twice = std::ranges::adjacent_find(by_name_, {}, &Tensor::name); twice != by_name_.end())
    throw InputError("{}: it names '{}' twice", name_, (*twice)->name);
  if (std::ranges::none_of(tensors_, [](const Tensor& one) { return one.name.ends_with("qzeros"); })) return;
  for (const fs::path& config : {folder() / "config.json", folder() / "quantize_config.json"}) {
    std::error_code ignored;
    is_gptq_v2_ |= fs::is_regular_file(config, ignored) &&
                   read_text_file(config, kMaxModelConfigBytes).find("\"gptq_v2\"") != std::string::npos;
  }
}

void Checkpoint::add_file(const fs::path& path) {
  const std::span<const std::byte> bytes =
      files_.emplace_back(File{path, MappedFile(path), open_for_reading(path)}).mapped.bytes();
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const size_t first = tensors_.size();
  if (text.starts_with("GGUF")) {
    list_gguf(bytes, path, tensors_, metadata_);
  } else if (text.starts_with(NpyReader::kMagic)) {
    tensors_.push_back(npy_tensor(path));
  } else if (text.size() > sizeof(uint64_t) && text[sizeof(uint64_t)] == '{') {
    list_safetensors(bytes, path, tensors_);
  } else {
    throw InputError("{}: this is not a safetensors, GGUF or .npy file", path.string());
  }
  for (Tensor& tensor : std::span(tensors_).subspan(first)) {
    tensor.file = static_cast<uint32_t>(files_.size() - 1);
    check(tensor);
  }
}

std::span<const Tensor* const> Checkpoint::starting_with(std::string_view start) const {
  return std::ranges::equal_range(by_name_, start, {}, [&](const Tensor* tensor) {
    return std::string_view(tensor->name).substr(0, start.size());
  });
}

const Tensor* Checkpoint::lookup(std::string_view name) const {
  const auto found = starting_with(name);
  return !found.empty() && found.front()->name == name ? found.front() : nullptr;
}

void Checkpoint::check(const Tensor& tensor) const {
  const auto fail = [&](std::string_view cause) {
    throw InputError("{}: tensor '{:.200}' {}", files_[tensor.file].path, tensor.name, cause);
  };
  uint64_t count = 1;
  for (const uint64_t length : tensor.dimensions) {
    if (length > kMaxElements / count) fail("has over 2^40 elements");
    count *= std::max<uint64_t>(length, 1);
  }
  if (!tensor.is_readable()) return;
  if (tensor.format != nullptr && tensor.format->block != nullptr &&
      tensor.cols() % tensor.format->fixed_group != 0)
    fail("has rows that are no whole number of blocks");
  const uint64_t size = files_[tensor.file].mapped.bytes().size();
  if (tensor.offset > size || tensor.bytes() > size - tensor.offset)
    fail("reaches past the end of the file, which may be truncated");
}

const Tensor& Checkpoint::find(const std::string& name) const {
  if (tensors_.empty()) throw InputError("{}: the file holds no tensor", name_);
  const bool is_only = tensors_.size() == 1 && (name.empty() || tensors_.front().name.empty());
  const Tensor* found = is_only ? tensors_.data() : lookup(name);
  const std::string layer = name.substr(0, name.ends_with(".weight") ? name.rfind('.') : name.size());
  for (const char* ending : {".weight", ".qweight", ".weight_packed", "_blocks"})
    found = found != nullptr ? found : lookup(layer + ending);
  if (found == nullptr) {
    constexpr size_t kShown = 5;
    std::vector<std::string> names(tensors_.size());
    std::ranges::transform(tensors_, names.begin(), &Tensor::name);
    if (name.empty()) {
      names.resize(std::min(names.size(), kShown));
      throw InputError("{}: name one of its {} tensors, as in FILE:TENSOR. The first are {}", name_,
                       tensors_.size(), join(names));
    }
    throw InputError("{}: no tensor is named '{}'. The nearest are {}", name_, name,
                     join(nearest_names(name, names, kShown)));
  }
  if (!found->is_readable())
    throw InputError("{}: tensor '{}' is of the type {}, which cannot be read", name_, found->name,
                     found->type);
  return *found;
}

void Checkpoint::read_bytes(const Tensor& tensor, uint64_t first_byte, std::span<std::byte> bytes) const {
  for (uint64_t offset = tensor.offset + first_byte; !bytes.empty();) {
    const ssize_t count = pread(fileno(files_[tensor.file].handle.get()), bytes.data(), bytes.size(),
                                static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      throw InputError("cannot read {}: {}", files_[tensor.file].path,
                       count == 0 ? "it was cut short" : std::strerror(errno));
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::vector<std::byte> Checkpoint::row_start(const Tensor& tensor, uint64_t row, uint64_t count) const {
  Tensor part{.dimensions = {count}, .plain = tensor.plain, .format = tensor.format};
  if (tensor.format != nullptr && tensor.format->block != nullptr)
    part.dimensions[0] = round_up<uint64_t>(count, tensor.format->fixed_group);
  std::vector<std::byte> bytes(part.row_bytes());
  const uint64_t size = tensor.plain != nullptr ? tensor.plain->bytes : 1;
  if (tensor.column_major) {
    const std::byte* first = row_data(tensor, 0) + row * size;
    const uint64_t stride = tensor.rows() * size;
    for (uint64_t col = 0; col < count; ++col) std::memcpy(&bytes[col * size], first + col * stride, size);
  } else {
    read_bytes(tensor, row * tensor.row_bytes(), bytes);
  }
  for (uint64_t at = 0; tensor.big_endian && at < bytes.size(); at += size)
    std::ranges::reverse(std::span(bytes).subspan(at, size));
  return bytes;
}

void Checkpoint::read_row(const Tensor& tensor, uint64_t row, std::span<float> values) const {
  const std::vector<std::byte> bytes = row_start(tensor, row, values.size());
  const std::byte* data = bytes.data();
  if (tensor.format != nullptr) return read_coded(*tensor.format, data, values);
  const ElementType& type = *tensor.plain;
  if (type.format == &kF32) return widen_all<float>(data, values, std::identity());
  if (type.format == &kF16) return widen_all<uint16_t>(data, values, F16::widen);
  if (type.format == &kBf16) return widen_all<uint16_t>(data, values, Bf16::widen);
  for (uint64_t col = 0; col < values.size(); ++col)
    values[col] = static_cast<float>(type.read(data + col * type.bytes));
}

}  // namespace memwarp
