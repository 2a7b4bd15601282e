base: h200
description: NVIDIA B200 (Blackwell GB100, HBM3e)
compute_capability: {value: 10.0, source: documented}
sm.count: {value: 148, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 1965, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 8, source: assumed}
l2.size: {value: 126MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 179GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 7680, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 8, source: assumed, note: from lists of specifications}
sm.max_blocks: {value: 32, source: documented, note: cuda_occupancy.h}
sm.shared_size: {value: 228KiB, source: documented, note: cuda_occupancy.h}
l2.slices: {value: 168, source: assumed}
crossbar.gpc_bytes_per_cycle: {value: 1024, source: assumed, note: enough for its memory}
l1.latency_cycles: {value: 38, source: fitted, note: to the published latency}
crossbar.latency_cycles: {value: 81, source: fitted, note: to the published latency}
dram.controller_ns: {value: 200, source: fitted, note: to the published latency}
energy.idle_watts: {value: 206, source: assumed, note: the H100's share of a limit of 1000 W}
