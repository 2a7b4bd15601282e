base: rtx5090
description: GeForce RTX 5080 (Blackwell GB203, GDDR7)
sm.count: {value: 84, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2617, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 7, source: assumed}
l2.size: {value: 64MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 16GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 256, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 30, source: assumed, note: from lists of specifications}
dram.controller_ns: {value: 150, source: fitted, note: to a published latency as remembered}
energy.idle_watts: {value: 118, source: assumed, note: the RTX 3090's share of a limit of 360 W}
