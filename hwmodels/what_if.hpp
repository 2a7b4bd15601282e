#pragma once

namespace memwarp {

/// Faults that the model can leave out, to find what they cost.
struct WhatIf {
  bool whole_sector_writes = false;
  /// Requests go to the slices' ports and to the channels in turn, whatever their address.
  bool balanced = false;
};

}  // namespace memwarp
