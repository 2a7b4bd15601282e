#include <algorithm>
#include <span>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

using Piece = ManagedMemory::Piece;
using Side = ManagedMemory::Side;

std::span<Piece> managed_pieces(Runtime& runtime, const void* pointer, size_t bytes) {
  const Buffer* buffer = runtime.buffer_of(pointer, bytes);
  require(bytes != 0 && buffer != nullptr && buffer->kind == MemoryKind::kManaged);
  runtime.run.follow_host();
  return runtime.run.managed().pieces(address_of(pointer), bytes);
}

Side side_of(cudaMemLocation place) {
  require(place.type != cudaMemLocationTypeInvalid && place.type <= cudaMemLocationTypeHostNumaCurrent);
  if (place.type != cudaMemLocationTypeDevice) return Side::kHost;
  require_device(place.id);
  return Side::kDevice;
}

void take_advice(Piece& piece, cudaMemoryAdvise advice, cudaMemLocation place) {
  switch (advice) {
    case cudaMemAdviseSetReadMostly:
      piece.is_read_mostly = true;
      return;
    case cudaMemAdviseUnsetReadMostly:
      piece.is_read_mostly = false;
      piece.copy_hash.reset();
      return;
    case cudaMemAdviseSetPreferredLocation:
      piece.preferred = side_of(place);
      return;
    case cudaMemAdviseUnsetPreferredLocation:
      piece.preferred = Side::kNeither;
      return;
    case cudaMemAdviseSetAccessedBy:
    case cudaMemAdviseUnsetAccessedBy:
      if (side_of(place) == Side::kDevice) piece.is_mapped_for_device = advice == cudaMemAdviseSetAccessedBy;
      return;
    default:
      throw Refusal{cudaErrorInvalidValue};
  }
}

/// Neither, unless the pieces agree.
Side common_side(std::span<Piece> pieces, Side Piece::* field) {
  const Side first = pieces.front().*field;
  return std::ranges::count(pieces, first, field) == std::ssize(pieces) ? first : Side::kNeither;
}

int range_attribute(std::span<Piece> pieces, cudaMemRangeAttribute attribute) {
  const auto id_of = [](Side side) {
    if (side == Side::kNeither) return cudaInvalidDeviceId;
    return side == Side::kHost ? cudaCpuDeviceId : 0;
  };
  const auto type_of = [](Side side) {
    if (side == Side::kNeither) return cudaMemLocationTypeInvalid;
    return side == Side::kHost ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  };
  switch (attribute) {
    case cudaMemRangeAttributeReadMostly:
      return std::ranges::all_of(pieces, &Piece::is_read_mostly) ? 1 : 0;
    case cudaMemRangeAttributeAccessedBy:
      return std::ranges::all_of(pieces, &Piece::is_mapped_for_device) ? 0 : cudaInvalidDeviceId;
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributePreferredLocationId:
      return id_of(common_side(pieces, &Piece::preferred));
    case cudaMemRangeAttributePreferredLocationType:
      return type_of(common_side(pieces, &Piece::preferred));
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeLastPrefetchLocationId:
      return id_of(common_side(pieces, &Piece::last_prefetch));
    case cudaMemRangeAttributeLastPrefetchLocationType:
      return type_of(common_side(pieces, &Piece::last_prefetch));
    default:
      throw Refusal{cudaErrorInvalidValue};
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation place, unsigned flags,
                                 cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) {
    require(flags == 0);
    runtime.occupy(stream);
    managed_pieces(runtime, pointer, bytes);
    runtime.run.spend_on_link(
        static_cast<double>(runtime.run.managed().migrate(address_of(pointer), bytes, side_of(place))));
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation place) {
  return Runtime::call([&](Runtime& runtime) {
    for (Piece& piece : managed_pieces(runtime, pointer, bytes)) take_advice(piece, advice, place);
  });
}

cudaError_t cudaMemRangeGetAttribute(void* value, size_t value_bytes, cudaMemRangeAttribute attribute,
                                     const void* pointer, size_t bytes) {
  return Runtime::call([&](Runtime& runtime) {
    require(value != nullptr && value_bytes != 0 && value_bytes % sizeof(int) == 0);
    require(value_bytes == sizeof(int) || attribute == cudaMemRangeAttributeAccessedBy);
    const std::span<int> values(static_cast<int*>(value), value_bytes / sizeof(int));
    std::ranges::fill(values, cudaInvalidDeviceId);
    values.front() = range_attribute(managed_pieces(runtime, pointer, bytes), attribute);
  });
}

cudaError_t cudaMemRangeGetAttributes(void** values, size_t* value_bytes, cudaMemRangeAttribute* attributes,
                                      size_t count, const void* pointer, size_t bytes) {
  cudaError_t state = Runtime::succeed();
  for (size_t index = 0; index < count && state == cudaSuccess; ++index)
    state = cudaMemRangeGetAttribute(values[index], value_bytes[index], attributes[index], pointer, bytes);
  return state;
}

}  // extern "C"
#pragma GCC visibility pop
