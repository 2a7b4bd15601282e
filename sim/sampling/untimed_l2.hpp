#pragma once

#include "sim/sampling/timed_gpu.hpp"

namespace memwarp {

/// Takes requests through L2Protocol with no time. It takes them some dozens at a time, so that the host
/// fetches their tags side by side.
class UntimedL2 {
 public:
  static constexpr size_t kBatchRequests = 48;

  /// One request's way through L2.
  struct Passage {
    Request request;         ///< As addressed to its SM's partition.
    Request crossed{};       ///< What went on to its home in another. No sectors if nothing did.
    SectorMask fetched = 0;  ///< From DRAM.
    SlicePlace home{};       ///< If that is in another partition.
  };

  /// What L2 and DRAM count goes to `counts`.
  UntimedL2(const TimedGpu& gpu, L2Cache& l2, SiteCounts& counts);

  /// `bytes` is read only for a write that does not cover its sectors.
  void add(const Request& request, uint32_t sm, const ByteMask& bytes);
  size_t size() const { return passages_.size(); }
  /// Makes the requests, and calls `on_passage` with each in turn and `on_writeback` with what it sends to
  /// DRAM.
  template <class OnPassage, class OnWriteback>
  void flush(OnPassage on_passage, OnWriteback on_writeback) {
    counts_->catch_up();
    for (const Passage& passage : passages_.items()) preload_ways(passage);
    for (size_t index = 0; index < passages_.size(); ++index) {
      pass(passages_.items()[index], bytes_[index]);
      on_passage(passages_.items()[index]);
      for (const Writeback& writeback : writebacks_.items()) on_writeback(writeback);
      writebacks_.clear();
    }
    passages_.clear();
  }

 private:
  void preload_ways(const Passage& passage) const;
  void count_dram_read(uint32_t site, SectorMask sectors);
  void pass(Passage& passage, const ByteMask& bytes);
  L2Effect apply(const Request& request);

  const L2Protocol* protocol_;
  L2Cache* l2_;
  SiteCounts* counts_;
  bool whole_sector_writes_;
  bool has_ecc_;
  LineGeometry geometry_;
  std::vector<int> partition_of_sm_;
  Batch<Passage> passages_;
  std::vector<ByteMask> bytes_;
  Batch<Writeback> writebacks_;
};

}  // namespace memwarp
