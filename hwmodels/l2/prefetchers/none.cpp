#include "hwmodels/l2/prefetcher.hpp"

namespace memwarp {

PrefetcherPolicy none_prefetcher() {
  return {"none", "Only what is asked for is fetched", [](int /*degree*/) { return nullptr; }};
}

}  // namespace memwarp
