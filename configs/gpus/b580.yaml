base: rtx3090
description: Arc B580 (Intel Xe2-HPG, GDDR6), a what-if
runs_cuda: {value: no, source: documented}
line_bytes: {value: 64, source: assumed, note: from memory of the data sheet}
sector_bytes: {value: 64, source: assumed, note: from memory of the data sheet}
sm.count: {value: 20, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2670, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 5, source: assumed}
l2.size: {value: 18MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 12GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 192, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 19, source: assumed, note: from lists of specifications}
sm.schedulers: {value: 8, source: assumed, note: vector engines}
sm.max_warps: {value: 64, source: assumed, note: threads of 32 lanes}
sm.max_blocks: {value: 64, source: assumed}
sm.registers: {value: 131072, source: assumed, note: from memory of the data sheet}
sm.shared_size: {value: 128KiB, source: assumed, note: from memory of the data sheet}
sm.shared_banks: {value: 16, source: assumed, note: from memory of the data sheet}
sm.results_per_cycle.integer: {value: 128, source: assumed}
sm.results_per_cycle.fp16: {value: 256, source: assumed}
sm.tensor.macs_per_cycle: {value: 1024, source: assumed, note: from memory of the data sheet}
sm.tensor.narrow_macs_per_cycle: {value: 1024, source: assumed}
l1.size: {value: 256KiB, source: assumed, note: from lists of specifications}
l2.fetch_bytes: {value: 64, source: assumed}
sm.shared_reserved: {value: 0, source: assumed}
l1.reserved: {value: 0, source: assumed}
compression.granted: {value: no, source: assumed}
energy.idle_watts: {value: 62, source: assumed, note: the RTX 3090's share of a limit of 190 W}
energy.uncertainty: {value: 0.5, source: assumed, note: the figures are another chip's}
