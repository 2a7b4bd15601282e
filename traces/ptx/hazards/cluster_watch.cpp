#include "traces/ptx/hazards/cluster_watch.hpp"

#include <algorithm>

namespace memwarp::ptx {

ClusterWatch::ClusterWatch(HazardSearch& owner, const LaunchInfo& launch, uint64_t shared_bytes)
    : search(&owner), deferred_reads(shared_bytes) {
  for (uint32_t rank = 0; rank < launch.cluster.count(); ++rank) {
    BlockWatch& block =
        blocks.emplace_back(BlockWatch{rank, Area(shared_bytes, nullptr), WrittenBytes(shared_bytes),
                                       BarrierWatch(*owner.program, *owner.findings, owner.hints)});
    while (block.warps.size() < launch.warps_per_block()) block.warps.emplace_back(*this, rank);
  }
}

void ClusterWatch::start(uint64_t first) {
  first_block = static_cast<uint32_t>(first);
  now = 1;
  history.settle(history.end(), history.end());
  deferred_reads.clear();
  for (auto& work : unfinished) work.clear();
  flags.clear();
  memory_barriers.clear();
  barrier_phases = {};
  for (uint32_t index = first_block; BlockWatch & block : blocks) {
    block.written.clear();
    block.divergence.start();
    for (Clocks& arrived : block.arrivals) {
      if (!arrived.empty()) arrived = {};
    }
    for (uint32_t warp = 0; WarpWatch & watch : block.warps) watch.start({index, warp++});
    ++index;
  }
}

void ClusterWatch::release_barrier(uint32_t rank, uint32_t id, uint32_t waiting, bool is_of_whole_block) {
  BlockWatch& block = blocks[rank];
  Clocks all = std::exchange(block.arrivals[id], {});
  const Time time = tick();
  if (!is_of_whole_block) {
    for_each_bit(waiting, [&](int warp) { all.join(block.warps[warp].knowledge().offer(kAllLanes, time)); });
    for_each_bit(waiting, [&](int warp) { block.warps[warp].knowledge().learn(kAllLanes, all); });
    return;
  }
  std::array<uint64_t, 2> first_open{history.end(), history.end()};
  uint64_t& first_open_write = first_open[static_cast<size_t>(Use::kWrite)];
  for (WarpWatch& warp : block.warps) {
    if (warp.knowledge().has_learnt_anything()) all.join(warp.knowledge().learnt(kAllLanes));
    first_open_write = std::min(first_open_write, warp.first_pending_copy());
  }
  for (WarpWatch& warp : block.warps) warp.knowledge().pass_barrier(all, time);
  if (blocks.size() > 1) return;
  for (size_t use = 0; use < unfinished.size(); ++use) {
    std::erase_if(unfinished[use], [&](const auto& work) {
      return work.second.time < all.known.time_of_agent(work.second.block, work.second.agent);
    });
    for (const auto& [index, touch] : unfinished[use]) first_open[use] = std::min(first_open[use], index);
  }
  history.settle(first_open[static_cast<size_t>(Use::kRead)], first_open_write);
  deferred_reads.clear();
}

void ClusterWatch::note_unfinished(Use use, uint64_t index, const Touch& touch) {
  // Without barriers nothing is settled, so old work may as well stand for new.
  constexpr size_t kMostKept = 256;
  auto& work = unfinished[static_cast<size_t>(use)];
  const auto same =
      work.size() >= kMostKept || (!work.empty() && work.back().second.time == touch.time)
          ? std::ranges::find_if(work.rbegin(), work.rend(),
                                 [&](const auto& one) { return one.second.agent == touch.agent; })
          : work.rend();
  if (same == work.rend()) return work.push_back({index, touch});
  *same = {std::min(same->first, index), touch};
}

void ClusterWatch::finish() {
  for (const auto& [key, visit] : std::exchange(visits, {})) {
    const uint32_t rank = std::get<0>(key);
    const LaneMask lane = visit.lanes & -visit.lanes;
    const auto has_waited = [&, &touch = visit](WarpWatch& host) {
      return host.knowledge().followers(kAllLanes, touch, lane) != 0;
    };
    if (std::ranges::none_of(blocks[rank].warps, has_waited))
      search->findings->add_access_to_ended_block(
          {search->program->sites[visit.site].source, visit.actor(), std::countr_zero(lane)},
          first_block + rank);
  }
}

}  // namespace memwarp::ptx
