base: h100
name: my-gpu
line_bytes: 128
sector_bytes: 32
sm: {count: 12, clock_mhz: 1700, max_blocks: 32, shared_banks: 32}
l2: {size: 4MiB, clock_mhz: 1600, slices: 8, fetch_bytes: 64}
dram:
  bus_bits: 512
  data_rate_gbps: {value: 4.8, source: assumed, note: for each pin}
  channel_bits: 64
runs_cuda: yes
l3: {size: 8MiB}
l2.replacement: srrip
