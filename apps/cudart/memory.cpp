#include <cstring>
#include <span>
#include "apps/cudart/runtime.hpp"
#include "common/bits.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

constexpr size_t kPitchBytes = 512;

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
  return Runtime::call([&](Runtime& runtime) {
    require(pointer != nullptr);
    *pointer = runtime.allocate(bytes, type);
  });
}

/// A copy's time is its bytes over the peak of the link or of DRAM. It leaves the caches as they are.
void spend_on_transfer(Runtime& runtime, size_t bytes, int ends_on_device, int ends_on_host) {
  const GpuConfig& config = runtime.run.config();
  if (ends_on_device == 0) return;
  const double gb_per_s =
      ends_on_host > 0 ? config.host_link_gb_per_s : config.dram.peak_gb_per_s() / ends_on_device;
  runtime.run.spend(static_cast<double>(bytes) / gb_per_s / 1000);
}

int is_on_device(Runtime& runtime, const void* pointer, size_t bytes) {
  const cudaMemoryType type = runtime.type_of(pointer, bytes);
  return type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged ? 1 : 0;
}

void copy_rows(Runtime& runtime, void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
               size_t height) {
  require(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
  if (width == 0 || height == 0) return;
  const int on_device = is_on_device(runtime, to, (height - 1) * to_pitch + width) +
                        is_on_device(runtime, from, (height - 1) * from_pitch + width);
  for (size_t row = 0; row < height; ++row)
    std::memmove(static_cast<std::byte*>(to) + row * to_pitch,
                 static_cast<const std::byte*>(from) + row * from_pitch, width);
  spend_on_transfer(runtime, width * height, on_device, 2 - on_device);
}

void warn_of_wrong_kind(Runtime& runtime, const void* to, const void* from, cudaMemcpyKind kind) {
  const auto is_wrong = [&](const void* pointer, cudaMemcpyKind one_way) {
    return (kind == one_way || kind == cudaMemcpyDeviceToDevice) &&
           runtime.type_of(pointer) == cudaMemoryTypeUnregistered;
  };
  if (is_wrong(to, cudaMemcpyHostToDevice) || is_wrong(from, cudaMemcpyDeviceToHost))
    runtime.run.warn(
        "a cudaMemcpy names the device where its pointer is the host's. That works here, and is undefined on "
        "a GPU");
}

std::byte* within_variable(Runtime& runtime, const void* symbol, size_t offset, size_t bytes) {
  const std::span<std::byte> variable = runtime.variable(symbol);
  require(offset <= variable.size() && bytes <= variable.size() - offset);
  return variable.data() + offset;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned /*flags*/) {
  return cudaMallocHost(pointer, bytes);
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned /*flags*/) {
  Runtime::warn("managed memory is timed as if it were always on the GPU: its page faults are not modelled");
  return allocate(pointer, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = round_up(width, kPitchBytes);
  return cudaMalloc(pointer, *pitch * height);
}

cudaError_t cudaFree(void* pointer) {
  return Runtime::call([&](Runtime& runtime) { runtime.release(pointer); });
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t /*stream*/) { return cudaFree(pointer); }
cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }

cudaError_t cudaHostRegister(void* /*pointer*/, size_t /*bytes*/, unsigned /*flags*/) {
  return Runtime::succeed();
}
cudaError_t cudaHostUnregister(void* /*pointer*/) { return Runtime::succeed(); }

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return Runtime::call([&](Runtime& runtime) {
    if (runtime.type_of(on_host) == cudaMemoryTypeUnregistered)
      throw InputError("kernels cannot reach memory from cudaHostRegister. Allocate it with cudaHostAlloc");
    *on_device = on_host;
  });
}

cudaError_t cudaMemPrefetchAsync(const void* /*pointer*/, size_t /*bytes*/, cudaMemLocation /*place*/,
                                 unsigned /*flags*/, cudaStream_t /*stream*/) {
  return Runtime::succeed();
}
cudaError_t cudaMemAdvise(const void* /*pointer*/, size_t /*bytes*/, cudaMemoryAdvise /*advice*/,
                          cudaMemLocation /*place*/) {
  return Runtime::succeed();
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return Runtime::call([&](Runtime& runtime) {
    *total = runtime.run.config().dram.size;
    *free = *total - runtime.run.memory().allocated_bytes();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return Runtime::call([&](Runtime& runtime) {
    const cudaMemoryType type = runtime.type_of(pointer);
    void* same = const_cast<void*>(pointer);
    *attributes = {type, 0, type == cudaMemoryTypeUnregistered ? nullptr : same,
                   type == cudaMemoryTypeDevice ? nullptr : same};
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return Runtime::call([&](Runtime& runtime) {
    copy_rows(runtime, to, to_pitch, from, from_pitch, width, height);
    if (width != 0 && height != 0) warn_of_wrong_kind(runtime, to, from, kind);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t width, size_t height) {
  return Runtime::call([&](Runtime& runtime) {
    if (width == 0 || height == 0) return;
    require(width <= pitch &&
            runtime.type_of(pointer, (height - 1) * pitch + width) != cudaMemoryTypeUnregistered);
    for (size_t row = 0; row < height; ++row)
      std::memset(static_cast<std::byte*>(pointer) + row * pitch, value, width);
    spend_on_transfer(runtime, width * height, 1, 0);
  });
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return cudaMemset2D(pointer, bytes, value, bytes, 1);
}
cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMemset(pointer, value, bytes);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind /*kind*/) {
  return Runtime::call([&](Runtime& runtime) {
    copy_rows(runtime, within_variable(runtime, symbol, offset, bytes), bytes, from, bytes, bytes, 1);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind /*kind*/) {
  return Runtime::call([&](Runtime& runtime) {
    copy_rows(runtime, to, bytes, within_variable(runtime, symbol, offset, bytes), bytes, bytes, 1);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return Runtime::call([&](Runtime& runtime) {
    *pointer = runtime.variable(symbol).data();
    if (runtime.is_constant(*pointer))
      runtime.run.warn(
          "the address of a __constant__ variable serves for copies and sets. A kernel that reads through it "
          "faults: name the variable there instead");
  });
}
cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return Runtime::call([&](Runtime& runtime) { *bytes = runtime.variable(symbol).size(); });
}

}  // extern "C"
#pragma GCC visibility pop
