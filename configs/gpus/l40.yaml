# Written by 'memwarp calibrate'.
base: datasheets/l40
name: l40
description: NVIDIA L40 (Ada AD102, GDDR6)
l1.latency_cycles: {value: 34.25, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 61.74, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 99.03, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 398.1, source: fitted, note: to the l2-stream probe}
launch.store_drain_cycles: {value: 91.83, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.02123, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 33.71, source: fitted, note: to the stream probe}
dram.write_batch: {value: 26, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 12.48, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 33.86, source: fitted, note: to the l2-stream probe}
l2.rewrite_cycles: {value: 13.33, source: fitted, note: to the l2-stream probe}
launch.overhead_ns: {value: 1055, source: fitted, note: to the launch probe}
launch.block_interval_ns: {value: 0.5272, source: fitted, note: to the launch probe}
l2.read_bytes_per_cycle: {value: 132.4, source: fitted, note: to the launch probe}
fitted_to:
  - l40 l2-stream read block_threads=128 blocks_per_sm=2 array_kib=1162.5
  - l40 l2-stream read block_threads=128 blocks_per_sm=2 array_kib=1482.5
  - l40 l2-stream read block_threads=256 blocks_per_sm=2 array_kib=1162.5
  - l40 l2-stream read block_threads=256 blocks_per_sm=2 array_kib=1482.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=138.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=1866.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=31114.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=330.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=586.5
  - l40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=8458.5
  - l40 latency buffer_kib=2
  - l40 latency buffer_kib=2250298.6
  - l40 latency buffer_kib=266.8
  - l40 latency buffer_kib=307885.5
  - l40 latency buffer_kib=36891.9
  - l40 latency buffer_kib=60.9
  - l40 launch elements=10394 block_threads=128
  - l40 launch elements=106831 block_threads=32
  - l40 launch elements=16562 block_threads=1024
  - l40 launch elements=16562 block_threads=32
  - l40 launch elements=1751256 block_threads=256
  - l40 launch elements=26392 block_threads=256
  - l40 launch elements=26392 block_threads=32
  - l40 launch elements=4096 block_threads=1024
  - l40 launch elements=4096 block_threads=32
  - l40 launch elements=42060 block_threads=128
  - l40 launch elements=4448794 block_threads=256
  - l40 launch elements=4448794 block_threads=32
  - l40 launch elements=6524 block_threads=256
  - l40 launch elements=67031 block_threads=1024
  - l40 launch elements=67031 block_threads=32
  - l40 launch elements=689381 block_threads=32
  - l40 stream read block_threads=128 blocks_per_sm=2
  - l40 stream read block_threads=224 blocks_per_sm=2
  - l40 stream read block_threads=32 blocks_per_sm=1
  - l40 stream read block_threads=352 blocks_per_sm=2
  - l40 stream read block_threads=448 blocks_per_sm=2
  - l40 stream read block_threads=544 blocks_per_sm=2
  - l40 stream read block_threads=64 blocks_per_sm=2
  - l40 stream read block_threads=640 blocks_per_sm=2
  - l40 stream read block_threads=768 blocks_per_sm=2
  - l40 stream read block_threads=80 blocks_per_sm=1
  - l40 stream scale block_threads=160 blocks_per_sm=1
  - l40 stream scale block_threads=224 blocks_per_sm=2
  - l40 stream scale block_threads=416 blocks_per_sm=2
  - l40 stream scale block_threads=576 blocks_per_sm=2
  - l40 stream scale block_threads=64 blocks_per_sm=1
  - l40 stream scale block_threads=768 blocks_per_sm=2
  - l40 stream write block_threads=112 blocks_per_sm=1
  - l40 stream write block_threads=16 blocks_per_sm=1
  - l40 stream write block_threads=192 blocks_per_sm=2
  - l40 stream write block_threads=320 blocks_per_sm=2
  - l40 stream write block_threads=416 blocks_per_sm=2
  - l40 stream write block_threads=512 blocks_per_sm=2
  - l40 stream write block_threads=608 blocks_per_sm=2
  - l40 stream write block_threads=64 blocks_per_sm=1
  - l40 stream write block_threads=704 blocks_per_sm=2
  - l40 stream write block_threads=96 blocks_per_sm=2
