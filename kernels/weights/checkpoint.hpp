#pragma once

#include <map>
#include <optional>

#include "common/mapped_file.hpp"
#include "kernels/formats/format.hpp"
#include "kernels/user/element_type.hpp"

namespace memwarp {

/// Where a file keeps one tensor. At most one of `plain` and `format` is set, and neither if the type is one
/// that cannot be read.
struct Tensor {
  std::string name;
  std::string type;                  ///< In the file's own words.
  std::vector<uint64_t> dimensions;  ///< The last is the length of a row.
  uint64_t offset = 0;
  const ElementType* plain = nullptr;
  const Format* format = nullptr;  ///< fp8 with no scale, or GGUF blocks.
  bool column_major = false;
  bool big_endian = false;
  uint32_t file = 0;  ///< Among its checkpoint's.

  uint64_t cols() const { return dimensions.empty() ? 1 : dimensions.back(); }
  uint64_t rows() const;
  uint64_t row_bytes() const;
  uint64_t bytes() const { return rows() * row_bytes(); }
  bool is_readable() const { return plain != nullptr || format != nullptr; }
};

constexpr uint64_t kMaxModelConfigBytes = 1 << 22;

/// What a GGUF file says of its model. A short list counts as its one value, or as NaN if it has several.
struct GgufMetadata {
  std::string architecture;
  std::map<std::string, double, std::less<>> numbers;
};

/// The tensors of a safetensors, GGUF or .npy file, or of all the files of one model.
class Checkpoint {
 public:
  static constexpr uint64_t kMaxHeaderBytes = 100'000'000;
  static constexpr uint64_t kMaxTensors = 1 << 18;
  static constexpr size_t kMaxDimensions = 8;
  static constexpr size_t kMaxFiles = 512;

  /// Takes what checkpoint_files() does. Reads the headers, and checks that each readable tensor lies within
  /// its file.
  explicit Checkpoint(const fs::path& path);

  const std::string& name() const { return name_; }
  /// Where a config.json would be.
  fs::path folder() const { return fs::path(files_.front().path).parent_path(); }
  /// Whether its config says so. The first version of GPTQ stores zero points less one.
  bool is_gptq_v2() const { return is_gptq_v2_; }
  const GgufMetadata& metadata() const { return metadata_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  /// Null if there is none.
  const Tensor* lookup(std::string_view name) const;
  /// Those whose names start so, in order of name.
  std::span<const Tensor* const> starting_with(std::string_view start) const;
  /// An empty name will do if there is only one tensor, and a layer's name for its weights. An unknown one is
  /// an error that lists the nearest.
  const Tensor& find(const std::string& name) const;
  /// Reads as much of a row as `values` holds. The tensor must be readable.
  void read_row(const Tensor& tensor, uint64_t row, std::span<float> values) const;
  /// Unlike row_data(), this leaves no part of the file in this process's memory.
  void read_bytes(const Tensor& tensor, uint64_t first_byte, std::span<std::byte> bytes) const;
  const std::byte* row_data(const Tensor& tensor, uint64_t row) const {
    return files_[tensor.file].mapped.bytes().data() + tensor.offset + row * tensor.row_bytes();
  }

 private:
  struct File {
    std::string path;
    MappedFile mapped;
    FileHandle handle;
  };

  void add_file(const fs::path& path);
  void check(const Tensor& tensor) const;
  /// The first `count` elements of a row, side by side and little-endian.
  std::vector<std::byte> row_start(const Tensor& tensor, uint64_t row, uint64_t count) const;

  std::string name_;
  std::vector<File> files_;
  std::vector<Tensor> tensors_;
  std::vector<const Tensor*> by_name_;
  GgufMetadata metadata_;
  bool is_gptq_v2_ = false;
};

/// The files that a path stands for: a model's folder, the index of its shards, any part of a split GGUF
/// file, or one file. It is an error if one is missing or was not downloaded, but a folder may have none.
std::vector<fs::path> checkpoint_files(const fs::path& path);

// One file each. They add to `tensors`, and `path` is for the errors.
void list_safetensors(std::span<const std::byte> bytes, const std::string& path,
                      std::vector<Tensor>& tensors);
void list_gguf(std::span<const std::byte> bytes, const std::string& path, std::vector<Tensor>& tensors,
               GgufMetadata& metadata);

}  // namespace memwarp
