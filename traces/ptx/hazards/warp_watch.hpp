#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "traces/ptx/execute/addressing.hpp"
#include "traces/ptx/hazards/inspection.hpp"

namespace memwarp::ptx {

struct BlockWatch;
struct ClusterWatch;
struct HazardSearch;
struct MemoryBarrierWatch;

/// Those lanes of a memory operation that lie in one buffer, or in one block's shared memory.
struct RegionAccess {
  const Op* op;
  LaneMask lanes;
  LaneMask steady;       ///< The lanes that are as far from the one before as that is from the one before it.
  const Buffer* buffer;  ///< Null in shared memory.
  uint64_t start;        ///< The region's address.
  std::byte* data;       ///< Where that is on the host.
};

/// A store puts its values here first, for a second write of the same value is no hazard.
struct StagedStore {
  std::vector<std::pair<RegionAccess, LaneAddresses>> parts;
  alignas(64) std::array<std::byte, size_t{16} * kWarpSize> values;
};

/// Asynchronous work that ends in groups, and that an agent of the warp does.
enum class GroupKind : uint8_t { kProducts, kBulkStores };

/// What the instructions of one warp tell the search for hazards.
class WarpWatch {
 public:
  WarpWatch(ClusterWatch& cluster, uint32_t rank) : cluster_(&cluster), rank_(rank) {}

  void attach(const Warp& warp) { warp_ = &warp; }
  void start(Actor self);
  Knowledge& knowledge() { return knowledge_; }

  // Accesses: watch_accesses.cpp, watch_pieces.cpp and watch_doubts.cpp.

  bool watches(const Buffer* buffer) const;
  /// Call before the data moves. A store's lanes are pointed elsewhere until finish_store().
  void access(const RegionAccess& access, const LaneAddresses& addresses, LanePointers& pointers);
  void finish_store();
  /// For a write that a journal holds back: what to call with its values, just before it is made. Null if
  /// the write cannot wait.
  std::function<void(const std::byte*)> defer(const RegionAccess& access,
                                              const LaneAddresses& addresses) const;

  /// The bytes that one bulk copy or product uses in one memory, which it names in pieces.
  class Pieces {
   public:
    /// With no agent, the lanes themselves are taken to make the access.
    Pieces(WarpWatch& watch, const Op& op, LaneMask lanes, Use use, uint32_t agent)
        : watch_(&watch), op_(&op), lanes_(lanes), use_(use), agent_(agent) {}
    /// Up to 16 bytes at a multiple of 16, before they move. `buffer` is null in shared memory.
    void add(const Buffer* buffer, uint64_t address, uint32_t bytes, bool changes);
    void flush();

   private:
    void record(ByteRange bytes);

    WarpWatch* watch_;
    const Op* op_;
    LaneMask lanes_;
    Use use_;
    uint32_t agent_;
    const Buffer* buffer_ = nullptr;
    uint64_t start_ = 0;  ///< Of the stretch.
    uint32_t pieces_ = 0;
    bool changes_ = false;
    bool is_noted_ = false;  ///< As unfinished work, for which the first touch stands.
  };

  // Order: watch_order.cpp. An mbarrier's address includes its rank.

  void meet(LaneMask lanes);
  void fence(LaneMask lanes, FenceScope scope);
  void reach_barrier(LaneMask lanes, uint32_t code, bool is_aligned);
  void arrive_and_go_on(uint32_t barrier);
  void exit(LaneMask lanes, Trail trail);
  void arrive_at_cluster(LaneMask lanes, uint32_t phase);
  void pass_cluster_barrier(LaneMask lanes, uint32_t phase);
  void initialise_memory_barrier(const Op& op, int lane, uint32_t address);
  void arrive_at_memory_barrier(const Op& op, LaneMask lanes, uint32_t address);
  void end_phase(uint32_t address);
  void test_memory_barrier(const Op& op, LaneMask lanes, uint32_t address, LaneMask passing);

  // Asynchronous work: watch_asynchronous.cpp.

  void commit_copies(LaneMask lanes);
  void wait_for_copies(LaneMask lanes, uint32_t groups_left);
  /// The lanes' copies so far end with the mbarrier's phase.
  void hand_copies_to(LaneMask lanes, uint32_t address);
  uint64_t first_pending_copy() const { return copies_.empty() ? UINT64_MAX : copies_.front().first; }
  /// The agent whose work ends with the mbarrier's phase, once finish_transfer() has been called.
  uint32_t agent_of(uint32_t address) const;
  void finish_transfer(uint32_t address);
  uint32_t agent_of(GroupKind kind) const;
  void commit(GroupKind kind);
  void wait(GroupKind kind, LaneMask lanes, uint32_t groups_left);
  /// Registers that may hold a product's sums are numbered from 1. Number 0 never does.
  void start_sum(const Op& op, uint32_t sum);
  void copy_sum(uint32_t to, uint32_t from);
  void use_sum(const Op& op, uint32_t sum);

 private:
  struct PendingCopy {
    uint64_t first;  ///< Its touches in the cluster's history.
    uint64_t end;
    LaneMask lanes;
    std::array<uint32_t, kWarpSize> groups;  ///< How many each lane had committed.
  };
  struct Groups {
    uint64_t committed = 0;
    uint64_t finished = 0;
    std::array<Time, 16> commit_times{};  ///< Of the latest.
  };
  struct Sum {
    uint64_t group = 0;  ///< Counted from 1.
    uint32_t site = 0;
  };

  /// Lanes that have exited count as present.
  LaneMask widened(LaneMask lanes) const { return (warp_->live & ~lanes) == 0 ? kAllLanes : lanes; }
  Touch stamp(const Op& op) const;
  uint32_t rank_at(uint64_t address) const;
  Inspector inspector(const Buffer* buffer, uint64_t address, Use use) const;
  void record(const RegionAccess& access, const LaneAddresses& addresses, const std::byte* values);
  /// Returns false if there may be something to find, or little to gain.
  bool defer_shared_read(const RegionAccess& access, const LaneAddresses& addresses, const Site& site);
  void record_deferred_reads();
  void spoil_racing_lanes(const RegionAccess& access, const LaneAddresses& addresses, LanePointers& pointers);
  inline void check_shared(const Site& site, const Touch& touch, Use use, BlockWatch& block,
                           uint64_t stretch);
  void note_overrun(Touch touch, Use use, const BufferInfo& meant, uint64_t stretch);
  void check_neighbours(const RegionAccess& access, const LaneAddresses& addresses);
  void note_unwritten(Touch touch, uint32_t rank, uint64_t stretch);
  void synchronise(const RegionAccess& access, const LaneAddresses& addresses);
  MemoryBarrierWatch& use_memory_barrier(const Op& op, LaneMask lanes, uint32_t address);
  template <class Finished>
  void finish_copies(uint32_t agent, Finished finished);

  ClusterWatch* cluster_;
  uint32_t rank_;
  const Warp* warp_ = nullptr;
  Knowledge knowledge_;
  bool has_news_ = false;  ///< Whether a lane has made an access since all of them last met.

  std::deque<PendingCopy> copies_;
  std::array<uint32_t, kWarpSize> copy_groups_{};
  Clock handed_copies_;
  std::array<Groups, 2> groups_;
  std::vector<Sum> sums_;
};

}  // namespace memwarp::ptx
