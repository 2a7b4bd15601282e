#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "hwmodels/config/gpu_config.hpp"
#include "hwmodels/messages.hpp"
#include "hwmodels/outbox.hpp"
#include "traces/stream/block_trace.hpp"

namespace memwarp {

/// A block that an SM has been given. It stays as it is until the SM reports its end.
struct ResidentBlock {
  BlockTrace trace;
  bool is_counted = false;  ///< Whether an AccessCounter has seen it already.
  uint32_t block_slot = 0;
  uint64_t number = 0;  ///< How many started before it.
  Time start = kNever;
};

/// Where the dispatcher gets its blocks.
class BlockSupply {
 public:
  virtual ~BlockSupply() = default;
  /// The block for a slot that has fallen free, with its trace. Empty if there is none for now: the slot asks
  /// again once another has got a block.
  virtual std::optional<ResidentBlock> next(Time now, uint32_t block_slot) = 0;
};

/// Hands a launch's blocks to the SMs. A block slot is room for one; slot s is on SM s modulo the count of
/// SMs.
class Dispatcher {
 public:
  using OnEnd = std::function<void(const ResidentBlock&, Time)>;

  Dispatcher(const GpuConfig& config, Outbox<Answer>& gpcs);

  /// A BlockEnd for each slot then starts the launch. `on_end` may be empty.
  void begin_launch(BlockSupply& supply, uint32_t block_slots, OnEnd on_end = {});
  void receive(const BlockEnd& end);
  /// Lets go of the blocks' traces.
  void end_launch() { blocks_.clear(); }

  Time busy() const { return port_.busy(); }

 private:
  bool fill(Time now, uint32_t block_slot);

  Outbox<Answer>* gpcs_;
  Crossbar crossbar_;
  uint32_t sms_;
  Time interval_;
  Time latency_;
  BlockSupply* supply_ = nullptr;
  OnEnd on_end_;
  Resource port_;
  uint64_t started_blocks_ = 0;
  std::vector<ResidentBlock> blocks_;
  std::vector<uint32_t> idle_slots_;
};

}  // namespace memwarp
