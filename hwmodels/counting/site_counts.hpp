#pragma once

#include <map>
#include <vector>

#include "hwmodels/counting/sites.hpp"
#include "hwmodels/counting/tally.hpp"

namespace memwarp {

using Counts = Figures<Counter, int64_t>;

/// What some parts have counted for each site. They share it, and so never run at the same time.
class SiteCounts {
 public:
  /// An instruction's latest site, which its next access most likely has too.
  struct Recent {
    SiteTable::Extent extent;
    uint32_t site = 0;
    Space space = Space::kGeneric;
  };

  void begin_launch(SiteTable& table);
  /// Makes room for the sites that others have met.
  void catch_up() {
    if (counts_.size() < table_->size()) counts_.resize(table_->size());
  }
  /// Valid until another site is met.
  Counts& operator[](uint32_t site) { return counts_[site]; }

  uint32_t site_of(uint32_t instruction, Space space, uint64_t line, Recent& recent) {
    if (recent.space != space || !recent.extent.holds(line)) [[unlikely]]
      recent = look_up(instruction, space, line);
    return recent.site;
  }
  /// That of whoever dirtied a line.
  uint32_t site_of_writer(uint32_t writer, uint64_t line);
  uint32_t writer_of(uint32_t site) const { return table_->writer_of(site); }

  void add_to(Tally& tally) const { tally.add(counts_); }
  void zero() { std::ranges::fill(counts_, Counts{}); }

 private:
  Recent look_up(uint32_t instruction, Space space, uint64_t line);

  SiteTable* table_ = nullptr;
  std::vector<Counts> counts_;
  std::map<Site, uint32_t> numbers_;  ///< Those met so far, which spares the table's lock.
  Recent of_earlier_launch_;
};

}  // namespace memwarp
