base: a40
description: NVIDIA T4 (Turing TU104, GDDR6)
compute_capability: {value: 7.5, source: documented}
sm.count: {value: 40, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 1590, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 5, source: assumed}
l2.size: {value: 4MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 16GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 256, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 10, source: assumed, note: from lists of specifications}
sm.max_warps: {value: 32, source: assumed, note: from a listing of deviceQuery}
sm.max_blocks: {value: 16, source: documented, note: cuda_occupancy.h}
sm.shared_size: {value: 64KiB, source: documented, note: cuda_occupancy.h}
sm.smallest_carveout: {value: 32KiB, source: documented, note: cuda_occupancy.h}
sm.shared_reserved: {value: 0, source: assumed, note: from memory of the data sheet}
sm.results_per_cycle.fp32: {value: 64, source: assumed, note: from memory of the data sheet}
sm.results_per_cycle.fp16: {value: 256, source: assumed, note: from memory of the data sheet}
sm.tensor.macs_per_cycle: {value: 512, source: assumed, note: 65 TFLOPS in fp16 from memory of the data sheet}
l1.size: {value: 96KiB, source: assumed, note: from memory of the data sheet}
sm.shared_latency_cycles: {value: 19, source: fitted, note: to a published latency as remembered}
l1.latency_cycles: {value: 32, source: fitted, note: to a published latency as remembered}
crossbar.latency_cycles: {value: 45, source: fitted, note: to a published latency as remembered}
l2.persisting_share: {value: 0, source: assumed, note: Ampere was the first to have a set-aside}
compression.granted: {value: no, source: assumed, note: Ampere was the first to compress}
host_link_gb_per_s: {value: 16, source: assumed, note: the signalling limit of PCIe 3 x16}
energy.idle_watts: {value: 23, source: assumed, note: the RTX 3090's share of a limit of 70 W}
