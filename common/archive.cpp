#include "common/archive.hpp"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "common/error.hpp"
#include "common/inputs.hpp"

// libarchive would do both, but brings ICU and libxml2 into the wheel and into every start of the program.
namespace memwarp {
namespace {

constexpr size_t kTarBlockBytes = 512;
using TarHeader = std::array<char, kTarBlockBytes>;

std::string_view field_of(const TarHeader& header, size_t at, size_t bytes) {
  const std::string_view field(&header[at], bytes);
  return field.substr(0, field.find('\0'));
}

bool is_tar(const TarHeader& header) { return field_of(header, 257, 5) == "ustar"; }

class TarArchive : public Archive {
 public:
  explicit TarArchive(const fs::path& path) : Archive(path), whole_(open_bytes(path)) {}

  std::optional<Member> next() override {
    for (TarHeader header{};;) {
      for (left_bytes_ += std::exchange(padding_bytes_, 0); left_bytes_ != 0;) read(scratch_);
      count_unpacked(kTarBlockBytes);
      if (read_fully(whole_, header) != header.size()) throw InputError("the archive is truncated");
      if (header == TarHeader{}) break;
      const std::string_view size = field_of(header, 124, 12);
      const size_t digit = std::min(size.find_first_not_of(' '), size.size());
      if (!is_tar(header) ||
          std::from_chars(size.begin() + digit, size.end(), left_bytes_, 8).ec != std::errc())
        throw InputError("a header in the archive is damaged");
      count_unpacked(left_bytes_);
      padding_bytes_ = -left_bytes_ % kTarBlockBytes;
      // The other kinds are folders, links, and notes on the next member.
      if (header[156] == '0' || header[156] == '\0')
        return Member{fs::path(field_of(header, 345, 155)) / field_of(header, 0, 100), left_bytes_};
    }
    while (const size_t count = whole_(scratch_)) count_unpacked(count);
    return std::nullopt;
  }

 protected:
  size_t read(std::span<char> buffer) override {
    if (left_bytes_ == 0) return 0;
    const size_t count = whole_(buffer.first(std::min(buffer.size(), left_bytes_)));
    if (count == 0) throw InputError("the archive is truncated");
    left_bytes_ -= count;
    return count;
  }

 private:
  ByteSource whole_;
  uint64_t left_bytes_ = 0;
  uint64_t padding_bytes_ = 0;
  std::vector<char> scratch_ = std::vector<char>(1 << 16);
};

class ZipArchive : public Archive {
 public:
  explicit ZipArchive(const fs::path& path)
      : Archive(path), zip_(unzOpen64(note_input(path).c_str()), unzClose) {
    require(zip_ != nullptr);
    // A zip lists its members apart from their data, so one that is too large shows before any is read.
    for (int status = unzGoToFirstFile(zip_.get()); status == UNZ_OK; status = unzGoToNextFile(zip_.get()))
      count_unpacked(current().bytes);
  }

  std::optional<Member> next() override {
    require(!has_begun_ || unzCloseCurrentFile(zip_.get()) == UNZ_OK);
    const int status =
        std::exchange(has_begun_, true) ? unzGoToNextFile(zip_.get()) : unzGoToFirstFile(zip_.get());
    if (status == UNZ_END_OF_LIST_OF_FILE) return std::nullopt;
    require(status == UNZ_OK && unzOpenCurrentFile(zip_.get()) == UNZ_OK);
    return current();
  }

 protected:
  size_t read(std::span<char> buffer) override {
    const int count = unzReadCurrentFile(zip_.get(), buffer.data(),
                                         static_cast<unsigned>(std::min<size_t>(buffer.size(), 1 << 30)));
    require(count >= 0);
    return count;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw InputError("the zip archive is damaged or truncated");
  }

  Member current() const {
    unz_file_info64 info{};
    std::array<char, 256> name{};
    require(unzGetCurrentFileInfo64(zip_.get(), &info, name.data(), name.size() - 1, nullptr, 0, nullptr,
                                    0) == UNZ_OK);
    return {name.data(), info.uncompressed_size};
  }

  std::unique_ptr<void, int (*)(unzFile)> zip_;
  bool has_begun_ = false;
};

}  // namespace

Archive::Archive(const fs::path& path)
    : allowed_bytes_(std::max(kAlwaysAllowedBytes, kMaxExpansion * fs::file_size(note_input(path)))) {}

void Archive::count_unpacked(uint64_t bytes) {
  if (bytes > allowed_bytes_)
    throw InputError("the archive unpacks to over {} times its size. If it is sound, unpack it first",
                     kMaxExpansion);
  allowed_bytes_ -= bytes;
}

std::unique_ptr<Archive> Archive::open(const fs::path& path) {
  // A pipe could not be read again.
  if (std::error_code ignored; !fs::is_regular_file(note_input(path), ignored)) return nullptr;
  TarHeader start{};
  read_fully(open_bytes(path), start);
  if (field_of(start, 0, 4) == "PK\3\4") return std::make_unique<ZipArchive>(path);
  return is_tar(start) ? std::make_unique<TarArchive>(path) : nullptr;
}

}  // namespace memwarp
