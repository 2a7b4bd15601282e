base: rtx4090
description: GeForce RTX 5090 (Blackwell GB202, GDDR7)
compute_capability: {value: 12.0, source: documented}
sm.count: {value: 170, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2407, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 11, source: assumed}
l2.size: {value: 96MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 32GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 512, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 28, source: assumed, note: from lists of specifications}
sm.max_blocks: {value: 24, source: documented, note: cuda_occupancy.h}
sm.shared_size: {value: 100KiB, source: documented, note: cuda_occupancy.h}
l2.slices: {value: 64, source: assumed}
dram.channel_bits: {value: 8, source: assumed, note: GDDR7 has four channels in a package of 32 bits}
l1.latency_cycles: {value: 40, source: fitted, note: to the published latency}
crossbar.latency_cycles: {value: 92, source: fitted, note: to the published latency}
dram.controller_ns: {value: 190, source: fitted, note: to the published latency}
host_link_gb_per_s: {value: 64, source: assumed, note: the signalling limit of PCIe 5 x16}
energy.idle_watts: {value: 189, source: assumed, note: the RTX 3090's share of a limit of 575 W}
