#include <algorithm>
#include <array>
#include <cstring>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "kernels/weights/tensor_file.hpp"

// GGUF, versions 2 and 3: key-value pairs, a list of tensors, and their data from the next aligned offset on.
namespace memwarp {
namespace {

constexpr uint32_t kUint32Value = 4;
constexpr uint32_t kStringValue = 8;
constexpr uint32_t kArrayValue = 9;
constexpr int kMaxNesting = 8;

class Cursor {
 public:
  Cursor(std::span<const std::byte> bytes, std::string path) : bytes_(bytes), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError("{}: at byte {}: {}", path_, position_, cause);
  }
  uint64_t position() const { return position_; }

  std::string_view take(uint64_t count, uint64_t size = 1) {
    if (count > (bytes_.size() - position_) / size)
      fail("the header reaches past the end of the file, which is truncated or damaged");
    position_ += count * size;
    if (position_ > TensorFile::kMaxHeaderBytes)
      fail(fmt::format("the header is longer than the limit of {} bytes",
                       with_commas(TensorFile::kMaxHeaderBytes)));
    return {reinterpret_cast<const char*>(bytes_.data()) + position_ - count * size, count * size};
  }

  template <class T>
  T number() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::string_view text() { return take(number<uint64_t>()); }

  void skip_values(uint32_t type, uint64_t count, int depth) {
    constexpr std::array<uint64_t, 13> kSizes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= kSizes.size()) fail(fmt::format("a value has the unknown type {}", type));
    if (depth > kMaxNesting) fail(fmt::format("arrays are nested more than {} deep", kMaxNesting));
    if (kSizes[type] != 0) take(count, kSizes[type]);
    for (uint64_t index = 0; type == kStringValue && index < count; ++index) text();
    for (uint64_t index = 0; type == kArrayValue && index < count; ++index) {
      const auto inner = number<uint32_t>();
      skip_values(inner, number<uint64_t>(), depth + 1);
    }
  }

 private:
  std::span<const std::byte> bytes_;
  std::string path_;
  uint64_t position_ = 0;
};

/// Returns the alignment of the data.
uint64_t read_metadata(Cursor& cursor, uint64_t count) {
  uint64_t alignment = 32;
  for (uint64_t index = 0; index < count; ++index) {
    const std::string_view key = cursor.text();
    const auto type = cursor.number<uint32_t>();
    if (key != "general.alignment" || type != kUint32Value) {
      cursor.skip_values(type, 1, 0);
    } else if (alignment = cursor.number<uint32_t>(); alignment == 0) {
      cursor.fail("the alignment is zero");
    }
  }
  return alignment;
}

Tensor read_tensor(Cursor& cursor) {
  Tensor tensor{.name = std::string(cursor.text())};
  const auto rank = cursor.number<uint32_t>();
  if (rank > TensorFile::kMaxDimensions) cursor.fail(fmt::format("a tensor has {} dimensions", rank));
  while (tensor.dimensions.size() < rank) tensor.dimensions.push_back(cursor.number<uint64_t>());
  std::ranges::reverse(tensor.dimensions);
  const auto type = cursor.number<uint32_t>();
  for (const auto& [code, name] : {std::pair{0U, "f32"}, {1U, "f16"}, {28U, "f64"}, {30U, "bf16"}}) {
    if (code == type) tensor.plain = find_element_type(name);
  }
  for (const Format& format : all_formats()) {
    if (format.block != nullptr && format.block->gguf_type == type) tensor.format = &format;
  }
  tensor.type = tensor.plain != nullptr    ? std::string(tensor.plain->name)
                : tensor.format != nullptr ? std::string(tensor.format->name)
                                           : fmt::format("number {} of GGUF", type);
  tensor.offset = cursor.number<uint64_t>();
  if (tensor.offset > INT64_MAX) cursor.fail("a tensor's offset is out of range");
  return tensor;
}

}  // namespace

std::vector<Tensor> list_gguf(std::span<const std::byte> bytes, const std::string& path) {
  Cursor cursor(bytes, path);
  cursor.take(4);
  if (const auto version = cursor.number<uint32_t>(); version != 2 && version != 3)
    cursor.fail(
        fmt::format("the version is {}; only little-endian files of versions 2 and 3 are read", version));
  const auto count = cursor.number<uint64_t>();
  if (count > TensorFile::kMaxTensors)
    cursor.fail(fmt::format("the file claims {} tensors, and the limit is {}", count,
                            with_commas(TensorFile::kMaxTensors)));
  const uint64_t alignment = read_metadata(cursor, cursor.number<uint64_t>());
  std::vector<Tensor> tensors;
  while (tensors.size() < count) tensors.push_back(read_tensor(cursor));
  for (Tensor& tensor : tensors) tensor.offset += round_up(cursor.position(), alignment);
  return tensors;
}

}  // namespace memwarp
