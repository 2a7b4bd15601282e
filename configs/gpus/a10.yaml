base: a40
description: NVIDIA A10 (Ampere GA102, GDDR6)
sm.count: {value: 72, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 1695, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 6, source: assumed}
l2.size: {value: 6MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 24GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 384, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 12.5, source: assumed, note: from lists of specifications}
energy.idle_watts: {value: 49, source: assumed, note: the RTX 3090's share of a limit of 150 W}
