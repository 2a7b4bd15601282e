# What is known of this GPU, and starting values for the rest. ../a40.yaml is fitted from it.
base: common
description: NVIDIA A40 (Ampere GA102, GDDR6)
compute_capability: {value: 8.6, source: documented}
sm:
  count: {value: 84, source: documented}
  clock_mhz: {value: 1740, source: documented, note: boost clock}
  max_warps: {value: 48, source: documented}
  max_blocks: {value: 16, source: documented}
  shared_size: {value: 100KiB, source: documented}
  results_per_cycle:
    fp16: {value: 128, source: assumed}
    fp32: {value: 128, source: documented}
    fp64: {value: 2, source: documented}
  latency_cycles:
    fp64: {value: 48, source: assumed}
  tensor:
    macs_per_cycle: {value: 512, source: documented}
    narrow_macs_per_cycle: {value: 512, source: documented}
  mio:
    queue_depth: {value: 5, source: measured, note: Huerta et al. 2025}
    scheduler_cycles: {value: 4, source: measured, note: Huerta et al. 2025}
    shared_stage_cycles: {value: 2, source: measured, note: Huerta et al. 2025}
l1:
  size: {value: 128KiB, source: documented}
  latency_cycles: {value: 33, source: measured, note: gpu-benches latency}
crossbar:
  gpcs: {value: 7, source: assumed}
  latency_cycles: {value: 78, source: assumed}
  gpc_bytes_per_cycle: {value: 256, source: assumed}
l2:
  size: {value: 6MiB, source: documented}
  clock_mhz: {value: 1740, source: assumed, note: the SM clock}
  slices: {value: 48, source: assumed}
  partitions: {value: 1, source: documented}
  fetch_bytes: {value: 32, source: measured, note: on an RTX 3090}
  read_bytes_per_cycle: {value: 32, source: assumed}
dram:
  size: {value: 48GiB, source: documented}
  bus_bits: {value: 384, source: documented}
  data_rate_gbps: {value: 14.5, source: documented}
  channel_bits: {value: 16, source: assumed}
  row_bytes: {value: 2KiB, source: assumed}
  controller_ns: {value: 130, source: assumed}
  write_batch: {value: 32, source: assumed}
  turnaround_ns: {value: 8, source: assumed}
launch:
  overhead_ns: {value: 1500, source: assumed}
  block_interval_ns: {value: 0.7, source: assumed}
  block_latency_cycles: {value: 330, source: assumed}
  warp_interval_cycles: {value: 4, source: assumed}
compression:
  kernel_writes: {value: no, source: assumed, note: NVIDIA's sample fills such memory only by copies on this architecture}
