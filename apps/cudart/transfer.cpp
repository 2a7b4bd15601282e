#include "apps/cudart/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace memwarp::cudart {
namespace {

/// Rows that have been checked, and found in this process's memory.
struct Located {
  Rows rows;
  size_t bytes = 0;  ///< From the first to the last.
  const Buffer* buffer = nullptr;
  std::byte* data = nullptr;

  std::byte* row(size_t index, size_t height) const {
    return data + (index / height * rows.slice_rows + index % height) * rows.pitch;
  }
  bool is_managed() const { return buffer != nullptr && buffer->kind == MemoryKind::kManaged; }
  double share_in_dram() const { return buffer != nullptr && buffer->kind == MemoryKind::kDevice ? 1 : 0; }
};

bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }
double bytes_in(cudaExtent extent) {
  return static_cast<double>(extent.width * extent.height * extent.depth);
}

Located locate(Runtime& runtime, Rows rows, cudaExtent extent) {
  require(extent.depth == 1 || extent.height <= rows.slice_rows);
  size_t bytes = 0;
  require(!__builtin_mul_overflow(extent.depth - 1, rows.slice_rows, &bytes) &&
          !__builtin_add_overflow(bytes, extent.height - 1, &bytes) &&
          !__builtin_mul_overflow(bytes, rows.pitch, &bytes) &&
          !__builtin_add_overflow(bytes, extent.width, &bytes));
  const Buffer* buffer = runtime.buffer_of(rows.start, bytes);
  if (buffer == nullptr)
    return {rows, bytes, nullptr, static_cast<std::byte*>(const_cast<void*>(rows.start))};
  if (buffer->kind == MemoryKind::kManaged) runtime.run.follow_host();
  return {rows, bytes, buffer, buffer->data + (address_of(rows.start) - buffer->address)};
}

/// Returns the share of the bytes that went to DRAM.
double finish_write(Runtime& runtime, const Located& to, ManagedMemory::Side side) {
  return to.is_managed() ? runtime.run.managed().follow_write(address_of(to.rows.start), to.bytes, side)
                         : to.share_in_dram();
}

void spend_on(Runtime& runtime, double link_bytes, double dram_bytes) {
  const GpuConfig& config = runtime.run.config();
  runtime.run.spend(
      std::max(link_time_us(config, link_bytes), dram_bytes / config.dram.peak_gb_per_s() / 1000));
}

void require_known_to_gpu(Runtime& runtime, const Located& end) {
  if (end.buffer != nullptr) return;
  runtime.run.warn("a copy or set failed: it names the device where its pointer is the host's");
  throw Refusal{cudaErrorInvalidValue};
}

void copy_now(Runtime& runtime, Rows to, Rows from, cudaExtent extent, cudaMemcpyKind kind) {
  if (is_empty(extent)) return;
  require(extent.width <= to.pitch && extent.width <= from.pitch, cudaErrorInvalidPitchValue);
  const Located target = locate(runtime, to, extent);
  const Located source = locate(runtime, from, extent);
  if (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice)
    require_known_to_gpu(runtime, target);
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)
    require_known_to_gpu(runtime, source);
  for (size_t row = 0; row < extent.height * extent.depth; ++row)
    std::memmove(target.row(row, extent.height), source.row(row, extent.height), extent.width);

  const double from_dram = source.is_managed()
                               ? runtime.run.managed().follow_read(address_of(from.start), source.bytes)
                               : source.share_in_dram();
  const bool is_for_host = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost;
  const double to_dram =
      finish_write(runtime, target, is_for_host ? ManagedMemory::Side::kHost : ManagedMemory::Side::kDevice);
  spend_on(runtime, bytes_in(extent) * std::abs(to_dram - from_dram),
           bytes_in(extent) * (to_dram + from_dram));
}

void set_now(Runtime& runtime, Rows to, uint32_t value, size_t value_bytes, cudaExtent extent) {
  if (is_empty(extent)) return;
  require(extent.width <= to.pitch);
  const Located target = locate(runtime, to, extent);
  require_known_to_gpu(runtime, target);
  for (size_t row = 0; row < extent.height * extent.depth; ++row) {
    std::byte* start = target.row(row, extent.height);
    std::memset(start, static_cast<int>(value), extent.width);
    for (size_t at = 0; value_bytes > 1 && at < extent.width; at += value_bytes)
      std::memcpy(start + at, &value, value_bytes);
  }
  const double to_dram = finish_write(runtime, target, ManagedMemory::Side::kDevice);
  spend_on(runtime, bytes_in(extent) * (1 - to_dram), bytes_in(extent) * to_dram);
}

}  // namespace

void copy_rows(Runtime& runtime, Rows to, Rows from, cudaExtent extent, cudaMemcpyKind kind,
               cudaStream_t stream) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  runtime.submit(stream, cudaGraphNodeTypeMemcpy,
                 [=](Runtime& later) { copy_now(later, to, from, extent, kind); });
}

void set_rows(Runtime& runtime, Rows to, uint32_t value, cudaExtent extent, cudaStream_t stream,
              size_t value_bytes) {
  runtime.submit(stream, cudaGraphNodeTypeMemset,
                 [=](Runtime& later) { set_now(later, to, value, value_bytes, extent); });
}

}  // namespace memwarp::cudart
