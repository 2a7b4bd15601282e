#include "traces/stream/chunk_store.hpp"

#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>

#include "common/error.hpp"

namespace memwarp {
namespace {

constexpr int kFastLevel = -1;

[[noreturn]] void fail_temporary_file() {
  throw InputError("cannot keep the trace in a temporary file: {}. TMPDIR chooses the folder",
                   std::strerror(errno));
}

}  // namespace

ChunkStore::Chunk::Chunk(std::shared_ptr<ChunkStore> store, std::span<const uint32_t> words)
    : store_(std::move(store)), word_count_(static_cast<uint32_t>(words.size())) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  std::vector<char> packed(ZSTD_compressBound(words.size_bytes()));
  packed.resize(ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), words.data(),
                                  words.size_bytes(), kFastLevel));
  packed_bytes_ = static_cast<uint32_t>(packed.size());
  if (store_->resident_bytes_ + packed.size() > store_->budget_bytes_) {
    file_offset_ = store_->spill(packed);
  } else {
    packed_.assign(packed.begin(), packed.end());
    store_->resident_bytes_ += packed_.size();
  }
}

ChunkStore::Chunk::~Chunk() {
  if (store_) store_->resident_bytes_ -= packed_.size();
}

void ChunkStore::Chunk::unpack(std::vector<uint32_t>& words) const {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  std::vector<char> from_file(packed_.empty() ? packed_bytes_ : 0);
  if (packed_.empty() && pread(fileno(store_->file_.get()), from_file.data(), packed_bytes_,
                               static_cast<off_t>(file_offset_)) != packed_bytes_) {
    fail_temporary_file();
  }
  words.resize(word_count_);
  const size_t bytes = words.size() * sizeof(uint32_t);
  const char* packed = packed_.empty() ? from_file.data() : packed_.data();
  if (ZSTD_decompressDCtx(context.get(), words.data(), bytes, packed, packed_bytes_) != bytes)
    fail_temporary_file();
}

uint64_t ChunkStore::spill(std::span<const char> bytes) {
  const std::scoped_lock lock(file_mutex_);
  if (!file_) {
    // The file lives on without a name, so nothing is left behind however the program ends.
    const TemporaryFolder folder;
    file_.reset(std::fopen((folder.path() / "chunks").c_str(), "w+be"));
    if (!file_) fail_temporary_file();
  }
  const uint64_t offset = file_bytes_;
  if (pwrite(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
      std::ssize(bytes)) {
    fail_temporary_file();
  }
  file_bytes_ += bytes.size();
  return offset;
}

}  // namespace memwarp
