#pragma once

#include <span>

#include "hwmodels/dram/address_map.hpp"
#include "hwmodels/messages.hpp"
#include "hwmodels/outbox.hpp"

namespace memwarp {

/// A slice's way to the level below it, which is DRAM or L3. Each call returns how long the transfer is
/// expected to wait for room there.
class MemoryPort {
 public:
  struct Ports {
    Outbox<Request>* channels;
    std::span<const Backlog> backlogs;  ///< Of each channel.
    uint32_t* turn = nullptr;           ///< If given, it chooses the channel. See WhatIf::balanced.
  };
  struct Transfer {
    uint64_t line;
    SectorMask sectors;  ///< None if the data is not the line's as it stands.
    int bytes;
    uint32_t site;
  };

  MemoryPort(DramAddressMap map, uint32_t slice, Ports ports)
      : map_(std::move(map)), ports_(ports), slice_(static_cast<uint16_t>(slice)) {}

  /// The data comes back as a request of `fill_kind` with the `tag`, unless that is kNoItem.
  [[gnu::always_inline]] Time read(Time now, const Transfer& transfer, PoolId tag,
                                   Request::Kind fill_kind = Request::Kind::kFill) {
    Request& sent = send(now, transfer, Request::Kind::kFetch);
    sent.tag = tag;
    sent.fill_kind = fill_kind;
    return transfer.bytes * ports_.backlogs[sent.target].read_time_per_byte;
  }
  Time write(Time now, const Transfer& transfer) {
    return transfer.bytes *
           ports_.backlogs[send(now, transfer, Request::Kind::kWrite).target].write_time_per_byte;
  }
  bool has_room_to_read(uint64_t line) const {
    return ports_.backlogs[map_.channel_of(line).channel].read_time_per_byte == 0;
  }

 private:
  [[gnu::always_inline]] Request& send(Time now, const Transfer& transfer, Request::Kind kind) {
    auto [channel, index] = map_.channel_of(transfer.line);
    if (ports_.turn != nullptr) channel = (*ports_.turn)++ % ports_.backlogs.size();
    return ports_.channels->send({.line = transfer.line,
                                  .index = index,
                                  .sectors = transfer.sectors,
                                  .site = transfer.site,
                                  .source = slice_,
                                  .payload_bytes = static_cast<uint16_t>(transfer.bytes),
                                  .kind = kind},
                                 now, channel);
  }

  DramAddressMap map_;
  Ports ports_;
  uint16_t slice_;
};

}  // namespace memwarp
