#pragma once

#include <optional>

#include "hwmodels/compression/compressed_memory.hpp"
#include "hwmodels/l2/compressed_port.hpp"
#include "hwmodels/l2/l2_protocol.hpp"
#include "hwmodels/l2/slice_port.hpp"

namespace memwarp {

/// One slice of L2 in time: its pipeline, its misses under way, and the messages that follow from L2Protocol.
class L2Slice {
 public:
  /// The pipelines of all slices, taken in turn. See WhatIf::balanced.
  struct Turns {
    std::vector<SlicePort*> ports;
    uint32_t requests = 0;
  };
  struct Ports {
    Outbox<Answer>* gpcs;
    Outbox<Request>* bridge;
    MemoryPort::Ports memory;
    SiteCounts* counts;
    Turns* turns = nullptr;
  };
  struct Launch {
    L2Cache* l2;
    const L2Protocol* protocol;
    CompressedMemory* compressed = nullptr;  ///< Null unless some buffer is compressed.
  };

  /// An answer reaches each GPC its `return_latencies` after the slice has it.
  L2Slice(const GpuConfig& config, uint32_t index, std::vector<Time> return_latencies, DramAddressMap map,
          Ports ports);

  void begin_launch(const Launch& launch);
  void receive(const Request& request);
  /// For the host's cache, a little before receive().
  [[gnu::always_inline]] void foresee(const Request& request, Lead lead) const {
    if (request.kind < Request::Kind::kFill) {
      if (lead == Lead::kFar) tags_->preload_set(request.index);
      if (lead == Lead::kNext) tags_->preload_way(request.index, request.line);
    } else if (request.kind == Request::Kind::kFill && lead != Lead::kNext) {
      mshrs_.foresee(request.tag, lead, [&](PoolId waiter) { preload(&waiting_[waiter]); });
    }
  }

  Time busy() const { return port_.busy(); }
  int64_t moved_bytes() const { return moved_bytes_; }

 private:
  /// What it takes to reply to a request.
  struct alignas(32) Reply {
    Time ready;  ///< When the slice has dealt with it, if no fill is awaited.
    Time delay;  ///< From then, or from its last fill, until it leaves.
    PoolId tag;
    uint16_t source;
    uint16_t sm;
    uint16_t payload_bytes;
    uint8_t waits;
    Request::Kind kind;
  };

  /// Prefetches and compressed memory are rare, and the usual path is compiled without them.
  void receive_rare(const Request& request);
  template <bool IsRare>
  void serve(const Request& request, std::optional<CompressedLine> units);
  void on_fill(const Request& fill);
  void fetch(const Request& request, const L2Effect& effect, Time ready,
             const std::optional<CompressedLine>& units);
  void send_home(Request request, Time departure);
  void send(const Reply& reply, Time time);
  /// Both return how long the data is expected to wait for room below.
  Time write_back(Time now, const Writeback& writeback);
  Time make_room(const Request& request, const std::optional<CompressedLine>& units);

  std::optional<CompressedLine> units_of(uint64_t line) const {
    return launch_.compressed == nullptr ? std::nullopt : launch_.compressed->find(line);
  }

  Ports ports_;
  Launch launch_{};
  const TagArray* tags_ = nullptr;
  LineGeometry geometry_;
  Time latency_;
  Time bridge_latency_;
  int64_t moved_bytes_ = 0;
  MshrTable mshrs_;
  Pool<Reply> waiting_;
  std::vector<Time> return_latencies_;
  MemoryPort memory_;
  SlicePort port_;
  const GpuConfig* config_;
  uint32_t index_;
  Time decompression_latency_;
  std::optional<CompressedPort> compressed_;
};

}  // namespace memwarp
