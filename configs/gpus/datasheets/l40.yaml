# What is known of this GPU, and starting values for the rest. ../l40.yaml is fitted from it.
base: common
description: NVIDIA L40 (Ada AD102, GDDR6)
compute_capability: {value: 8.9, source: documented}
sm:
  count: {value: 142, source: documented}
  clock_mhz: {value: 2490, source: documented, note: boost clock}
  max_warps: {value: 48, source: documented}
  max_blocks: {value: 24, source: documented}
  shared_size: {value: 100KiB, source: documented}
  results_per_cycle:
    fp16: {value: 128, source: assumed}
    fp32: {value: 128, source: documented}
    fp64: {value: 2, source: documented}
  latency_cycles:
    fp64: {value: 48, source: assumed}
  tensor:
    macs_per_cycle: {value: 256, source: assumed, note: half the rate with fp16 sums}
    narrow_macs_per_cycle: {value: 512, source: assumed, note: as on GA102}
  mio:
    shared_stage_cycles: {value: 2, source: assumed, note: as on GA102}
l1:
  size: {value: 128KiB, source: documented}
  latency_cycles: {value: 34, source: measured, note: gpu-benches latency}
crossbar:
  gpcs: {value: 12, source: assumed}
  latency_cycles: {value: 61, source: assumed}
  gpc_bytes_per_cycle: {value: 256, source: assumed}
l2:
  size: {value: 96MiB, source: documented}
  clock_mhz: {value: 1900, source: assumed, note: its write rate at 32 bytes a slice}
  slices: {value: 48, source: assumed}
  partitions: {value: 1, source: documented}
  fetch_bytes: {value: 32, source: assumed, note: as on GA102}
  read_bytes_per_cycle: {value: 64, source: assumed}
dram:
  size: {value: 48GiB, source: documented}
  bus_bits: {value: 384, source: documented}
  data_rate_gbps: {value: 18, source: documented}
  channel_bits: {value: 16, source: assumed}
  row_bytes: {value: 2KiB, source: assumed}
  controller_ns: {value: 102, source: assumed}
  write_batch: {value: 32, source: assumed}
  turnaround_ns: {value: 8, source: assumed}
launch:
  overhead_ns: {value: 1100, source: assumed}
  block_interval_ns: {value: 0.53, source: assumed}
  block_latency_cycles: {value: 450, source: assumed}
  warp_interval_cycles: {value: 4, source: assumed}
compression:
  kernel_writes: {value: yes, source: assumed, note: NVIDIA's sample writes such memory from kernels on this architecture}
