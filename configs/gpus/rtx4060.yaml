base: rtx4090
description: GeForce RTX 4060 (Ada AD107, GDDR6)
sm.count: {value: 24, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2460, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 3, source: assumed}
l2.size: {value: 24MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 8GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 128, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 17, source: assumed, note: from lists of specifications}
host_link_gb_per_s: {value: 16, source: assumed, note: the signalling limit of PCIe 4 x8}
energy.idle_watts: {value: 38, source: assumed, note: the RTX 3090's share of a limit of 115 W}
