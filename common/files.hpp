#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace memwarp {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const;
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

FileHandle open_for_reading(const fs::path& path);
/// All of a file's bytes. A file over `limit_bytes` is an error.
std::string read_file(const fs::path& path, uint64_t limit_bytes);
/// The same as UTF-8: see TextDecoder.
std::string read_text_file(const fs::path& path, uint64_t limit_bytes);

/// Writes beside its destination and renames on commit(), so the destination is never half written.
/// A destination that is a device or a pipe is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(const void* data, size_t bytes);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();

 private:
  [[noreturn]] void fail() const;

  fs::path path_;
  fs::path partial_path_;
  bool is_nameless_ = false;
  FileHandle file_;
};

void write_file(const fs::path& path, std::string_view contents);
/// Fails now, before any long work, if `path` could not be written later.
void require_writable(const fs::path& path);

/// A private folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace memwarp
