base: rtx3090
description: GeForce RTX 3060 12 GB (Ampere GA106, GDDR6)
sm.count: {value: 28, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 1777, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 3, source: assumed}
l2.size: {value: 3MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 12GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 192, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 15, source: assumed, note: from lists of specifications}
dram.controller_ns: {value: 113, source: fitted, note: to the published latency}
energy.uncertainty: {value: 0.5, source: assumed, note: the figures are another chip's}
energy.idle_watts: {value: 56, source: assumed, note: the RTX 3090's share of a limit of 170 W}
