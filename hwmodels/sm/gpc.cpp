#include "hwmodels/sm/gpc.hpp"

namespace memwarp {

Gpc::Gpc(const GpuConfig& config, const WhatIf& what_if, uint32_t index, SliceMap map, Ports ports)
    : config_(&config),
      what_if_(what_if),
      index_(static_cast<uint16_t>(index)),
      ports_(ports),
      crossbar_(config.network()),
      partition_(crossbar_.partition_of(index)),
      map_(std::move(map)),
      link_in_(config.crossbar.gpc_bytes_per_cycle, config.l2_clock()),
      link_out_(link_in_),
      reads_(config.crossbar.merged_reads) {}

void Gpc::begin_launch(const GpuConfig& config, const Sm::Launch& launch) {
  if (std::exchange(config_, &config) != &config) sms_.clear();
  if (link_in_.busy() != 0) reads_.clear();
  link_in_.clear();
  link_out_.clear();
  requests_.rewind();
  due_.clear();
  const uint32_t used_sms = std::min<uint32_t>(config_->sm.count, launch.block_slots);
  for (uint32_t sm = index_; sm < used_sms; sm += crossbar_.gpcs()) {
    const auto place = static_cast<uint16_t>(due_.size());
    if (place == sms_.size()) {
      const Sm::Ports ports{{&requests_, ports_.counter, place},
                            ports_.dispatcher,
                            ports_.signal_board,
                            ports_.warp_times,
                            index_};
      sms_.push_back(std::make_unique<Sm>(*config_, what_if_, sm, ports));
    }
    sms_[place]->begin_launch(launch);
    due_.push_back(kNever);
  }
}

Time Gpc::advance(Time until) {
  if (due_.empty()) return kNever;
  requests_.skip_to(std::min(tick_of(std::min(std::ranges::min(due_), until)), requests_.next_tick()));
  due_sms_.clear();
  for (uint32_t sm = 0; sm < due_.size(); ++sm) {
    if (due_[sm] < until) due_sms_.add(sm);
  }
  for_each_foreseen<1>(
      due_sms_.items(), [&](uint32_t sm) { due_[sm] = sms_[sm]->advance(until); },
      [&](uint32_t sm, Lead lead) { sms_[sm]->foresee(until, lead); });
  const auto send = [&](Request& request) {
    const auto deliver_now = [&](Answer answer) {
      answer.time = std::max(answer.time, until);
      deliver(answer);
    };
    if (request.kind == Request::Kind::kRead && reads_.is_on() && reads_.join(request, deliver_now)) return;
    // A prefetch needs no copy in the near partition.
    request.kind == Request::Kind::kPrefetch ? map_.address_home(request) : map_.address(request, partition_);
    request.source = index_;
    request.time = link_out_.enter(request.time, request.payload_bytes) + crossbar_.out_latency();
    ports_.slices->send(request);
  };
  requests_.pop_until(tick_of(until), send, [&](const Request& request, Lead lead) {
    if (lead == Lead::kNear && reads_.is_on()) reads_.foresee(request);
  });
  return std::min(std::ranges::min(due_), time_of(requests_.next_tick()));
}

void Gpc::add_busy(Time now, Figures<Busy>& busy) const {
  for (const std::unique_ptr<Sm>& sm : sms()) sm->add_busy(now, busy);
  busy[Busy::kGpcToL2] += static_cast<double>(link_out_.busy()) / crossbar_.gpcs();
  busy[Busy::kL2ToGpc] += static_cast<double>(link_in_.busy()) / crossbar_.gpcs();
}

}  // namespace memwarp
