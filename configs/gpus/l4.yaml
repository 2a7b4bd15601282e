base: l40
description: NVIDIA L4 (Ada AD104, GDDR6)
sm.count: {value: 58, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2040, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 5, source: assumed}
l2.size: {value: 48MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 24GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 192, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 12.5, source: assumed, note: from lists of specifications}
sm.tensor.macs_per_cycle: {value: 512, source: assumed, note: 121 TFLOPS in fp16 from memory of the data sheet}
energy.idle_watts: {value: 24, source: assumed, note: the RTX 3090's share of a limit of 72 W}
