#pragma once

#include <span>

#include "common/byte_source.hpp"
#include "kernels/user/element_type.hpp"

namespace memwarp {

struct ArrayShape {
  const ElementType* type = nullptr;
  std::vector<uint64_t> dimensions;
  bool column_major = false;

  uint64_t count() const;
  uint64_t bytes() const { return count() * type->bytes; }
};

/// A NumPy file whose header has been read and checked against its size.
class NpyReader {
 public:
  static constexpr std::string_view kMagic = "\x93NUMPY";

  explicit NpyReader(const fs::path& path);
  /// Of a stream with this many bytes. `name` is for the errors.
  NpyReader(fs::path name, ByteSource source, uint64_t bytes);

  const ArrayShape& shape() const { return shape_; }
  uint64_t data_offset() const { return data_offset_; }
  bool is_big_endian() const { return big_endian_; }
  /// Reads shape().bytes() bytes: the elements in the file's order, little-endian.
  void read(std::byte* data);

 private:
  void parse_header(std::string_view header);
  [[noreturn]] void fail(std::string_view cause) const;

  fs::path path_;
  ByteSource source_;
  ArrayShape shape_;
  uint64_t data_offset_ = 0;
  bool big_endian_ = false;
};

/// NumPy has no bf16, so those are written as their bits, in u16.
void write_npy(const fs::path& path, const ArrayShape& shape, const std::byte* data);

}  // namespace memwarp
