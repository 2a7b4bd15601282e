#pragma once

#include "hwmodels/l1/coalescer.hpp"
#include "hwmodels/messages.hpp"
#include "traces/launch_info.hpp"

namespace memwarp {

constexpr Retention retention_of(CacheHint hint) {
  if (hint == CacheHint::kEvictFirst) return Retention::kEvictFirst;
  return hint == CacheHint::kEvictLast ? Retention::kEvictLast : Retention::kNormal;
}

constexpr Request::Kind request_kind(OpClass op) {
  if (op == OpClass::kAtomic) return Request::Kind::kAtomic;
  return op == OpClass::kLoad || op == OpClass::kBulkLoad ? Request::Kind::kRead : Request::Kind::kWrite;
}

constexpr bool is_cached(Space space) { return space == Space::kGlobal || space == Space::kLocal; }

constexpr SameWord same_word_rule(OpClass op, Space space) {
  if (op == OpClass::kAtomic && space == Space::kShared) return SameWord::kSerialised;
  return op == OpClass::kLoad ? SameWord::kShared : SameWord::kMerged;
}

/// What all of an instruction's requests have in common.
inline Request blank_request(const Instruction& instruction) {
  return {.prefetch_bytes = instruction.memory.prefetch_bytes,
          .atomic = instruction.memory.atomic,
          .retention = retention_of(instruction.memory.l2),
          .kind = request_kind(instruction.op)};
}

/// What it asks of the caches for the `part` of an access that falls in `line`.
inline Request line_request(Request request, uint64_t line, const LineAccess& part, uint32_t site) {
  request.line = line;
  request.sectors = part.sectors;
  request.complete = part.complete;
  request.site = site;
  if (request.kind == Request::Kind::kAtomic && request.atomic != AtomicKind::kWarpSum)
    request.atomic_depth = static_cast<uint8_t>(ceil_div(part.lanes, part.distinct_addresses));
  return request;
}

}  // namespace memwarp
