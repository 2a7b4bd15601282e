base: gh200
description: NVIDIA H100 SXM 80 GB (Hopper GH100, HBM3)
crossbar:
  gpcs: {value: 8, source: documented}
l2:
  size: {value: 50MiB, source: documented}
  slices: {value: 80, source: documented}
  partition_mask: {value: 0xb3000, source: measured, note: h100-microbench}
dram:
  size: {value: 80GiB, source: documented}
  bus_bits: {value: 5120, source: documented}
  data_rate_gbps: {value: 5.238, source: documented}
host_link_gb_per_s: {value: 49, source: measured, note: host_read and host_write; PCIe 5 x16 signals 64}
launch.overhead_ns: 1480
launch.block_latency_cycles: 200
dram.controller_ns: 138
l2.read_bytes_per_cycle: 61
dram.interleave_bytes: 512
dram.bank_refresh_ns: 300
host:
  size: {value: 64GiB, source: assumed}
  gb_per_s: {value: 90, source: assumed, note: two channels of DDR5}
# The counts of compressed sectors in L2 were modelled on these.
fitted_to: [h100 l2-compression zeros, h100 l2-compression three_quarters_zero, h100 l2-compression random]
