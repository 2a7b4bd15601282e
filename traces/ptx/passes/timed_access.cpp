#include "traces/ptx/passes/timed_access.hpp"

#include "traces/ptx/execute/lanewise.hpp"

namespace memwarp::ptx {
namespace {

void trace_without_data(const Op& op, Warp& warp) {
  LaneAddresses addresses;
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t address =
        op.wide_address ? read_lane<uint64_t>(warp.row(op, 0), lane) + op.offset
                        : static_cast<uint32_t>(read_lane<uint32_t>(warp.row(op, 0), lane) + op.offset);
    addresses[lane] =
        op.space == Space::kLocal ? interleaved_local_address(address, op.bytes, lane) : address;
  }
  warp.stream.add_access(op.space, warp.lanes, addresses);
}

}  // namespace

Node timed_access(OpClass op, MemoryInfo memory, Reg base, int64_t offset) {
  const Handler handler = Vectorised<&trace_without_data>::select();
  return {.handler = handler,
          .inputs = {base},
          .cost = cost_of(op),
          .effect = Effect::kPinned,
          .memory = memory,
          .offset = offset,
          .address_handler = handler};
}

}  // namespace memwarp::ptx
