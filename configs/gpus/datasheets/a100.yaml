# What is known of this GPU, and starting values for the rest. ../a100.yaml is fitted from it.
base: common
description: NVIDIA A100 SXM 80 GB (Ampere GA100, HBM2e)
compute_capability: {value: 8.0, source: documented}
sm:
  count: {value: 108, source: documented}
  clock_mhz: {value: 1410, source: documented, note: boost clock}
  max_warps: {value: 64, source: documented}
  max_blocks: {value: 32, source: documented}
  shared_size: {value: 164KiB, source: documented}
  results_per_cycle:
    fp16: {value: 256, source: documented}
    fp32: {value: 64, source: documented}
    fp64: {value: 32, source: documented}
  latency_cycles:
    fp64: {value: 8, source: assumed}
  tensor:
    macs_per_cycle: {value: 1024, source: documented}
    narrow_macs_per_cycle: {value: 1024, source: documented}
  mio:
    shared_stage_cycles: {value: 1, source: measured, note: gpu-benches L1 strides}
l1:
  size: {value: 192KiB, source: documented}
  latency_cycles: {value: 33, source: measured, note: gpu-benches latency}
crossbar:
  gpcs: {value: 7, source: documented}
  latency_cycles: {value: 56, source: assumed}
  gpc_bytes_per_cycle: {value: 512, source: assumed}
  bridge_latency_cycles: {value: 54, source: assumed, note: as on the H100}
  bridge_bytes_per_cycle: {value: 1280, source: assumed}
l2:
  size: {value: 40MiB, source: documented}
  clock_mhz: {value: 1410, source: assumed, note: the SM clock}
  slices: {value: 80, source: documented}
  partitions: {value: 2, source: documented}
  dirty_share: {value: 0.4375, source: assumed, note: as on the H100}
  fetch_bytes: {value: 64, source: assumed, note: as on the H100}
  read_bytes_per_cycle: {value: 64, source: documented}
dram:
  size: {value: 80GiB, source: documented}
  bus_bits: {value: 5120, source: documented}
  data_rate_gbps: {value: 3.186, source: documented}
  channel_bits: {value: 128, source: assumed}
  row_bytes: {value: 1KiB, source: assumed}
  controller_ns: {value: 140, source: assumed}
  interleave_bytes: {value: 512, source: assumed, note: as on the H100}
  refresh_interval_ns: {value: 3900, source: assumed, note: all banks at once}
launch:
  overhead_ns: {value: 1800, source: assumed, note: between the A40 and the GH200}
  block_interval_ns: {value: 0.7, source: assumed, note: as on the A40}
  block_latency_cycles: {value: 310, source: assumed}
  warp_interval_cycles: {value: 4, source: assumed}
compression:
  kernel_writes: {value: no, source: assumed, note: NVIDIA's sample fills such memory only by copies on this architecture}
  l2_capacity_gain: {value: 2, source: assumed, note: NVIDIA's ceiling for this GPU; an H100 gains nothing}
energy:
  uncertainty: {value: 0.3, source: assumed, note: only the memory's figures are this chip's}
  instruction_pj:
    fp64: {value: 560, source: assumed, note: twice fp32}
    global: {value: 0, source: assumed, note: part of the figure for L1}
  l1_pj_per_byte: {value: 12.72, source: measured, note: Antepara et al. 2025}
  l2:
    request_pj: {value: 0, source: assumed, note: part of the figures per byte}
    read_pj_per_byte: {value: 37.68, source: measured, note: Antepara et al. 2025}
    write_pj_per_byte: {value: 37.68, source: assumed, note: as a read}
  dram:
    request_pj: {value: 0, source: assumed, note: part of the figures per byte}
    read_pj_per_byte: {value: 104.88, source: measured, note: Antepara et al. 2025}
    write_pj_per_byte: {value: 104.88, source: assumed, note: as a read}
  activation_pj: {value: 909, source: assumed, note: of HBM2 in O'Connor et al. 2017}
