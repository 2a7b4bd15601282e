base: l40
description: GeForce RTX 4090 (Ada AD102, GDDR6X)
sm:
  count: {value: 128, source: documented}
  clock_mhz: {value: 2520, source: documented, note: boost clock}
crossbar:
  gpcs: {value: 11, source: documented}
l2:
  size: {value: 72MiB, source: documented}
  slices: {value: 36, source: documented}
  partial_share: {value: 1, source: assumed, note: without ECC nothing is gained by completing a sector}
dram:
  ecc: {value: no, source: documented}
  size: {value: 24GiB, source: documented}
  data_rate_gbps: {value: 21, source: documented}
