base: gh200
description: NVIDIA H100 SXM 80 GB (Hopper GH100, HBM3)
crossbar:
  gpcs: {value: 8, source: documented}
l2:
  size: {value: 50MiB, source: documented}
  slices: {value: 80, source: documented}
  write_bytes_per_cycle: {value: 56, source: fitted, note: to copy}
  partition_mask: {value: 0xb3000, source: measured, note: h100-microbench}
dram:
  size: {value: 80GiB, source: documented}
  bus_bits: {value: 5120, source: documented}
  data_rate_gbps: {value: 5.238, source: documented}
  controller_ns: {value: 138, source: fitted, note: to dependent_read and stream_read}
  bank_refresh_ns: {value: 300, source: fitted, note: to stream_read and async_stream}
launch:
  overhead_ns: {value: 1480, source: fitted, note: to empty and the probes of arithmetic}
  warp_interval_cycles: {value: 4.7, source: fitted, note: to empty}
  store_drain_cycles: {value: 40, source: fitted, note: to the drain stalls of copy}
  block_latency_cycles: {value: 200, source: fitted, note: to empty and copy}
host_link_latency_ns: {value: 750, source: fitted, note: to host_chain}
host_link_gb_per_s: {value: 49, source: measured, note: host_read and host_write; PCIe 5 x16 signals 64}
host:
  size: {value: 64GiB, source: assumed}
  gb_per_s: {value: 90, source: assumed, note: two channels of DDR5}
# The counts of compressed sectors in L2 were modelled on these.
fitted_to: [h100 l2-compression zeros, h100 l2-compression three_quarters_zero, h100 l2-compression random]
