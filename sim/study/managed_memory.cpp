#include "sim/study/managed_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "common/files.hpp"

namespace memwarp {
namespace {

using Piece = ManagedMemory::Piece;
using Side = ManagedMemory::Side;

constexpr const char* kPageMap = "/proc/self/pagemap";
constexpr uint64_t kPieceBytes = TraceSurvey::kPieceBytes;

int64_t count_page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

size_t hash_of(const Piece& piece) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(piece.bytes.data()), piece.bytes.size()});
}

void watch_for_host(const Piece& piece) {
  if (piece.side != Side::kHost) madvise(piece.bytes.data(), piece.bytes.size(), MADV_DONTNEED);
}

/// For each piece of a buffer. Without the page map, whatever is on neither side is taken to be the host's.
std::vector<bool> touched_pieces(const FileHandle& page_map, const std::vector<Piece>& pieces) {
  static const uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  const auto first_page = reinterpret_cast<uint64_t>(pieces.front().bytes.data()) / page_bytes;
  std::vector<uint64_t> entries(ceil_div(pieces.size() * kPieceBytes, page_bytes));
  const bool is_known =
      page_map && pread(fileno(page_map.get()), entries.data(), entries.size() * sizeof(uint64_t),
                        static_cast<off_t>(first_page * sizeof(uint64_t))) > 0;
  std::vector<bool> touched(pieces.size());
  for (size_t page = 0; page < entries.size(); ++page) {
    const size_t piece = page * page_bytes / kPieceBytes;
    if (is_known ? entries[page] >> 63 != 0 : pieces[piece].side == Side::kNeither) touched[piece] = true;
  }
  return touched;
}

uint64_t move_piece(Piece& piece, Side side) {
  const bool crosses = piece.side != Side::kNeither && piece.side != side && !piece.copy_hash;
  if (side == Side::kHost) {
    piece.copy_hash.reset();
  } else if (piece.side == Side::kHost && piece.is_read_mostly) {
    piece.copy_hash = hash_of(piece);
  }
  piece.side = side;
  return crosses ? piece.bytes.size() : 0;
}

/// A copy on the GPU outlasts the host's reads.
uint64_t give_to_host(Piece& piece) {
  if (!piece.copy_hash || *piece.copy_hash != hash_of(piece)) return move_piece(piece, Side::kHost);
  watch_for_host(piece);
  return 0;
}

}  // namespace

bool ManagedMemory::can_see_host() { return access(kPageMap, R_OK) == 0; }

void ManagedMemory::add(const Buffer& buffer, Side side) {
  if (buffer.bytes == 0) return;
  std::vector<Piece>& all = buffers_[buffer.address];
  for (uint64_t offset = 0; offset < buffer.bytes; offset += kPieceBytes)
    all.push_back({{buffer.data + offset, std::min(kPieceBytes, buffer.bytes - offset)}, side});
}

std::span<Piece> ManagedMemory::pieces(uint64_t address, uint64_t bytes) {
  auto& [start, all] = *std::prev(buffers_.upper_bound(address));
  const uint64_t first = (address - start) / kPieceBytes;
  return std::span(all).subspan(first, ceil_div(address - start + bytes, kPieceBytes) - first);
}

void ManagedMemory::pass_over_faults() {
  if (!is_empty()) page_faults_ = count_page_faults();
}

uint64_t ManagedMemory::follow_host() {
  if (is_empty() || count_page_faults() == page_faults_) return 0;
  const FileHandle page_map(std::fopen(kPageMap, "rbe"));
  uint64_t moved_bytes = 0;
  for (auto& [address, all] : buffers_) {
    if (std::ranges::count(all, Side::kHost, &Piece::side) == std::ssize(all)) continue;
    const std::vector<bool> touched = touched_pieces(page_map, all);
    for (size_t index = 0; index < all.size(); ++index)
      moved_bytes += touched[index] ? give_to_host(all[index]) : 0;
  }
  pass_over_faults();
  return moved_bytes;
}

ManagedMemory::Reach ManagedMemory::follow_launch(uint64_t address, const TraceSurvey::Use& use) {
  Reach reach;
  for (const auto& [index, is_written] : use.pieces) {
    Piece& piece = buffers_.at(address)[index];
    const bool may_stay =
        piece.preferred == Side::kHost || (piece.is_mapped_for_device && piece.side == Side::kHost);
    if (may_stay && piece.side != Side::kDevice && !piece.is_read_mostly) {
      piece.side = Side::kHost;
      ++reach.host_share;
      continue;
    }
    reach.moved_bytes += move_piece(piece, Side::kDevice);
    if (is_written) piece.copy_hash.reset();
    watch_for_host(piece);
  }
  reach.host_share /= static_cast<double>(use.pieces.size());
  return reach;
}

uint64_t ManagedMemory::migrate(uint64_t address, uint64_t bytes, Side side) {
  uint64_t moved_bytes = 0;
  for (Piece& piece : pieces(address, bytes)) {
    moved_bytes += side == Side::kHost ? give_to_host(piece) : move_piece(piece, side);
    piece.last_prefetch = side;
    watch_for_host(piece);
  }
  return moved_bytes;
}

double ManagedMemory::follow_read(uint64_t address, uint64_t bytes) {
  const std::span<Piece> read = pieces(address, bytes);
  std::ranges::for_each(read, watch_for_host);
  return 1 - static_cast<double>(std::ranges::count(read, Side::kHost, &Piece::side)) /
                 static_cast<double>(read.size());
}

double ManagedMemory::follow_write(uint64_t address, uint64_t bytes, Side side) {
  for (Piece& piece : pieces(address, bytes)) {
    const auto start = reinterpret_cast<uint64_t>(piece.bytes.data());
    const bool is_whole = start >= address && start + piece.bytes.size() <= address + bytes;
    if (is_whole || piece.side == Side::kNeither) piece.side = side;
    piece.copy_hash.reset();
  }
  return follow_read(address, bytes);
}

}  // namespace memwarp
