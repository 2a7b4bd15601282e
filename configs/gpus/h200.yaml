base: h100
description: NVIDIA H200 SXM (Hopper GH100, HBM3e)
l2:
  size: {value: 60MiB, source: assumed, note: as on the GH200}
  slices: {value: 96, source: assumed}
  partition_mask: {value: 0xab000, source: assumed, note: as on the GH200}
dram:
  size: {value: 141GiB, source: documented}
  bus_bits: {value: 6016, source: documented}
  data_rate_gbps: {value: 6.402, source: documented}
