#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "kernels/formats/gguf_blocks.hpp"
#include "kernels/weights/checkpoint.hpp"

// GGUF, versions 2 and 3: key-value pairs, a list of tensors, and their data from the next aligned offset on.
namespace memwarp {
namespace {

constexpr uint32_t kUint32Value = 4;
constexpr uint32_t kStringValue = 8;
constexpr uint32_t kArrayValue = 9;
constexpr int kMaxNesting = 8;
/// The types of the metadata's numbers. Strings and arrays have none.
constexpr std::array<std::string_view, 13> kValueTypes{"u8", "i8", "u16", "i16", "u32", "i32", "f32",
                                                       "u8", "",   "",    "u64", "i64", "f64"};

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
    if (position_ > Checkpoint::kMaxHeaderBytes)
      fail(fmt::format("the header is longer than the limit of {} bytes",
                       with_commas(Checkpoint::kMaxHeaderBytes)));
    return {reinterpret_cast<const char*>(bytes_.data()) + position_ - count * size, count * size};
  }

  template <class T>
  T number() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::string_view text() { return take(number<uint64_t>()); }
  std::string_view name() {
    constexpr size_t kMaxNameBytes = 128;
    const std::string_view whole = text();
    if (whole.size() > kMaxNameBytes) fail(fmt::format("a name is longer than {} bytes", kMaxNameBytes));
    return whole;
  }

  /// A list with a number for each layer counts as that number, or as NaN if they differ.
  std::optional<double> number_or_skip(uint32_t type) {
    constexpr uint64_t kMostLayers = 1024;
    const bool is_list = type == kArrayValue;
    if (is_list) type = number<uint32_t>();
    const uint64_t count = is_list ? number<uint64_t>() : 1;
    if (type >= kValueTypes.size() || kValueTypes[type].empty() || count == 0 || count > kMostLayers) {
      skip_values(type, count, is_list ? 1 : 0);
      return std::nullopt;
    }
    const ElementType& element = *find_element_type(kValueTypes[type]);
    const std::string_view all = take(count, element.bytes);
    const bool are_equal = all.starts_with(all.substr(element.bytes));
    return are_equal ? static_cast<double>(element.read(reinterpret_cast<const std::byte*>(all.data())))
                     : NAN;
  }

  void skip_values(uint32_t type, uint64_t count, int depth) {
    if (type >= kValueTypes.size()) fail(fmt::format("a value has the unknown type {}", type));
    if (depth > kMaxNesting) fail(fmt::format("arrays are nested more than {} deep", kMaxNesting));
    if (!kValueTypes[type].empty()) take(count, find_element_type(kValueTypes[type])->bytes);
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
uint64_t read_metadata(Cursor& cursor, GgufMetadata& metadata) {
  constexpr uint64_t kMaxKeys = 1 << 16;
  const auto count = cursor.number<uint64_t>();
  if (count > kMaxKeys)
    cursor.fail(fmt::format("the file claims {} keys, and the limit is {}", count, with_commas(kMaxKeys)));
  uint64_t alignment = 32;
  for (uint64_t index = 0; index < count; ++index) {
    const std::string_view key = cursor.name();
    const auto type = cursor.number<uint32_t>();
    if (key == "general.alignment" && type == kUint32Value) {
      if (alignment = cursor.number<uint32_t>(); alignment == 0) cursor.fail("the alignment is zero");
    } else if (key == "general.architecture" && type == kStringValue) {
      metadata.architecture = cursor.name();
    } else if (const std::optional<double> value = cursor.number_or_skip(type);
               value && metadata.numbers.size() < kMaxKeys) {
      metadata.numbers.emplace(key, *value);
    }
  }
  return alignment;
}

Tensor read_tensor(Cursor& cursor) {
  Tensor tensor{.name = std::string(cursor.name())};
  const auto rank = cursor.number<uint32_t>();
  if (rank > Checkpoint::kMaxDimensions) cursor.fail(fmt::format("a tensor has {} dimensions", rank));
  while (tensor.dimensions.size() < rank) tensor.dimensions.push_back(cursor.number<uint64_t>());
  std::ranges::reverse(tensor.dimensions);
  const auto type = cursor.number<uint32_t>();
  for (const auto& [code, name] : {std::pair{0U, "f32"},
                                   {1U, "f16"},
                                   {24U, "i8"},
                                   {25U, "i16"},
                                   {26U, "i32"},
                                   {27U, "i64"},
                                   {28U, "f64"},
                                   {30U, "bf16"}}) {
    if (code == type) tensor.plain = find_element_type(name);
  }
  tensor.format = find_gguf_format(type);
  tensor.type = tensor.plain != nullptr    ? std::string(tensor.plain->name)
                : tensor.format != nullptr ? std::string(tensor.format->name)
                                           : fmt::format("number {} of GGUF", type);
  tensor.offset = cursor.number<uint64_t>();
  if (tensor.offset > INT64_MAX) cursor.fail("a tensor's offset is out of range");
  return tensor;
}

}  // namespace

void list_gguf(std::span<const std::byte> bytes, const std::string& path, std::vector<Tensor>& tensors,
               GgufMetadata& metadata) {
  Cursor cursor(bytes, path);
  cursor.take(4);
  if (const auto version = cursor.number<uint32_t>(); version != 2 && version != 3)
    cursor.fail(
        fmt::format("the version is {}; only little-endian files of versions 2 and 3 are read", version));
  const auto count = cursor.number<uint64_t>();
  if (count > Checkpoint::kMaxTensors - tensors.size())
    cursor.fail(fmt::format("the file claims {} tensors, and the limit is {}", count,
                            with_commas(Checkpoint::kMaxTensors)));
  const uint64_t alignment = read_metadata(cursor, metadata);
  for (uint64_t index = 0; index < count; ++index) tensors.push_back(read_tensor(cursor));
  for (Tensor& tensor : std::span(tensors).last(count))
    tensor.offset += round_up(cursor.position(), alignment);
}

}  // namespace memwarp
