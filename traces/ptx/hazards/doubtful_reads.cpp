#include "traces/ptx/hazards/doubtful_reads.hpp"

#include <algorithm>
#include <array>

namespace memwarp::ptx {
namespace {

/// Reads that are dropped are few. So many are no accident of a pipeline's end.
constexpr size_t kMaxRacingReads = 1 << 16;

}  // namespace

DoubtfulReads::ReadKey DoubtfulReads::key_of(const Touch& read, WatchedByte place) {
  return {read.block, read.warp, read.time, uint32_t{read.site}, place.buffer, place.address};
}

void DoubtfulReads::note_unwritten(const Witness& load, uint64_t address, uint64_t bytes) {
  Suspect& suspect = suspects_[{load.source, std::nullopt}];
  if (suspect.bytes == 0)
    suspect.report = [=](Findings& findings) { findings.add_unwritten_read(load, address); };
  suspect.bytes += bytes;
}

void DoubtfulReads::note_race(const Touch& read, WatchedByte place, RacingBytes racing,
                              const std::function<void(Findings&)>& report) {
  Suspect& suspect = suspects_[racing.doubt];
  if (suspect.bytes == 0) suspect.report = report;
  suspect.bytes += racing.bytes.size();
  races_[key_of(read, place)].push_back(racing);
  ++race_count_;
}

bool DoubtfulReads::takes_more_races() const { return race_count_ < kMaxRacingReads; }

std::span<const DoubtfulReads::RacingBytes> DoubtfulReads::races_of(const Touch& read,
                                                                    WatchedByte place) const {
  const auto found = races_.find(key_of(read, place));
  return found == races_.end() ? std::span<const RacingBytes>() : found->second;
}

/// A trial takes several times as long as the blocks did, so only a few of those that read alike get one.
bool DoubtfulReads::deserves_trial() {
  constexpr uint64_t kFreeTrials = 8;
  constexpr uint64_t kOccasionsPerTrial = 32;
  const bool can_afford = trials_ < kFreeTrials + ++occasions_ / kOccasionsPerTrial;
  return occasions_ % (4 * kOccasionsPerTrial) == 0 ||
         std::ranges::any_of(suspects_, [&](const auto& suspect) {
           const auto known = acquitted_.find(suspect.first);
           return known == acquitted_.end() || (can_afford && !known->second.contains(suspect.second.bytes));
         });
}

std::set<Doubt> DoubtfulReads::find_guilty(const Trial& trial) const {
  constexpr size_t kMostSeparateTrials = 8;
  const auto matters = [&](const std::optional<Doubt>& only) {
    // A NaN or -1, values that pass any minimum or maximum, and those that a flag or a test is likely to
    // have.
    constexpr std::array<uint32_t, 7> kWords{0xffffffff, 0x7b7b7b7b, 0xfbfbfbfb, 0,
                                             1,          0x01010101, 0x3f800000};
    return std::ranges::any_of(kWords, [&](uint32_t word) { return trial({this, only, word}); });
  };
  if (trial && !matters(std::nullopt)) return {};
  std::set<Doubt> all;
  std::set<Doubt> guilty;
  for (const auto& [doubt, suspect] : suspects_) {
    all.insert(doubt);
    if (trial && suspects_.size() > 1 && (all.size() > kMostSeparateTrials || matters(doubt)))
      guilty.insert(doubt);
  }
  return guilty.empty() ? all : guilty;
}

void DoubtfulReads::judge(Findings& findings, const Trial& trial, bool have_result) {
  // A read that came before its write for lack of a barrier is named as that alone.
  const auto is_settled = [&](const Doubt& doubt) {
    return convicted_.contains(doubt) || (!doubt.second && findings.is_in_a_conflict(doubt.first));
  };
  for (const auto& [doubt, suspect] : suspects_) {
    if (doubt.second && !have_result && convicted_.insert(doubt).second) suspect.report(findings);
  }
  std::erase_if(suspects_, [&](const auto& suspect) { return is_settled(suspect.first); });
  if (!suspects_.empty() && (!trial || deserves_trial())) {
    ++trials_;
    const std::set<Doubt> guilty = find_guilty(trial);
    for (const bool races : {true, false}) {
      for (const auto& [doubt, suspect] : suspects_) {
        if (doubt.second.has_value() != races || is_settled(doubt)) continue;
        if (!guilty.contains(doubt)) acquitted_[doubt].insert(suspect.bytes);
        if (guilty.contains(doubt) && convicted_.insert(doubt).second) suspect.report(findings);
      }
    }
  }
  suspects_.clear();
  races_.clear();
  race_count_ = 0;
}

}  // namespace memwarp::ptx
