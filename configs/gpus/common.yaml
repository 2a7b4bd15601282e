# What the shipped GPUs have in common. It is a base only: it lacks the keys that tell them apart.
# docs/gpus.md explains the format and cites the sources that the notes name.
line_bytes: {value: 128, source: documented}
sector_bytes: {value: 32, source: documented}
sm:
  schedulers: {value: 4, source: documented}
  registers: {value: 65536, source: documented}
  shared_reserved: {value: 1KiB, source: documented}
  shared_banks: {value: 32, source: documented}
  bank_bytes: {value: 4, source: documented}
  shared_latency_cycles: {value: 25, source: assumed, note: published figures run from 23 to 30}
  constant_latency_cycles: {value: 30, source: assumed}
  special_register_cycles: {value: 22, source: assumed}
  branch_cycles: {value: 10, source: assumed}
  issue_loss_cycles: {value: 0.22, source: assumed, note: as on the H100}
  oldest_first: {value: yes, source: assumed, note: as on the H100}
  barrier_cycles: {value: 6, source: assumed, note: as on the H100}
  barrier_warp_cycles: {value: 2.2, source: assumed, note: as on the H100}
  cluster_barrier_cycles: {value: 70, source: assumed, note: as on the H100}
  await_cycles: {value: 60, source: assumed, note: as on the H100}
  fence_cycles: {value: 460, source: assumed, note: as on the H100}
  shuffles_per_cycle: {value: 32, source: documented}
  results_per_cycle:
    integer: {value: 64, source: documented}
    integer_multiply: {value: 64, source: documented}
    special: {value: 16, source: documented}
  latency_cycles:
    integer: {value: 4, source: assumed}
    integer_multiply: {value: 4, source: assumed}
    fp16: {value: 6, source: assumed}
    fp32: {value: 4, source: assumed}
    special: {value: 20, source: assumed}
  tensor:
    group_macs_per_cycle: {value: 2048, source: documented, note: of Hopper. Earlier GPUs have no wgmma}
    latency_cycles: {value: 25, source: assumed}
    group_latency_cycles: {value: 20, source: assumed, note: as on the H100}
    group_min_cycles: {value: 13, source: assumed, note: as on the H100}
    max_clock_mhz: {value: 0, source: assumed}
  code_cache:
    size: {value: 32KiB, source: assumed, note: as on the H100}
    miss_cycles: {value: 2.7, source: assumed, note: as on the H100}
    gpc_size: {value: 128KiB, source: assumed, note: as on the H100}
    gpc_miss_cycles: {value: 11, source: assumed, note: as on the H100}
  constant_cache:
    size: {value: 2KiB, source: assumed, note: as on the H100}
    address_cycles: {value: 2, source: assumed, note: as on the H100}
    miss_cycles: {value: 250, source: assumed, note: as on the H100}
  tma:
    bytes_per_cycle: {value: 128, source: assumed}
    latency_cycles: {value: 60, source: assumed, note: as on the H100}
  cluster:
    bytes_per_cycle: {value: 15, source: measured, note: H100 remote_load and remote_store}
    latency_cycles: {value: 200, source: measured, note: H100 remote_chain; 178 in a pair and 215 in larger clusters}
  mio:
    queue_depth: {value: 5, source: assumed, note: measured on GA102 only}
    scheduler_cycles: {value: 4, source: assumed, note: measured on GA102 only}
l1:
  ways: {value: 16, source: assumed, note: stands in for a nearly fully associative cache}
  reserved: {value: 8KiB, source: assumed, note: as on the H100}
  tags_per_cycle: {value: 4, source: measured, note: gpu-benches L1 strides}
  max_reads_in_flight: {value: 256, source: assumed}
  max_writes_in_flight: {value: 128, source: assumed}
  merged_stores: {value: 7, source: assumed, note: as on the H100}
  merge_cycles: {value: 40, source: assumed}
crossbar:
  sms_per_port: {value: 2, source: assumed, note: as on the H100}
  mask_bytes: {value: 32, source: assumed, note: as on the H100}
  merged_reads: {value: 1, source: assumed, note: seen only on Hopper}
  latency_spread_cycles: {value: 22, source: assumed}
  sm_read_bytes_per_cycle: {value: 64, source: assumed}
  sm_write_bytes_per_cycle: {value: 32, source: assumed}
  bridge_latency_cycles: {value: 60, source: assumed, note: unused with one partition}
  bridge_bytes_per_cycle: {value: 1024, source: assumed, note: unused with one partition}
