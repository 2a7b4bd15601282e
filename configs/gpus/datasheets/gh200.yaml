# What is known of this GPU, and starting values for the rest. ../gh200.yaml is fitted from it.
base: common
description: NVIDIA GH200 96 GB (Hopper GH100, HBM3)
compute_capability: {value: 9.0, source: documented}
sm:
  count: {value: 132, source: documented}
  clock_mhz: {value: 1980, source: documented, note: boost clock}
  max_warps: {value: 64, source: documented}
  max_blocks: {value: 32, source: documented}
  shared_size: {value: 228KiB, source: documented}
  oldest_first: {value: yes, source: measured, note: the achieved occupancy of H100 shared_access}
  shared_latency_cycles: {value: 25, source: fitted, note: to H100 pipe_latency and barriers}
  issue_loss_cycles: {value: 0.22, source: fitted, note: to H100 pipe_rate and shared_access}
  barrier_cycles: {value: 6, source: fitted, note: to H100 barriers}
  barrier_warp_cycles: {value: 2.2, source: fitted, note: to H100 barriers}
  cluster_barrier_cycles: {value: 70, source: fitted, note: to H100 cluster_barrier}
  fence_cycles: {value: 460, source: fitted, note: to H100 cluster_barrier}
  await_cycles: {value: 60, source: fitted, note: to H100 bulk_load}
  code_cache:
    size: {value: 32KiB, source: fitted, note: to H100 long_code}
    miss_cycles: {value: 2.7, source: fitted, note: to H100 long_code}
    gpc_size: {value: 128KiB, source: fitted, note: to H100 long_code}
    gpc_miss_cycles: {value: 11, source: fitted, note: to H100 long_code}
  constant_cache:
    size: {value: 2KiB, source: fitted, note: to H100 constant_read}
    address_cycles: {value: 2, source: fitted, note: to H100 constant_read}
    miss_cycles: {value: 250, source: fitted, note: to H100 constant_read}
  tma:
    latency_cycles: {value: 60, source: fitted, note: to H100 bulk_latency}
  results_per_cycle:
    fp16: {value: 180, source: measured, note: H100 pipe_rate; 256 is documented}
    fp32: {value: 128, source: documented}
    fp64: {value: 64, source: documented}
  latency_cycles:
    fp64: {value: 8, source: assumed}
    special: {value: 17, source: measured, note: H100 pipe_latency}
  tensor:
    macs_per_cycle: {value: 1160, source: fitted, note: to H100 tensor; only wgmma reaches 2048}
    narrow_macs_per_cycle: {value: 1160, source: fitted, note: to H100 tensor}
    latency_cycles: {value: 25, source: fitted, note: to H100 tensor}
    group_latency_cycles: {value: 20, source: fitted, note: to H100 wgmma_latency}
    group_min_cycles: {value: 13, source: fitted, note: to H100 wgmma}
    max_clock_mhz: {value: 1790, source: measured, note: H100 tensor and wgmma}
  mio:
    shared_stage_cycles: {value: 1, source: measured, note: gpu-benches L1 strides}
l1:
  size: {value: 256KiB, source: documented}
  latency_cycles: {value: 32, source: measured, note: gpu-benches latency}
  max_reads_in_flight: {value: 512, source: measured, note: at least; H100 stream_read}
  max_writes_in_flight: {value: 256, source: assumed}
  reserved: {value: 8KiB, source: fitted, note: to H100 l1_reuse}
  merged_stores: {value: 7, source: fitted, note: to H100 structure_write}
crossbar:
  sms_per_port: {value: 2, source: fitted, note: to H100 stream_read and structure_write}
  mask_bytes: {value: 32, source: fitted, note: to H100 structure_write and random_write}
  merged_reads: {value: 4, source: measured, note: H100 broadcast_read}
  sm_read_bytes_per_cycle: {value: 74.3, source: measured, note: 64 an SM cycle; H100 stream_read}
  sm_write_bytes_per_cycle: {value: 18.6, source: measured, note: 16 an SM cycle; H100 structure_write}
  gpcs: {value: 8, source: assumed}
  latency_cycles: {value: 81, source: assumed}
  gpc_bytes_per_cycle: {value: 640, source: assumed}
  bridge_latency_cycles: {value: 46.5, source: measured, note: h100-microbench finds the far side 160 to 175 cycles away}
  bridge_bytes_per_cycle: {value: 1920, source: assumed}
