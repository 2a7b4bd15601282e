#include "kernels/user/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "common/bits.hpp"
#include "common/error.hpp"
#include "common/small_float.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

constexpr uint32_t kMaxHeaderBytes = 1 << 16;

/// The text after a key of the header's dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

ByteSource plain_bytes(const fs::path& path) {
  return [file = std::shared_ptr<std::FILE>(open_for_reading(path))](std::span<char> buffer) {
    return std::fread(buffer.data(), 1, buffer.size(), file.get());
  };
}

/// The largest number for a pipe.
uint64_t size_if_regular(const fs::path& path) {
  std::error_code not_regular;
  return fs::file_size(path, not_regular);
}

}  // namespace

uint64_t ArrayShape::count() const {
  return std::accumulate(dimensions.begin(), dimensions.end(), uint64_t{1}, std::multiplies<>());
}

void NpyReader::fail(std::string_view cause) const { throw InputError("{}: {}", path_.string(), cause); }

NpyReader::NpyReader(const fs::path& path) : NpyReader(path, plain_bytes(path), size_if_regular(path)) {}

NpyReader::NpyReader(fs::path name, ByteSource source, uint64_t bytes)
    : path_(std::move(name)), source_(std::move(source)) {
  const auto take = [&](void* data, size_t count) {
    if (read_fully(source_, {static_cast<char*>(data), count}) != count)
      fail("the file is too short to be a .npy file");
    data_offset_ += count;
  };
  std::string start(kMagic.size() + 2, '\0');
  take(start.data(), start.size());
  if (!start.starts_with(kMagic)) fail("this is not a .npy file");
  uint32_t header_bytes = 0;
  take(&header_bytes, start[kMagic.size()] == 1 ? 2 : 4);
  if (header_bytes > kMaxHeaderBytes) fail("the header is longer than 64 KiB");
  std::string header(header_bytes, '\0');
  take(header.data(), header.size());
  parse_header(header);
  if (bytes - data_offset_ < shape_.bytes()) fail("the file is truncated");
}

void NpyReader::parse_header(std::string_view header) {
  const std::string_view description = after_key(header, "descr");
  const std::string code(description.substr(0, description.find_first_of("'\"", 1)));
  if (code.size() == 4 && code[3] >= '1' && code[3] <= '8') {
    big_endian_ = code[1] == '>';
    shape_.type = find_element_type(fmt::format("{}{}", code[2] == 'b' ? 'u' : code[2], 8 * (code[3] - '0')));
  }
  if (shape_.type == nullptr) fail("its elements are not plain integers or floats");
  shape_.column_major = after_key(header, "fortran_order").starts_with("True");

  const std::string_view tuple = after_key(header, "shape");
  if (!tuple.starts_with('(') || tuple.find(')') == std::string_view::npos) fail("the header has no shape");
  for (const std::string& text : split(tuple.substr(1, tuple.find(')') - 1), ',')) {
    if (text.empty()) continue;
    const auto length = parse_unsigned(text);
    if (!length || *length > kMaxElements / std::max<uint64_t>(shape_.count(), 1))
      fail("the shape is not valid, or has over 2^40 elements");
    shape_.dimensions.push_back(*length);
  }
}

void NpyReader::read(std::byte* data) {
  const uint64_t bytes = shape_.bytes();
  if (read_fully(source_, {reinterpret_cast<char*>(data), bytes}) != bytes) fail("the file is truncated");
  for (uint64_t at = 0; big_endian_ && at < bytes; at += shape_.type->bytes)
    std::reverse(data + at, data + at + shape_.type->bytes);
}

void write_npy(const fs::path& path, const ArrayShape& shape, const std::byte* data) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefixBytes = NpyReader::kMagic.size() + 4;
  const ElementType& type = *shape.type;
  std::string header = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}{}), }}", type.bytes == 1 ? '|' : '<',
      type.format == &kBf16 ? 'u' : type.kind, type.bytes, shape.column_major ? "True" : "False",
      fmt::join(shape.dimensions, ", "), shape.dimensions.size() == 1 ? "," : "");
  header.resize(round_up(kPrefixBytes + header.size() + 1, kAlignment) - kPrefixBytes, ' ');
  header.back() = '\n';
  const std::array<uint16_t, 2> version_and_length{1, static_cast<uint16_t>(header.size())};

  AtomicFile file(path);
  file.write(NpyReader::kMagic);
  file.write(version_and_length.data(), sizeof version_and_length);
  file.write(header);
  file.write(data, shape.bytes());
  file.commit();
}

}  // namespace memwarp
