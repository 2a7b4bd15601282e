#include "common/byte_source.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include "common/error.hpp"

namespace memwarp {
namespace {

class XzSource {
 public:
  explicit XzSource(ByteSource packed) : packed_(std::move(packed)) {
    constexpr uint64_t kMaxMemoryBytes = 1 << 27;
    if (lzma_stream_decoder(&stream_, kMaxMemoryBytes, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  XzSource(const XzSource&) = delete;
  XzSource& operator=(const XzSource&) = delete;
  ~XzSource() { lzma_end(&stream_); }

  size_t read(std::span<char> buffer) {
    stream_.next_out = reinterpret_cast<uint8_t*>(buffer.data());
    stream_.avail_out = buffer.size();
    while (!ended_ && stream_.avail_out == buffer.size()) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<uint8_t*>(input_.data());
        stream_.avail_in = packed_(input_);
      }
      const lzma_ret status = lzma_code(&stream_, stream_.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
      ended_ = status == LZMA_STREAM_END;
      if (status != LZMA_OK && !ended_)
        throw InputError("the xz data is damaged or truncated, or needs over 128 MiB to unpack");
    }
    return buffer.size() - stream_.avail_out;
  }

 private:
  ByteSource packed_;
  lzma_stream stream_ = LZMA_STREAM_INIT;
  std::array<char, 1 << 14> input_{};
  bool ended_ = false;
};

}  // namespace

size_t read_fully(const ByteSource& source, std::span<char> buffer) {
  size_t filled = 0;
  for (size_t count = 1; count != 0 && filled < buffer.size(); filled += count)
    count = source(buffer.subspan(filled));
  return filled;
}

ByteSource open_bytes(const fs::path& path) {
  const FileHandle opened = open_for_reading(path);
  constexpr std::string_view kXzMagic =
      "\xfd"
      "7zXZ";
  std::string start(kXzMagic.size(), '\0');
  const bool is_xz = pread(fileno(opened.get()), start.data(), start.size(), 0) > 0 && start == kXzMagic;

  // zlib passes on as it is whatever is not gzip. Unlike libarchive, it verifies gzip's checksum.
  const std::shared_ptr<gzFile_s> file(gzdopen(dup(fileno(opened.get())), "rb"), gzclose);
  if (!file) throw InputError("{}: the file cannot be opened", path.string());
  ByteSource source = [file](std::span<char> buffer) {
    const int count = gzread(file.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int error = Z_OK;
    if (count <= 0) gzerror(file.get(), &error);
    if (error != Z_OK)
      throw InputError(
          "{}", error == Z_ERRNO ? "the file cannot be read" : "the gzip data is damaged or truncated");
    return static_cast<size_t>(count);
  };
  if (!is_xz) return source;
  return [xz = std::make_shared<XzSource>(std::move(source))](std::span<char> buffer) {
    return xz->read(buffer);
  };
}

}  // namespace memwarp
