base: rtx3090
description: Radeon RX 7900 XTX (AMD RDNA3, GDDR6), a what-if
runs_cuda: {value: no, source: documented}
sector_bytes: {value: 128, source: assumed, note: lines are fetched whole as on the MI300X}
sm.count: {value: 96, source: documented, note: compute units in the ROCm documentation}
sm.clock_mhz: {value: 2505, source: assumed, note: boost clock from lists of specifications}
sm.schedulers: {value: 2, source: assumed, note: from memory of the data sheet}
sm.max_warps: {value: 32, source: assumed, note: from memory of the data sheet}
sm.registers: {value: 98304, source: assumed, note: from memory of the data sheet}
sm.shared_size: {value: 64KiB, source: documented, note: half of the LDS of a work-group processor}
sm.smallest_carveout: {value: 64KiB, source: assumed, note: the LDS is no part of the cache}
sm.shared_banks: {value: 32, source: assumed, note: those that one wave uses}
sm.results_per_cycle.fp32: {value: 128, source: assumed, note: with dual issue}
sm.tensor.macs_per_cycle: {value: 256, source: assumed, note: 123 TFLOPS in fp16 from memory of the data sheet}
sm.tensor.narrow_macs_per_cycle: {value: 256, source: assumed}
l1.size: {value: 96KiB, source: documented, note: that and an L0 of 32 KiB. The L1 of a shader array is left out}
crossbar.gpcs: {value: 6, source: assumed}
l2.size: {value: 6MiB, source: documented, note: ROCm documentation}
l2.slices: {value: 24, source: assumed}
l2.fetch_bytes: {value: 128, source: assumed}
l2.read_bytes_per_cycle: {value: 64, source: assumed}
l2.write_bytes_per_cycle: {value: 64, source: assumed}
l3.size: {value: 96MiB, source: documented, note: ROCm documentation}
l3.latency_cycles: {value: 130, source: fitted, note: to the published latency}
dram.size: {value: 24GiB, source: documented, note: ROCm documentation}
dram.bus_bits: {value: 384, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 20, source: assumed, note: from lists of specifications}
sm.shared_reserved: {value: 0, source: assumed}
l1.reserved: {value: 0, source: assumed}
compression.granted: {value: no, source: assumed}
energy.idle_watts: {value: 117, source: assumed, note: the RTX 3090's share of a limit of 355 W}
energy.uncertainty: {value: 0.5, source: assumed, note: the figures are another chip's}
