#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace memwarp {

/// Writes one checksummed zstd frame to a file.
class CompressedOutput {
 public:
  explicit CompressedOutput(AtomicFile& file);
  void write(const void* data, size_t bytes);
  void finish() { flush(true); }

 private:
  void flush(bool last);

  AtomicFile* file_;
  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::string pending_;
};

/// Reads one zstd frame from the current position of a file.
class CompressedInput {
 public:
  CompressedInput(FileHandle file, std::string name);
  void read(void* data, size_t bytes);
  /// Reads to the end of the frame, which verifies its checksum.
  void finish();

 private:
  bool refill();

  FileHandle file_;
  std::string name_;
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::vector<char> packed_;
  std::vector<char> unpacked_;
  std::string_view packed_left_;
  std::string_view unpacked_left_;
  bool frame_ended_ = false;
};

}  // namespace memwarp
