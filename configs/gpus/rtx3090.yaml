base: a40
description: GeForce RTX 3090 (Ampere GA102, GDDR6X)
sm:
  tensor: {macs_per_cycle: {value: 256, source: documented, note: GeForce halves the rate with fp32 sums}}
  count: {value: 82, source: documented}
  clock_mhz: {value: 1695, source: documented, note: boost clock}
l2:
  partial_share: {value: 1, source: assumed, note: without ECC nothing is gained by completing a sector}
dram:
  ecc: {value: no, source: documented}
  size: {value: 24GiB, source: documented}
  data_rate_gbps: {value: 19.5, source: documented, note: one card ran at 19.0 under CUDA load}
energy:
  uncertainty: {value: 0.3, source: assumed, note: KTT fitted this card to 4.6% but at 1200 MHz}
# compression.to_sm was chosen to give these.
fitted_to: [rtx3090 l2-compression ones, rtx3090 l2-compression repeat_128]
