#include <algorithm>
#include <cstring>

#include "traces/ptx/hazards/touches.hpp"

namespace memwarp::ptx {
namespace {

/// Lanes that store to one address at once race with each other, unless they agree.
[[gnu::noinline]] void check_agreement(const Inspector& inspector, Touch touch, uint64_t stretch,
                                       const std::byte* values) {
  const int first = std::countr_zero(touch.lanes);
  const SourceLine source = inspector.sites[touch.site].source;
  const size_t size = touch.bytes.size();
  if (inspector.sites[touch.site].is_volatile || inspector.search->findings->has_conflict(source, source))
    return;
  for_each_bit(touch.lanes & (touch.lanes - 1), [&](int lane) {
    if (values == nullptr || std::memcmp(values + first * size, values + lane * size, size) != 0)
      inspector.search->findings->add_conflict({{{source, touch.actor(), lane}, "writes"},
                                                {{source, touch.actor(), first}, "writes"},
                                                inspector.locate(stretch, touch.bytes.first)});
  });
}

/// Records a touch of an access that changes memory, and stores `values`, lane by lane, if there are any.
[[gnu::always_inline]] inline void record_write(const Inspector& inspector, const Touch& touch,
                                                uint64_t stretch, std::byte* data, const std::byte* values,
                                                size_t size) {
  const bool is_shared = touch.stride == 0;
  if (is_shared && inspector.use == Use::kWrite && !std::has_single_bit(touch.lanes))
    check_agreement(inspector, touch, stretch, values);
  const size_t lane = is_shared ? std::bit_width(touch.lanes) - 1 : std::countr_zero(touch.lanes);
  const std::byte* coming = values == nullptr ? nullptr : values + lane * size;
  inspector.record(stretch, touch, {data, coming});
  if (coming == nullptr) return;
  if (touch.stride <= size) return void(std::memcpy(data, coming, touch.bytes.size()));
  for (size_t at = 0; at < touch.bytes.size(); at += touch.stride, coming += size)
    std::memcpy(data + at, coming, size);
}

Inspector global_inspector(HazardSearch& search, const Buffer* buffer, const Knowledge& knowledge, Use use) {
  GlobalHistory& global = *search.global;
  return {&global.history, &global.area_of(buffer), &knowledge, search.program->sites, &search, use,
          global.running};
}

}  // namespace

bool WarpWatch::watches(const Buffer* buffer) const { return cluster_->search->global->watches(buffer); }

Touch WarpWatch::stamp(const Op& op) const {
  const Actor self = knowledge_.self();
  return {
      .block = self.block, .time = cluster_->now, .site = op.site, .warp = static_cast<uint8_t>(self.warp)};
}

uint32_t WarpWatch::rank_at(uint64_t address) const {
  return address >> kRankShift == 0 ? rank_ : static_cast<uint32_t>(address >> kRankShift) - 1;
}

Inspector WarpWatch::inspector(const Buffer* buffer, uint64_t address, Use use) const {
  HazardSearch& search = *cluster_->search;
  if (buffer != nullptr) return global_inspector(search, buffer, knowledge_, use);
  return {&cluster_->history,
          &cluster_->blocks[rank_at(address)].shared,
          &knowledge_,
          search.program->sites,
          &search,
          use};
}

void WarpWatch::access(const RegionAccess& access, const LaneAddresses& addresses, LanePointers& pointers) {
  const Site& site = cluster_->search->program->sites[access.op->site];
  has_news_ = true;
  if (site.observes || site.use == Use::kSynchronise) synchronise(access, addresses);
  if (!site.writes || site.is_atomic || warp_->block->addresses_only) {
    record(access, addresses, nullptr);
    if (site.is_load && cluster_->search->garbage) spoil_racing_lanes(access, addresses, pointers);
    return;
  }
  StagedStore& staged = cluster_->staged;
  staged.parts.emplace_back(access, addresses);
  const size_t size = access.op->bytes;
  if (access.lanes == kAllLanes) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) pointers.lane[lane] = staged.values.data() + lane * size;
  } else {
    for_each_bit(access.lanes, [&](size_t lane) { pointers.lane[lane] = &staged.values[lane * size]; });
  }
}

void WarpWatch::finish_store() {
  StagedStore& staged = cluster_->staged;
  for (const auto& [access, addresses] : staged.parts) record(access, addresses, staged.values.data());
  staged.parts.clear();
}

