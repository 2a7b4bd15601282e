#include "sim/sampling/extrapolation.hpp"

#include <numeric>
#include <utility>

namespace memwarp {
namespace {

/// Completes the counts of a site with what only timing finds, in the proportions of the `timed` blocks.
void add_timed_shares(Figures<Counter>& site, const Figures<Counter>& timed, bool reads) {
  using enum Counter;
  const auto share = [&](double part, double whole) { return whole > 0 ? part / whole : 0; };
  site[kL1HitSectors] = std::round(site[kTimedSectors] * share(timed[kL1HitSectors], timed[kTimedSectors]));
  const double at_l2 = site[kTimedSectors] - (reads ? site[kL1HitSectors] : 0);
  const double misses = site[reads ? kL2ReadSectors : kL2WriteSectors] - site[kL2HitSectors];
  site[reads ? kL2ReadSectors : kL2WriteSectors] = at_l2;
  site[kL2HitSectors] = std::max(at_l2 - misses, 0.0);
  site[kRowActivations] = (site[kDramReadBytes] + site[kDramWriteBytes]) *
                          share(timed[kRowActivations], timed[kDramReadBytes] + timed[kDramWriteBytes]);
}

}  // namespace

void Extrapolation::pass_over(const Wave& wave, WaveWalk& walk) {
  reaches_l2_ = wave.reaches_l2.begin();
  walk.walk(wave, *this);
  flush();
  total_.blocks += wave.blocks.size();
}

void Extrapolation::on_access(const WaveWalk::Warp& warp, uint32_t number, const stream::Access& access) {
  if (!is_cached(access.space)) return;
  const SplitAccess split = stretch_.counter.split(number, access, warp.local_memory);
  for (const LineAccess& part : split.parts()) {
    const Request request = stretch_.counter.request_of(split, part);
    stretch_.sites[request.site][Counter::kTimedSectors] += count_sectors(request.sectors);
    if (*reaches_l2_++) l2_.add(request, warp.sm, split.bytes_of(part));
  }
  if (l2_.size() >= UntimedL2::kBatchRequests) flush();
}

void Extrapolation::flush() {
  l2_.flush([](const UntimedL2::Passage& /*passage*/) {}, [](const Writeback& /*victim*/) {});
}

void Extrapolation::charge(const SteadyState& state) {
  Tally timed;
  timed.add(state.tally(), state.admitted_time() / state.pace().time);
  Tally tally;
  stretch_.sites.add_to(tally);
  stretch_.sites.zero();
  tally.warp_time = std::move(timed.warp_time);
  tally.busy = timed.busy;
  for (uint32_t index = 0; index < tally.sites.size(); ++index) {
    const uint32_t instruction = gpu_->sites->site(index).instruction;
    const bool reads = instruction != Site::kNone &&
                       request_kind(gpu_->launch->code.instructions[instruction].op) == Request::Kind::kRead;
    Figures<Counter>& site = tally.sites[index];
    add_timed_shares(site, timed.site(index), reads);
  }
  tally.busy[Busy::kDram] =
      gpu_->dram_time(tally.sum(Counter::kDramReadBytes) + tally.sum(Counter::kDramWriteBytes));
  total_.tally.add(tally);
  total_.cuts_waves = total_.cuts_waves || state.pace().kind != Pace::Kind::kInStep;
  total_.time += state.admitted_time();
  total_.time_error += state.time_error();
}

/// The edges of a steady state cut through waits and transfers, which can make a share exceed the whole.
Extrapolation::Total Extrapolation::total() const {
  Total total = total_;
  total.time = std::max(total.time, total.tally.busy[Busy::kDram]);
  for (double& busy : total.tally.busy.values) busy = std::min(busy, total.time);
  double warp_time = 0;
  for (const Figures<WarpState>& states : total.tally.warp_time)
    warp_time = std::accumulate(states.values.begin(), states.values.end(), warp_time);
  const double room = total.tally.busy[Busy::kSmActive] * gpu_->config->sm.count * gpu_->occupancy.warps;
  if (warp_time <= room) return total;
  for (Figures<WarpState>& states : total.tally.warp_time) {
    for (double& time : states.values) time *= room / warp_time;
  }
  return total;
}

}  // namespace memwarp
