# Written by 'memwarp calibrate'.
base: datasheets/gh200
name: gh200
description: NVIDIA GH200 96 GB (Hopper GH100, HBM3)
l1.latency_cycles: {value: 32.5, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 81.31, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 122.5, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 294.5, source: fitted, note: to the l2-stream probe}
launch.warp_interval_cycles: {value: 6.72, source: fitted, note: to the l2-stream probe}
launch.store_drain_cycles: {value: 76.46, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.03062, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 258.8, source: fitted, note: to the stream probe}
dram.write_batch: {value: 97, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 20.53, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 116.7, source: fitted, note: to the l2-stream probe}
l2.rewrite_cycles: {value: 39.35, source: fitted, note: to the l2-stream probe}
launch.overhead_ns: {value: 1688, source: fitted, note: to the launch probe}
launch.block_interval_ns: {value: 0.5911, source: fitted, note: to the launch probe}
fitted_to:
  - gh200 l2-stream read block_threads=128 blocks_per_sm=2 array_kib=1034.5
  - gh200 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1034.5
  - gh200 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1162.5
  - gh200 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1226.5
  - gh200 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1354.5
  - gh200 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1482.5
  - gh200 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=330.5
  - gh200 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=6026.5
  - gh200 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=650.5
  - gh200 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=138.5
  - gh200 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=1610.5
  - gh200 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=3338.5
  - gh200 latency buffer_kib=121
  - gh200 latency buffer_kib=2
  - gh200 latency buffer_kib=206832.6
  - gh200 latency buffer_kib=2250298.6
  - gh200 latency buffer_kib=23580.5
  - gh200 latency buffer_kib=523.8
  - gh200 launch elements=10394 block_threads=128
  - gh200 launch elements=1098763 block_threads=32
  - gh200 launch elements=16562 block_threads=1024
  - gh200 launch elements=16562 block_threads=32
  - gh200 launch elements=26392 block_threads=256
  - gh200 launch elements=26392 block_threads=32
  - gh200 launch elements=271378 block_threads=32
  - gh200 launch elements=4096 block_threads=1024
  - gh200 launch elements=4096 block_threads=32
  - gh200 launch elements=42060 block_threads=128
  - gh200 launch elements=6524 block_threads=256
  - gh200 launch elements=67031 block_threads=1024
  - gh200 launch elements=67031 block_threads=32
  - gh200 stream read block_threads=1024 blocks_per_sm=2
  - gh200 stream read block_threads=224 blocks_per_sm=2
  - gh200 stream read block_threads=32 blocks_per_sm=1
  - gh200 stream read block_threads=352 blocks_per_sm=2
  - gh200 stream read block_threads=480 blocks_per_sm=2
  - gh200 stream read block_threads=608 blocks_per_sm=2
  - gh200 stream read block_threads=736 blocks_per_sm=2
  - gh200 stream read block_threads=864 blocks_per_sm=2
  - gh200 stream read block_threads=96 blocks_per_sm=1
  - gh200 stream read block_threads=96 blocks_per_sm=2
  - gh200 stream scale block_threads=1024 blocks_per_sm=2
  - gh200 stream scale block_threads=160 blocks_per_sm=2
  - gh200 stream scale block_threads=320 blocks_per_sm=2
  - gh200 stream scale block_threads=480 blocks_per_sm=2
  - gh200 stream scale block_threads=672 blocks_per_sm=2
  - gh200 stream scale block_threads=832 blocks_per_sm=2
  - gh200 stream write block_threads=16 blocks_per_sm=1
  - gh200 stream write block_threads=160 blocks_per_sm=1
  - gh200 stream write block_threads=192 blocks_per_sm=2
  - gh200 stream write block_threads=320 blocks_per_sm=2
  - gh200 stream write block_threads=448 blocks_per_sm=2
  - gh200 stream write block_threads=576 blocks_per_sm=2
  - gh200 stream write block_threads=704 blocks_per_sm=2
  - gh200 stream write block_threads=80 blocks_per_sm=1
  - gh200 stream write block_threads=832 blocks_per_sm=2
  - gh200 stream write block_threads=960 blocks_per_sm=2
