base: rtx4090
description: GeForce RTX 4070 (Ada AD104, GDDR6X)
sm.count: {value: 46, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2475, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 4, source: assumed}
l2.size: {value: 36MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 12GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 192, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 21, source: assumed, note: from lists of specifications}
energy.idle_watts: {value: 66, source: assumed, note: the RTX 3090's share of a limit of 200 W}
