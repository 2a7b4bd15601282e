#pragma once

#include <memory>

#include "hwmodels/l2/slice_map.hpp"
#include "hwmodels/sm/read_merger.hpp"
#include "hwmodels/sm/sm.hpp"

namespace memwarp {

/// A cluster of SMs, and the link each way that they share to their partition of L2.
class Gpc {
 public:
  struct Ports {
    Outbox<Request>* slices;
    Outbox<BlockEnd>* dispatcher;
    Outbox<Signal>* signal_board;
    AccessCounter* counter;
    WarpTimes* warp_times;
  };

  Gpc(const GpuConfig& config, const WhatIf& what_if, uint32_t index, SliceMap map, Ports ports);

  /// The `config` may differ from the first in the SMs' clock.
  void begin_launch(const GpuConfig& config, const Sm::Launch& launch);
  void receive(Answer answer) {
    if (answer.kind <= Answer::Kind::kAtomicData)
      answer.time = link_in_.enter(answer.time, answer.payload_bytes);
    if (answer.kind != Answer::Kind::kReadData || !reads_.is_on()) return deliver(answer);
    reads_.on_answer(answer, [this](const Answer& copy) { deliver(copy); });
  }
  void foresee(const Answer& answer, Lead lead) const {
    if (answer.kind == Answer::Kind::kReadData && reads_.is_on()) reads_.foresee(answer, lead);
  }
  /// Runs its SMs up to `until`, and sends their requests on. Returns when it next has something to do.
  Time advance(Time until);

  /// Those that the launch uses.
  std::span<const std::unique_ptr<Sm>> sms() const { return std::span(sms_).first(due_.size()); }
  /// Adds its share of the means over the GPU.
  void add_busy(Time now, Figures<Busy>& busy) const;

 private:
  void deliver(const Answer& answer) {
    due_[answer.sm] = std::min(due_[answer.sm], sms_[answer.sm]->receive(answer));
  }

  const GpuConfig* config_;
  WhatIf what_if_;
  uint16_t index_;
  Ports ports_;
  Crossbar crossbar_;
  int partition_;
  SliceMap map_;
  Link link_in_;
  Link link_out_;
  ReadMerger reads_;
  std::vector<std::unique_ptr<Sm>> sms_;  ///< Each is made when a launch first needs it.
  std::vector<Time> due_;
  Batch<uint32_t> due_sms_;
  TimeQueue<Request> requests_;
};

}  // namespace memwarp
