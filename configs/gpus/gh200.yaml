# Written by 'memwarp calibrate'.
base: datasheets/gh200
name: gh200
description: NVIDIA GH200 96 GB (Hopper GH100, HBM3)
l1.latency_cycles: {value: 32.25, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 94.05, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 125, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 335.3, source: fitted, note: to the stream probe}
launch.warp_interval_cycles: {value: 9.292, source: fitted, note: to the stream probe}
launch.store_drain_cycles: {value: 52.4, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.02607, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 101, source: fitted, note: to the stream probe}
dram.write_batch: {value: 137, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 27.32, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 39.59, source: fitted, note: to the l2-stream probe}
launch.overhead_ns: {value: 1782, source: fitted, note: to the launch probe}
launch.block_interval_ns: {value: 0.5563, source: fitted, note: to the launch probe}
fitted_to:
  - gh200 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=1994.5
  - gh200 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=3338.5
  - gh200 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=5194.5
  - gh200 latency buffer_kib=1284
  - gh200 latency buffer_kib=1511715.4
  - gh200 latency buffer_kib=307885.5
  - gh200 latency buffer_kib=48.4
  - gh200 latency buffer_kib=6.6
  - gh200 latency buffer_kib=9633.2
  - gh200 launch elements=10394 block_threads=256
  - gh200 launch elements=106831 block_threads=32
  - gh200 launch elements=1098763 block_threads=128
  - gh200 launch elements=16562 block_threads=1024
  - gh200 launch elements=170268 block_threads=32
  - gh200 launch elements=26392 block_threads=1024
  - gh200 launch elements=271378 block_threads=32
  - gh200 launch elements=4096 block_threads=256
  - gh200 launch elements=42060 block_threads=1024
  - gh200 launch elements=432530 block_threads=128
  - gh200 launch elements=6524 block_threads=256
  - gh200 launch elements=689381 block_threads=128
  - gh200 stream read block_threads=224 blocks_per_sm=2
  - gh200 stream read block_threads=32 blocks_per_sm=1
  - gh200 stream read block_threads=352 blocks_per_sm=2
  - gh200 stream read block_threads=480 blocks_per_sm=2
  - gh200 stream read block_threads=608 blocks_per_sm=2
  - gh200 stream read block_threads=736 blocks_per_sm=2
  - gh200 stream read block_threads=864 blocks_per_sm=2
  - gh200 stream read block_threads=96 blocks_per_sm=1
  - gh200 stream read block_threads=96 blocks_per_sm=2
  - gh200 stream read block_threads=992 blocks_per_sm=2
  - gh200 stream scale block_threads=224 blocks_per_sm=2
  - gh200 stream scale block_threads=384 blocks_per_sm=2
  - gh200 stream scale block_threads=512 blocks_per_sm=2
  - gh200 stream scale block_threads=672 blocks_per_sm=2
  - gh200 stream scale block_threads=832 blocks_per_sm=2
  - gh200 stream scale block_threads=960 blocks_per_sm=2
  - gh200 stream write block_threads=224 blocks_per_sm=2
  - gh200 stream write block_threads=32 blocks_per_sm=1
  - gh200 stream write block_threads=352 blocks_per_sm=2
  - gh200 stream write block_threads=480 blocks_per_sm=2
  - gh200 stream write block_threads=608 blocks_per_sm=2
  - gh200 stream write block_threads=736 blocks_per_sm=2
  - gh200 stream write block_threads=864 blocks_per_sm=2
  - gh200 stream write block_threads=96 blocks_per_sm=1
  - gh200 stream write block_threads=96 blocks_per_sm=2
  - gh200 stream write block_threads=992 blocks_per_sm=2