l2:
  size: {value: 60MiB, source: documented}
  clock_mhz: {value: 1705, source: measured, note: on an H100}
  latency_cycles: {value: 52, source: assumed, note: only its sum with the crossbar's latency shows in measurements}
  slices: {value: 96, source: assumed}
  partitions: {value: 2, source: documented}
  partition_mask: {value: 0xab000, source: measured, note: h100-microbench}
  fetch_bytes: {value: 64, source: measured, note: on an H100}
  read_bytes_per_cycle: {value: 61, source: fitted, note: to H100 l2_read}
  dirty_share: {value: 0.4375, source: fitted, note: to the DRAM writes of H100 copy and l2_write}
  partial_share: {value: 0.125, source: fitted, note: to the DRAM reads of H100 strided_write}
  atomic:
    integer_cycles: {value: 1.25, source: fitted, note: to H100 atomic_add}
    float_cycles: {value: 3, source: fitted, note: to H100 atomic_add}
    sector_cycles: {value: 1.05, source: fitted, note: to H100 atomic_add}
    fp64_sector_cycles: {value: 1.8, source: fitted, note: to H100 atomic_add}
dram:
  size: {value: 96GiB, source: documented}
  bus_bits: {value: 6144, source: assumed}
  data_rate_gbps: {value: 5.238, source: assumed}
  channel_bits: {value: 64, source: assumed}
  row_bytes: {value: 1KiB, source: assumed}
  interleave_bytes: {value: 512, source: fitted, note: to H100 strided_read and stream_read}
  banks: {value: 32, source: assumed}
  refresh_interval_ns: {value: 122, source: assumed, note: each of 32 banks every 3.9 us}
  activate_gap_ns: {value: 2.5, source: measured, note: H100 random_read}
  controller_ns: {value: 125, source: assumed}
  bank_refresh_ns: {value: 250, source: assumed}
launch:
  overhead_ns: {value: 1900, source: assumed}
  cold_ns: {value: 450, source: fitted, note: to H100 empty}
  page_walk_ns: {value: 150, source: fitted, note: to H100 copy}
  max_page_walks: {value: 10, source: fitted, note: to H100 copy and row_read}
  kept_pages: {value: 6, source: fitted, note: to the warm times of H100 copy}
  warm_page_walk_ns: {value: 90, source: fitted, note: to the warm times of H100 row_read and random_read}
  block_interval_ns: {value: 0.6, source: assumed}
  block_latency_cycles: {value: 230, source: assumed}
  warp_interval_cycles: {value: 4.7, source: assumed}
compression:
  algorithms: {value: [hopper], source: measured, note: the sizes of 7821 lines on an H200}
  unit_bytes: {value: 128, source: measured, note: on an H100}
  ratios: {value: [2, 4], source: measured, note: on an H100}
  metadata_bits: {value: 0, source: measured, note: an H100 reads under 10 kB beyond the data in 256 MiB}
  kernel_writes: {value: yes, source: measured, note: on an H100}
  in_l2: {value: yes, source: measured, note: an H100 passes fewer sectors between its partitions}
  to_sm: {value: no, source: measured, note: the SMs of an H100 receive whole sectors}
  l2_capacity_gain: {value: 1, source: measured, note: hits on an H100 end at the same size as without}
energy:
  idle_watts: {value: 144, source: measured, note: H100 empty}
  uncertainty: {value: 0.3, source: assumed, note: only the memory's figures are this chip's}
  instruction_pj:
    fp64: {value: 560, source: assumed, note: twice fp32}
    global: {value: 0, source: assumed, note: part of the figure for L1}
  l1_pj_per_byte: {value: 11.60, source: measured, note: Antepara et al. 2025}
  l2:
    request_pj: {value: 0, source: assumed, note: part of the figures per byte}
    read_pj_per_byte: {value: 38.96, source: measured, note: Antepara et al. 2025}
    write_pj_per_byte: {value: 38.96, source: assumed, note: as a read}
  dram:
    request_pj: {value: 0, source: assumed, note: part of the figures per byte}
    read_pj_per_byte: {value: 93.44, source: measured, note: Antepara et al. 2025}
    write_pj_per_byte: {value: 93.44, source: assumed, note: as a read}
  activation_pj: {value: 909, source: assumed, note: of HBM2 in O'Connor et al. 2017}
host_link_gb_per_s: {value: 450, source: documented, note: NVLink-C2C in one direction}
host:
  size: {value: 480GiB, source: documented}
  gb_per_s: {value: 384, source: assumed, note: LPDDR5X}
