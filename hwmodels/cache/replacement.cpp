#include "hwmodels/cache/replacement.hpp"

#include <hwy/highway.h>

#include <algorithm>

namespace memwarp {

size_t oldest_state(std::span<const uint32_t> states, uint32_t now) {
  constexpr uint32_t kUsualWays = 16;
  if (states.size() != kUsualWays)
    return std::ranges::max_element(states, {}, [&](uint32_t state) { return now - state; }) - states.begin();

  // With its way in the low bits of each age, one search finds both.
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint32_t, 4> lanes;
  auto oldest = hn::Zero(lanes);
  for (uint32_t way = 0; way < kUsualWays; way += hn::MaxLanes(lanes)) {
    const auto age = hn::Min(hn::Sub(hn::Set(lanes, now), hn::LoadU(lanes, &states[way])),
                             hn::Set(lanes, ~0U / kUsualWays));
    oldest = hn::Max(oldest, hn::Or(hn::ShiftLeft<4>(age), hn::Iota(lanes, way)));
  }
  return hn::GetLane(hn::MaxOfLanes(lanes, oldest)) % kUsualWays;
}

}  // namespace memwarp