l2:
  partition_mask: {value: 0xb3000, source: assumed, note: taken from the H100}
  ways: {value: 16, source: assumed}
  interleave_bytes: {value: 256, source: assumed}
  latency_cycles: {value: 60, source: assumed, note: only its sum with the crossbar's latency shows in measurements}
  write_bytes_per_cycle: {value: 32, source: assumed}
  rewrite_cycles: {value: 12, source: assumed}
  persisting_share: {value: 0.6875, source: assumed, note: 11 of 16 ways}
  dirty_share: {value: 0.8125, source: fitted, note: to the launch probe of the L40 and l2-stream of the A40}
  partial_share: {value: 0.125, source: assumed, note: as on the H100}
  atomic:
    integer_cycles: {value: 1.25, source: assumed, note: as on the H100}
    float_cycles: {value: 3, source: assumed, note: as on the H100}
    sector_cycles: {value: 1.05, source: assumed, note: as on the H100}
    fp64_sector_cycles: {value: 1.8, source: assumed, note: as on the H100}
dram:
  ecc: {value: yes, source: documented, note: the default of GPUs for data centres}
  banks: {value: 16, source: assumed, note: Accel-Sim's setting}
  bank_groups: {value: 4, source: assumed, note: Accel-Sim's setting}
  interleave_bytes: {value: 256, source: assumed, note: Accel-Sim's setting}
  queue_depth: {value: 64, source: assumed}
  write_batch: {value: 96, source: assumed}
  activate_ns: {value: 14, source: assumed, note: Accel-Sim's HBM2 setting}
  precharge_ns: {value: 14, source: assumed, note: Accel-Sim's HBM2 setting}
  read_ns: {value: 14, source: assumed, note: Accel-Sim's HBM2 setting}
  row_cycle_ns: {value: 47, source: assumed, note: Accel-Sim's HBM2 setting}
  activate_gap_ns: {value: 2, source: assumed}
  turnaround_ns: {value: 20, source: assumed}
  refresh_interval_ns: {value: 244, source: assumed, note: each of 16 banks every 3.9 us}
  refresh_share: {value: 0.03, source: assumed}
  bank_refresh_ns: {value: 150, source: assumed}
launch:
  cold_ns: {value: 450, source: assumed, note: as on the H100}
  page_walk_ns: {value: 150, source: assumed, note: as on the H100}
  max_page_walks: {value: 10, source: assumed, note: as on the H100}
  gap_ns: {value: 100, source: assumed, note: only its sum with overhead_ns shows in measurements}
  store_drain_cycles: {value: 40, source: assumed}
compression:
  granted: {value: yes, source: assumed, note: the driver may decline}
  algorithms: {value: [hopper], source: assumed, note: measured on Hopper; it also gives what an RTX 3070 shows}
  unit_bytes: {value: 128, source: assumed, note: as on Hopper; an RTX 3070 agrees}
  ratios: {value: [2, 4], source: assumed, note: as on Hopper; an RTX 3070 agrees}
  latency_cycles: {value: 20, source: assumed}
  metadata_bits: {value: 0, source: assumed, note: no such traffic shows on an H100 or an RTX 3070}
  metadata_cache_size: {value: 256KiB, source: assumed}
  in_l2: {value: yes, source: documented, note: for the A100; an RTX 3070 reads fewer sectors from L2 too}
  to_sm: {value: yes, source: assumed, note: an RTX 3070 counts all its reads of L2 compressed; an H100 does not}
  l2_capacity_gain: {value: 1, source: assumed, note: as on an H100}
energy:
  idle_watts: {value: 115, source: assumed, note: of an RTX 3090 in KTT}
  uncertainty: {value: 0.5, source: assumed, note: the figures are another chip's}
  instruction_pj:
    integer: {value: 210, source: assumed, note: of an RTX 3090 in KTT}
    fp16: {value: 303, source: assumed, note: of an RTX 3090 in KTT}
    fp32: {value: 280, source: assumed, note: of an RTX 3090 in KTT}
    fp64: {value: 2127, source: assumed, note: of an RTX 3090 in KTT}
    shared: {value: 234, source: assumed, note: of an RTX 3090 in KTT}
    global: {value: 835, source: assumed, note: of an RTX 3090 in KTT}
  tensor_pj_per_mac: {value: 1.18, source: assumed, note: KTT's 2414 pJ taken as one m16n8k16}
  shared_wavefront_pj: {value: 485, source: assumed, note: of a load on an RTX 3090 in KTT}
  l1_pj_per_byte: {value: 2.375, source: assumed, note: of an RTX 3090 in KTT}
  l2:
    request_pj: {value: 639, source: assumed, note: of a read on an RTX 3090 in KTT}
    read_pj_per_byte: {value: 24.5, source: assumed, note: of an RTX 3090 in KTT}
    write_pj_per_byte: {value: 21.6, source: assumed, note: of an RTX 3090 in KTT}
  dram:
    request_pj: {value: 4245, source: assumed, note: of an RTX 3090 in KTT}
    read_pj_per_byte: {value: 71.4, source: assumed, note: of an RTX 3090 in KTT}
    write_pj_per_byte: {value: 93.5, source: assumed, note: of an RTX 3090 in KTT}
  activation_pj: {value: 1818, source: assumed, note: twice that of HBM2 in O'Connor et al. 2017 for twice the row}
host_link_gb_per_s: {value: 32, source: documented, note: the signalling limit of PCIe 4 x16}
host_link_latency_ns: {value: 750, source: assumed, note: as on the H100}
host:
  size: {value: 64GiB, source: assumed}
  gb_per_s: {value: 90, source: assumed, note: two channels of DDR5}
ssd:
  size: {value: 2000GB, source: assumed}
  gb_per_s: {value: 7, source: assumed, note: an NVMe drive on PCIe 4}
