#include "traces/ptx/instructions/cluster.hpp"

#include <fmt/format.h>
#include <bit>
#include <cstdint>
#include <vector>
#include "traces/ptx/execute/lanewise.hpp"
#include "traces/ptx/hazards/warp_watch.hpp"
#include "traces/ptx/instructions/basics.hpp"
#include "traces/ptx/instructions/memory.hpp"
#include "traces/ptx/instructions/opcodes.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint32_t kRankBits = ~uint32_t{0} << kRankShift;

/// A warp's first lanes send its signal, for whether the others will arrive or exit is not yet known.
void arrive_at_cluster(const Op& /*op*/, Warp& warp) {
  Cooperation& own = warp.cooperation;
  ClusterState& cluster = *warp.block->cluster;
  if (cluster.barrier_phases.size() == own.cluster_arrivals) cluster.barrier_phases.emplace_back();
  const bool is_first = warp.lanes != 0 && own.lanes_at_cluster_barrier == 0;
  warp.stream.add_semaphore(is_first ? cluster.signal(cluster.barrier_phases[own.cluster_arrivals])
                                     : stream::Semaphore{});
  if (warp.watch != nullptr) warp.watch->arrive_at_cluster(warp.lanes, own.cluster_arrivals);
  own.lanes_at_cluster_barrier |= warp.lanes;
  own.count_cluster_arrival(warp.live);
}

void record_wait(const Op& /*op*/, Warp& warp) {
  const uint32_t arrivals = warp.cooperation.cluster_arrivals;
  if (warp.watch != nullptr && arrivals != 0) warp.watch->pass_cluster_barrier(warp.lanes, arrivals - 1);
  warp.stream.add_semaphore(arrivals == 0 ? stream::Semaphore{}
                                          : warp.block->cluster->barrier_phases[arrivals - 1].awaited());
}

template <class T>
void map_address(const Op& op, Warp& warp) {
  for_each_bit(warp.lanes, [&](int lane) {
    const auto rank = read_lane<uint32_t>(warp.row(op, 2), lane);
    if (rank >= warp.block->cluster->blocks.size())
      raise_fault(warp, lane, op.source, fmt::format("out of bounds: the cluster has no block {}", rank),
                  KernelFault::Kind::kOutOfBounds);
    const T within = read_lane<T>(warp.row(op, 1), lane) & ~T{kRankBits};
    write_lane<T>(warp.row(op, 0), lane,
                  rank == warp.block->rank ? within : within | (rank + 1) << kRankShift);
  });
}

void decode_map_address(Decoder& d) {
  take_space(d);
  const Type type = d.type();
  d.direct(bits_of(type) == 64 ? map_address<uint64_t> : map_address<uint32_t>, type, {type, Type::kU32},
           cost_of(OpClass::kInteger))
      .effect = Effect::kPinned;
}

void decode_rank_of_address(Decoder& d) {
  take_space(d);
  d.type();
  const Handler handler = [](const Op& op, Warp& warp) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t stored = read_lane<uint32_t>(warp.row(op, 1), lane) >> kRankShift;
      write_lane(warp.row(op, 0), lane, stored == 0 ? warp.block->rank : stored - 1);
    }
  };
  d.direct(handler, Type::kU32, {Type::kU32}, cost_of(OpClass::kInteger)).effect = Effect::kPinned;
}

/// The lowest of the lanes that take part is chosen.
void decode_elect(Decoder& d) {
  if (!d.has("sync") || d.parts(0).size() != 2) d.unsupported();
  const Handler handler = [](const Op& op, Warp& warp) {
    for_each_bit(warp.lanes, [&](int lane) {
      const int leader = std::countr_zero(read_lane<uint32_t>(warp.row(op, 2), lane) & warp.lanes);
      write_lane(warp.row(op, 0), lane, leader);
      write_lane(warp.row(op, 1), lane, leader == lane);
    });
  };
  d.emit({.handler = handler,
          .outputs = {d.output(d.parts(0)[0], Type::kU32), d.output(d.parts(0)[1], Type::kPred)},
          .inputs = {d.input(1, Type::kU32)},
          .cost = cost_of(OpClass::kInteger),
          .effect = Effect::kPinned});
}

/// Registers move between the warps of a block, whose total stays, and launches never overlap.
void decode_without_effect(Decoder& d) {
  while (d.choose({"inc", "dec", "sync", "aligned", "u32", "launch_dependents", "wait"})) {
  }
  d.emit({.cost = cost_of(OpClass::kIntegerAdd), .effect = Effect::kPinned});
}

}  // namespace

void decode_cluster_barrier(Decoder& d) {
  const bool is_relaxed = d.mentions("relaxed");
  take_ordering(d);
  d.has("aligned");
  if (d.choose_one({"arrive", "wait"}) == 0) {
    if (!is_relaxed) d.emit({.cost = cost_of(OpClass::kFence), .effect = Effect::kOrdered});
    d.emit({.handler = arrive_at_cluster,
            .cost = {OpClass::kSignal, OpClass::kIntegerAdd},
            .effect = Effect::kOrdered,
            .memory = {Space::kShared},
            .parameter = 1});
    return;
  }
  d.emit({.handler = [](const Op&, Warp& warp) { warp.barrier = {kClusterBarrier}; },
          .effect = Effect::kOrdered});
  d.end_block({.exit = Block::Exit::kBarrier}, {}, cost_of(OpClass::kBarrier));
  d.emit({.handler = record_wait, .cost = cost_of(OpClass::kAwait), .effect = Effect::kOrdered});
}

std::vector<Opcode> cluster_opcodes() {
  return {{"mapa", decode_map_address},
          {"getctarank", decode_rank_of_address},
          {"elect", decode_elect},
          {"setmaxnreg", decode_without_effect},
          {"griddepcontrol", decode_without_effect}};
}

}  // namespace memwarp::ptx