bool WarpWatch::defer_shared_read(const RegionAccess& access, const LaneAddresses& addresses,
                                  const Site& site) {
  const uint32_t size = access.op->bytes;
  const uint64_t stride = addresses[1] - addresses[0];
  const bool is_one_piece =
      ((access.steady | 3) & access.lanes) == access.lanes && (stride == 0 || stride == size);
  if (is_one_piece || cluster_->blocks.size() != 1 || access.start != 0 || cluster_->deferred_reads.is_full())
    return false;
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;
  const auto include = [&](size_t lane) {
    low = std::min(low, static_cast<uint32_t>(addresses[lane]));
    high = std::max(high, static_cast<uint32_t>(addresses[lane]));
  };
  if (access.lanes == kAllLanes) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) include(lane);
  } else {
    for_each_bit(access.lanes, include);
  }
  if (site.array != 0) {
    const BufferInfo& meant = warp_->block->shared_variables[site.array - 1];
    if (low < meant.address || high + size > meant.address + meant.bytes) return false;
  }
  const BlockWatch& block = cluster_->blocks.front();
  for (uint32_t stretch = low / kStretchBytes; stretch <= high / kStretchBytes; ++stretch) {
    for (const Use use : {Use::kWrite, Use::kSynchronise}) {
      if (cluster_->history.concerns(block.shared, use, stretch, ~uint64_t{0})) return false;
    }
  }
  // Padding between the rows is never written.
  bool is_written = true;
  if (!block.written.contains(low, high + size - low))
    for_each_bit(access.lanes,
                 [&](int lane) { is_written = is_written && block.written.contains(addresses[lane], size); });
  if (is_written)
    cluster_->deferred_reads.add({access, addresses, stamp(*access.op)}, low / kStretchBytes,
                                 high / kStretchBytes);
  return is_written;
}

/// Nothing has been written where they read, so none is compared with anything.
void WarpWatch::record_deferred_reads() {
  const Inspector by = inspector(nullptr, 0, Use::kRead);
  for (const auto& [access, addresses, common] : cluster_->deferred_reads.all())
    for_each_touch(access, addresses, by.sites[common.site], common,
                   [&](const Touch& touch, uint64_t stretch, std::byte*) { by.record(stretch, touch, {}); });
  cluster_->deferred_reads.clear();
}

void WarpWatch::record(const RegionAccess& access, const LaneAddresses& addresses, const std::byte* values) {
  HazardSearch& search = *cluster_->search;
  const Site& site = search.program->sites[access.op->site];
  if (site.array == 0 && access.start == 0 && (access.steady | 3) == kAllLanes && access.lanes == kAllLanes)
    check_neighbours(access, addresses);
  if (access.buffer == nullptr && site.use == Use::kRead && !site.is_copy &&
      defer_shared_read(access, addresses, site))
    return;
  const Inspector by = inspector(access.buffer, access.start, site.use);
  const uint32_t rank = access.buffer == nullptr ? rank_at(access.start) : 0;
  BlockWatch& block = cluster_->blocks[rank];
  const uint64_t first_index = by.history->end();
  Touch common = stamp(*access.op);
  if (site.is_copy) {
    common.time += kPending;
    knowledge_.set_waited(access.lanes, false);
  }
  if (!site.writes) {
    for_each_touch(access, addresses, site, common, [&](const Touch& touch, uint64_t stretch, std::byte*) {
      if (access.buffer == nullptr) check_shared(site, touch, site.use, block, stretch);
      by.record(stretch, touch, {});
    });
  } else {
    for_each_touch(access, addresses, site, common,
                   [&](const Touch& touch, uint64_t stretch, std::byte* data) {
                     if (access.buffer == nullptr) check_shared(site, touch, site.use, block, stretch);
                     if (access.buffer != nullptr && search.undo_log)
                       search.undo_log->save(data, touch.bytes.size());
                     record_write(by, touch, stretch, data, values, access.op->bytes);
                   });
  }
  if (site.is_copy) {
    // Shared memory cannot hold so many. The kernel never waits, and the oldest may stay pending.
    constexpr size_t kMaxPendingCopies = 1 << 16;
    if (copies_.size() == kMaxPendingCopies) copies_.pop_front();
    copies_.push_back({first_index, by.history->end(), access.lanes, copy_groups_});
  }
  if (access.buffer != nullptr || rank == rank_) return;
  common.lanes = access.lanes;
  cluster_->visits[{rank, rank_, knowledge_.self().warp}] = common;
}

std::function<void(const std::byte*)> WarpWatch::defer(const RegionAccess& access,
                                                       const LaneAddresses& addresses) const {
  const Site& site = cluster_->search->program->sites[access.op->site];
  // A flag must pass on its clocks at once.
  if (site.use == Use::kSynchronise &&
      (site.releases != FenceScope::kNone || knowledge_.has_learnt_anything()))
    return nullptr;
  HazardSearch& search = *cluster_->search->committer;
  return [access, addresses, &site, &search, knowledge = knowledge_,
          common = stamp(*access.op)](const std::byte* values) {
    search.global->pass_to(common.block);
    const Inspector by = global_inspector(search, access.buffer, knowledge, site.use);
    for_each_touch(
        access, addresses, site, common, [&](const Touch& touch, uint64_t stretch, std::byte* data) {
          record_write(by, touch, stretch, data, site.is_atomic ? nullptr : values, access.op->bytes);
        });
  };
}

}  // namespace memwarp::ptx
