# Written by 'memwarp calibrate'.
base: datasheets/a40
name: a40
description: NVIDIA A40 (Ampere GA102, GDDR6)
l1.latency_cycles: {value: 33.1, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 78.65, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 134.7, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 268.6, source: fitted, note: to the stream probe}
launch.warp_interval_cycles: {value: 4.063, source: fitted, note: to the stream probe}
launch.store_drain_cycles: {value: 51.37, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.02344, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 104.8, source: fitted, note: to the stream probe}
dram.write_batch: {value: 63, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 10.51, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 27.26, source: fitted, note: to the l2-stream probe}
launch.overhead_ns: {value: 1355, source: fitted, note: to the launch probe}
launch.block_interval_ns: {value: 0.6081, source: fitted, note: to the launch probe}
fitted_to:
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=1919.5
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=2879.5
  - a40 latency buffer_kib=1436.2
  - a40 latency buffer_kib=206832.6
  - a40 latency buffer_kib=30.2
  - a40 latency buffer_kib=36891.9
  - a40 latency buffer_kib=468.1
  - a40 latency buffer_kib=5.1
  - a40 launch elements=10394 block_threads=128
  - a40 launch elements=106831 block_threads=256
  - a40 launch elements=106831 block_threads=32
  - a40 launch elements=16562 block_threads=256
  - a40 launch elements=16562 block_threads=32
  - a40 launch elements=26392 block_threads=128
  - a40 launch elements=4096 block_threads=128
  - a40 launch elements=42060 block_threads=256
  - a40 launch elements=42060 block_threads=32
  - a40 launch elements=6524 block_threads=256
  - a40 launch elements=6524 block_threads=32
  - a40 launch elements=67031 block_threads=128
  - a40 stream read block_threads=128 blocks_per_sm=2
  - a40 stream read block_threads=224 blocks_per_sm=2
  - a40 stream read block_threads=32 blocks_per_sm=1
  - a40 stream read block_threads=352 blocks_per_sm=2
  - a40 stream read block_threads=448 blocks_per_sm=2
  - a40 stream read block_threads=544 blocks_per_sm=2
  - a40 stream read block_threads=64 blocks_per_sm=2
  - a40 stream read block_threads=640 blocks_per_sm=2
  - a40 stream read block_threads=736 blocks_per_sm=2
  - a40 stream read block_threads=80 blocks_per_sm=1
  - a40 stream scale block_threads=160 blocks_per_sm=2
  - a40 stream scale block_threads=288 blocks_per_sm=2
  - a40 stream scale block_threads=384 blocks_per_sm=2
  - a40 stream scale block_threads=512 blocks_per_sm=2
  - a40 stream scale block_threads=608 blocks_per_sm=2
  - a40 stream scale block_threads=736 blocks_per_sm=2
  - a40 stream write block_threads=128 blocks_per_sm=2
  - a40 stream write block_threads=224 blocks_per_sm=2
  - a40 stream write block_threads=32 blocks_per_sm=1
  - a40 stream write block_threads=352 blocks_per_sm=2
  - a40 stream write block_threads=448 blocks_per_sm=2
  - a40 stream write block_threads=544 blocks_per_sm=2
  - a40 stream write block_threads=64 blocks_per_sm=2
  - a40 stream write block_threads=640 blocks_per_sm=2
  - a40 stream write block_threads=736 blocks_per_sm=2
  - a40 stream write block_threads=80 blocks_per_sm=1
