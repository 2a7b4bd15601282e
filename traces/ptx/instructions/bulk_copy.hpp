#pragma once

#include <cstdint>
#include "traces/ptx/execute/warp.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"
#include "traces/ptx/lower/decoder.hpp"

namespace memwarp::ptx {

/// `cp.async.bulk`, whose first two modifiers have been taken.
void decode_bulk_copy(Decoder& d);

/// `commit_group` or `wait_group` for one kind of the warp's groups.
template <AsyncGroups Cooperation::* Groups, GroupKind Kind>
void emit_group_control(Decoder& d, bool commits) {
  const Handler commit = [](const Op&, Warp& warp) {
    if (warp.lanes == 0) return;
    (warp.cooperation.*Groups).commit();
    if (warp.watch != nullptr) warp.watch->commit(Kind);
  };
  const Handler wait = [](const Op& op, Warp& warp) {
    warp.stream.add_semaphore(warp.lanes == 0 ? stream::Semaphore{}
                                              : (warp.cooperation.*Groups).all_but(op.mode));
    if (warp.watch != nullptr) warp.watch->wait(Kind, warp.lanes, op.mode);
  };
  d.emit({.handler = commits ? commit : wait,
          .cost = cost_of(OpClass::kAwait, commits ? 0 : 1) + cost_of(OpClass::kIntegerAdd),
          .mode = commits ? 0 : static_cast<uint32_t>(d.immediate(0)),
          .effect = Effect::kOrdered});
}

}  // namespace memwarp::ptx
