#include "traces/file/compressed_stream.hpp"

#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "common/error.hpp"

namespace memwarp {
namespace {

constexpr size_t kBufferBytes = 1 << 17;
constexpr int kLevel = 1;

}  // namespace

CompressedOutput::CompressedOutput(AtomicFile& file)
    : file_(&file), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

void CompressedOutput::write(const void* data, size_t bytes) {
  pending_.append(static_cast<const char*>(data), bytes);
  if (pending_.size() >= kBufferBytes) flush(false);
}

void CompressedOutput::flush(bool last) {
  std::vector<char> packed(kBufferBytes);
  ZSTD_inBuffer input{pending_.data(), pending_.size(), 0};
  for (bool done = false; !done;) {
    ZSTD_outBuffer output{packed.data(), packed.size(), 0};
    const size_t left =
        ZSTD_compressStream2(context_.get(), &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw std::runtime_error(ZSTD_getErrorName(left));
    file_->write(packed.data(), output.pos);
    done = last ? left == 0 : input.pos == input.size;
  }
  pending_.clear();
}

CompressedInput::CompressedInput(FileHandle file, std::string name)
    : file_(std::move(file)),
      name_(std::move(name)),
      context_(ZSTD_createDCtx(), ZSTD_freeDCtx),
      packed_(kBufferBytes),
      unpacked_(kBufferBytes) {}

bool CompressedInput::refill() {
  while (unpacked_left_.empty() && !frame_ended_) {
    if (packed_left_.empty())
      packed_left_ = {packed_.data(), std::fread(packed_.data(), 1, packed_.size(), file_.get())};
    ZSTD_inBuffer input{packed_left_.data(), packed_left_.size(), 0};
    ZSTD_outBuffer output{unpacked_.data(), unpacked_.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(result) != 0)
      throw InputError("{}: the file is damaged ({})", name_, ZSTD_getErrorName(result));
    frame_ended_ = result == 0;
    if (input.size == 0 && output.pos == 0) break;
    packed_left_.remove_prefix(input.pos);
    unpacked_left_ = {unpacked_.data(), output.pos};
  }
  return !unpacked_left_.empty();
}

void CompressedInput::read(void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    if (!refill()) throw InputError("{}: the file is truncated", name_);
    const size_t count = std::min(bytes - done, unpacked_left_.size());
    std::memcpy(static_cast<char*>(data) + done, unpacked_left_.data(), count);
    unpacked_left_.remove_prefix(count);
    done += count;
  }
}

void CompressedInput::finish() {
  if (refill()) throw InputError("{}: the file is damaged (data after the last record)", name_);
  if (!frame_ended_) throw InputError("{}: the file is truncated", name_);
}

}  // namespace memwarp
