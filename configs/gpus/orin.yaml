base: rtx3090
description: Jetson AGX Orin 64 GB (Ampere GA10B, LPDDR5)
compute_capability: {value: 8.7, source: documented}
sm.count: {value: 16, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 1300, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 2, source: assumed}
l2.size: {value: 4MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 64GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 256, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 6.4, source: assumed, note: from lists of specifications}
sm.shared_size: {value: 164KiB, source: documented, note: cuda_occupancy.h}
sm.results_per_cycle.fp16: {value: 256, source: assumed}
sm.tensor.macs_per_cycle: {value: 1024, source: assumed, note: 43 TFLOPS in fp16 from memory of the data sheet}
sm.tensor.narrow_macs_per_cycle: {value: 1024, source: assumed}
l1.size: {value: 192KiB, source: assumed, note: from lists of specifications}
l2.slices: {value: 16, source: assumed}
dram.controller_ns: {value: 250, source: assumed, note: LPDDR5 behind a controller that the CPU shares}
host_link_gb_per_s: {value: 204.8, source: assumed, note: the CPU has the same memory}
host.size: {value: 0, source: assumed, note: the CPU has the same memory}
energy.uncertainty: {value: 0.5, source: assumed, note: the figures are another chip's}
energy.idle_watts: {value: 20, source: assumed, note: the RTX 3090's share of a limit of 60 W}
