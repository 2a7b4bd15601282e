#include "apps/cudart/heap.hpp"

#include <algorithm>

#include "common/embedded.hpp"

namespace memwarp {
std::span<const EmbeddedFile> embedded_allocator();
}  // namespace memwarp

namespace memwarp::cudart {

std::string with_allocator(std::string ptx) {
  constexpr std::string_view kExternal = ".extern";
  bool is_needed = false;
  for (size_t at = 0; (at = ptx.find(".extern .func", at)) != std::string::npos; ++at) {
    const std::string_view declaration = std::string_view(ptx).substr(at, ptx.find(';', at) - at);
    const auto declares = [&](const char* parameter) {
      return declaration.find(parameter) != std::string::npos;
    };
    if (!declares(" malloc_param_0") && !declares(" free_param_0")) continue;
    ptx.replace(at, kExternal.size(), kExternal.size(), ' ');
    is_needed = true;
  }
  return is_needed ? ptx.append(embedded_allocator().front().text) : ptx;
}

void give_heap(Runtime& runtime, ptx::LoadedModule& module) {
  // heap.ptx has the layout.
  constexpr uint64_t kHeaderBytes = 512;
  constexpr uint64_t kMostBytes = uint64_t{1} << 35;
  const ptx::Variable* pointer = module.find_variable("__heap_start");
  if (pointer == nullptr) return;
  DeviceMemory& memory = runtime.run.memory();
  if (!runtime.context.heap) {
    // Blocks are rounded up to powers of two.
    const uint64_t room_bytes =
        2 * std::min<uint64_t>(runtime.limit(cudaLimitMallocHeapSize), kMostBytes / 2);
    const Buffer& heap = memory.allocate("heap", kHeaderBytes + room_bytes);
    heap.as<uint64_t>()[0] = heap.bytes - 1;
    heap.as<uint64_t>()[1] = kHeaderBytes;
    runtime.context.heap = heap.address;
    runtime.run.warn("malloc and free in a kernel are timed with Memwarp's own allocator, and not NVIDIA's");
  }
  memory.nearest(module.address_of(*pointer))->as<uint64_t>()[0] = *runtime.context.heap;
}

}  // namespace memwarp::cudart
