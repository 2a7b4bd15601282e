#include "traces/stream/chunk_store.hpp"

#include <lz4.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "common/error.hpp"

namespace memwarp {
namespace {

[[noreturn]] void fail_temporary_file() {
  throw InputError("cannot keep the trace in a temporary file: {}. TMPDIR chooses the folder",
                   std::strerror(errno));
}

}  // namespace

struct ChunkStore::Chunk::Packed {
  Packed() = default;
  Packed(const Packed&) = delete;
  Packed& operator=(const Packed&) = delete;
  ~Packed() {
    store->plain_bytes_ -= std::span(plain).size_bytes();
    store->resident_bytes_ -= resident.size();
  }

  std::shared_ptr<ChunkStore> store;
  std::vector<uint32_t> plain;
  std::vector<char> resident;  ///< Both are empty if the chunk is in the file.
  uint64_t file_offset = 0;
  uint32_t bytes = 0;
  uint32_t word_count = 0;
};

ChunkStore::Chunk::Chunk(std::shared_ptr<ChunkStore> store, std::span<const uint32_t> words)
    : packed_(std::make_shared<Packed>()) {
  ChunkStore& owner = *(packed_->store = std::move(store));
  if (!words.empty() && owner.plain_bytes_ + words.size_bytes() <= owner.budget_bytes_) {
    packed_->plain.assign(words.begin(), words.end());
    owner.plain_bytes_ += words.size_bytes();
    return;
  }
  const auto size = static_cast<int>(words.size_bytes());
  std::vector<char> bytes(LZ4_compressBound(size));
  bytes.resize(LZ4_compress_default(reinterpret_cast<const char*>(words.data()), bytes.data(), size,
                                    static_cast<int>(bytes.size())));
  packed_->word_count = static_cast<uint32_t>(words.size());
  packed_->bytes = static_cast<uint32_t>(bytes.size());
  if (owner.resident_bytes_ + bytes.size() > owner.budget_bytes_) {
    packed_->file_offset = owner.spill(bytes);
  } else {
    packed_->resident.assign(bytes.begin(), bytes.end());
    owner.resident_bytes_ += bytes.size();
  }
}

std::span<const uint32_t> ChunkStore::Chunk::words(std::vector<uint32_t>& buffer) const {
  const Packed& packed = *packed_;
  if (!packed.plain.empty()) return packed.plain;
  std::vector<char> from_file(packed.resident.empty() ? packed.bytes : 0);
  if (packed.resident.empty() && pread(fileno(packed.store->file_.get()), from_file.data(), packed.bytes,
                                       static_cast<off_t>(packed.file_offset)) != packed.bytes) {
    fail_temporary_file();
  }
  buffer.resize(packed.word_count);
  const auto bytes = static_cast<int>(buffer.size() * sizeof(uint32_t));
  const char* source = packed.resident.empty() ? from_file.data() : packed.resident.data();
  if (LZ4_decompress_safe(source, reinterpret_cast<char*>(buffer.data()), static_cast<int>(packed.bytes),
                          bytes) != bytes)
    fail_temporary_file();
  return buffer;
}

uint32_t ChunkStore::Chunk::packed_bytes() const { return packed_->bytes; }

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
