#pragma once

#include <optional>

#include "common/byte_source.hpp"

namespace memwarp {

/// The files in an archive, one after another. They are read as streams, and nothing is written to the disk.
///
/// They may unpack to kMaxExpansion times the archive's size together, or to kAlwaysAllowedBytes.
class Archive {
 public:
  static constexpr uint64_t kMaxExpansion = 200;
  static constexpr uint64_t kAlwaysAllowedBytes = 16 << 20;

  struct Member {
    fs::path name;
    uint64_t bytes = 0;
  };

  /// Null unless the file is a zip, or a tar that is plain, gzipped or in xz.
  static std::unique_ptr<Archive> open(const fs::path& path);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  virtual ~Archive() = default;

  /// Empty at the end, by when the checksums of all that was read have been compared. Damage is an InputError
  /// that holds only the cause.
  virtual std::optional<Member> next() = 0;
  /// Of the member that next() gave.
  ByteSource source() {
    return [this](std::span<char> buffer) { return read(buffer); };
  }

 protected:
  explicit Archive(const fs::path& path);
  virtual size_t read(std::span<char> buffer) = 0;
  void count_unpacked(uint64_t bytes);

 private:
  uint64_t allowed_bytes_;
};

}  // namespace memwarp
