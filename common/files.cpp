#include "common/files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include "common/error.hpp"
#include "common/inputs.hpp"
#include "common/leftovers.hpp"
#include "common/text.hpp"
#include "common/text_decoder.hpp"

namespace memwarp {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// A device, a pipe, or a descriptor that is open already.
bool is_special_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && (!fs::is_regular_file(path, ignored) || descriptor_named(path));
}

/// A descriptor is written where it stands, for the shell may have opened it to append.
std::FILE* open_special_file(const fs::path& path) {
  const std::optional<int> descriptor = descriptor_named(path);
  return descriptor ? fdopen(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "wb") : std::fopen(path.c_str(), "wbe");
}

[[noreturn]] void fail_in_temporary_folder(const fs::path& path, const std::string& cause) {
  throw InputError("the temporary folder cannot be written: {}: {}. Set TMPDIR to another", path.string(),
                   cause);
}

std::string read_whole(const fs::path& path, uint64_t limit_bytes) {
  note_input(path, std::min(limit_bytes, kMaxPipedBytes));
  const FileHandle file = open_for_reading(path);
  std::error_code no_size;
  const uint64_t size = fs::file_size(path, no_size);
  std::string text;
  text.reserve(no_size || size > limit_bytes ? 0 : size);
  std::array<char, 1 << 16> piece{};
  for (size_t count = piece.size(); count == piece.size();) {
    count = std::fread(piece.data(), 1, piece.size(), file.get());
    if (text.size() + count > limit_bytes || (!no_size && size > limit_bytes)) {
      throw InputError("{}: is larger than the limit of {}", path.string(), format_exact_bytes(limit_bytes));
    }
    text.append(piece.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw InputError("{}: cannot be read: {}", path.string(), last_error());
  return text;
}

}  // namespace

void FileCloser::operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }

FileHandle open_for_reading(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path.string());
  FileHandle file(std::fopen(note_input(path).c_str(), "rbe"));
  if (!file) throw InputError("{}: cannot be read: {}", path.string(), last_error());
  return file;
}

std::string read_file(const fs::path& path, uint64_t limit_bytes) {
  return input_text(path, [&] { return read_whole(path, limit_bytes); });
}

std::string read_text_file(const fs::path& path, uint64_t limit_bytes) {
  std::string text = read_file(path, limit_bytes);
  try {
    TextDecoder decoder;
    text = decoder.decode(text);
    decoder.decode({});
    return text;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

AtomicFile::AtomicFile(const fs::path& path) : path_(path) {
  static std::atomic<unsigned> serial;
  require_not_input(path);
  if (is_special_file(path)) {
    file_.reset(open_special_file(path));
    if (!file_) fail();
    return;
  }
  // Renaming onto a symbolic link would replace the link and leave its target stale.
  path_ = follow_links(path);
  partial_path_ = fmt::format("{}.{}-{}.partial", path_.string(), getpid(), serial++);
  // A file with no name leaves nothing behind, however the program ends. Not every file system has those.
  const int nameless = access("/proc/self/fd", X_OK) == 0 ? open(fs::absolute(path_).parent_path().c_str(),
                                                                 O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                                                          : -1;
  is_nameless_ = nameless >= 0;
  file_.reset(is_nameless_ ? fdopen(nameless, "wb") : std::fopen(partial_path_.c_str(), "wbe"));
  if (!file_) fail();
  add_leftover(partial_path_);
}

AtomicFile::~AtomicFile() {
  if (!partial_path_.empty()) remove_leftover(partial_path_);
}

void AtomicFile::write(const void* data, size_t bytes) {
  if (bytes != 0 && std::fwrite(data, 1, bytes, file_.get()) != bytes) fail();
}

void AtomicFile::commit() {
  if (std::fflush(file_.get()) != 0) fail();
  require_not_input(path_);
  if (is_nameless_) {
    std::error_code ignored;
    fs::remove(partial_path_, ignored);
    if (linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", fileno(file_.get())).c_str(), AT_FDCWD,
               partial_path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail();
  }
  if (std::fclose(file_.release()) != 0) fail();
  if (!partial_path_.empty() && std::rename(partial_path_.c_str(), path_.c_str()) != 0) fail();
}

void AtomicFile::fail() const {
  const std::string cause = last_error();
  if (is_in_leftover_folder(path_)) fail_in_temporary_folder(path_, cause);
  throw InputError("{}: cannot be written: {}", path_.string(), cause);
}

void write_file(const fs::path& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path.string());
  if (!is_special_file(path)) const AtomicFile trial(path);
}

TemporaryFolder::TemporaryFolder() {
  fs::path parent = "/tmp";
  for (const char* variable : {"TMPDIR", kParentScratchVariable}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') parent = value;
  }
  path_ = make_leftover_folder(fs::absolute(parent) / "memwarp-XXXXXX");
  if (path_.empty()) fail_in_temporary_folder(parent, last_error());
}

TemporaryFolder::~TemporaryFolder() { remove_leftover(path_); }

}  // namespace memwarp
