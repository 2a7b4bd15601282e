#include "hwmodels/counting/site_counts.hpp"

namespace memwarp {

void SiteCounts::begin_launch(SiteTable& table) {
  table_ = &table;
  counts_.clear();
  numbers_.clear();
  of_earlier_launch_ = {};
}

uint32_t SiteCounts::site_of_writer(uint32_t writer, uint64_t line) {
  const uint32_t site = table_->site_of_writer(writer);
  return site < counts_.size() ? site
                               : site_of(Site::kNone, table_->space_of(line), line, of_earlier_launch_);
}

[[gnu::noinline]] SiteCounts::Recent SiteCounts::look_up(uint32_t instruction, Space space, uint64_t line) {
  const SiteTable::Extent extent =
      space == Space::kGlobal ? table_->extent_of(line) : SiteTable::Extent{0, ~uint64_t{0}};
  const auto [entry, is_new] = numbers_.try_emplace({instruction, space, extent.buffer});
  if (is_new) {
    entry->second = table_->number_of(entry->first);
    catch_up();
  }
  return {extent, entry->second, space};
}

}  // namespace memwarp
