# Written by 'memwarp calibrate'.
base: datasheets/a40
name: a40
description: NVIDIA A40 (Ampere GA102, GDDR6)
l1.latency_cycles: {value: 33.2, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 77.86, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 132.4, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 243.5, source: fitted, note: to the l2-stream probe}
launch.store_drain_cycles: {value: 54.17, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.008232, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 159.7, source: fitted, note: to the stream probe}
dram.write_batch: {value: 12, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 3.514, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 26.25, source: fitted, note: to the l2-stream probe}
l2.rewrite_cycles: {value: 1.882, source: fitted, note: to the l2-stream probe}
launch.overhead_ns: {value: 1370, source: fitted, note: to the launch probe}
launch.block_interval_ns: {value: 0.6549, source: fitted, note: to the launch probe}
fitted_to:
  - a40 l2-stream read block_threads=128 blocks_per_sm=2 array_kib=1215.5
  - a40 l2-stream read block_threads=256 blocks_per_sm=2 array_kib=1215.5
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=191.5
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=1919.5
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=2879.5
  - a40 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=639.5
  - a40 latency buffer_kib=18852.1
  - a40 latency buffer_kib=2
  - a40 latency buffer_kib=2248.1
  - a40 latency buffer_kib=2250298.6
  - a40 latency buffer_kib=266.8
  - a40 latency buffer_kib=60.9
  - a40 launch elements=10394 block_threads=128
  - a40 launch elements=106831 block_threads=32
  - a40 launch elements=16562 block_threads=1024
  - a40 launch elements=16562 block_threads=32
  - a40 launch elements=26392 block_threads=256
  - a40 launch elements=26392 block_threads=32
  - a40 launch elements=271378 block_threads=32
  - a40 launch elements=4096 block_threads=1024
  - a40 launch elements=4096 block_threads=32
  - a40 launch elements=42060 block_threads=128
  - a40 launch elements=42060 block_threads=32
  - a40 launch elements=6524 block_threads=256
  - a40 launch elements=67031 block_threads=1024
  - a40 launch elements=67031 block_threads=32
  - a40 stream read block_threads=128 blocks_per_sm=2
  - a40 stream read block_threads=224 blocks_per_sm=2
  - a40 stream read block_threads=32 blocks_per_sm=1
  - a40 stream read block_threads=352 blocks_per_sm=2
  - a40 stream read block_threads=448 blocks_per_sm=2
  - a40 stream read block_threads=544 blocks_per_sm=2
  - a40 stream read block_threads=64 blocks_per_sm=2
  - a40 stream read block_threads=640 blocks_per_sm=2
  - a40 stream read block_threads=768 blocks_per_sm=2
  - a40 stream read block_threads=80 blocks_per_sm=1
  - a40 stream scale block_threads=128 blocks_per_sm=2
  - a40 stream scale block_threads=288 blocks_per_sm=2
  - a40 stream scale block_threads=448 blocks_per_sm=2
  - a40 stream scale block_threads=608 blocks_per_sm=2
  - a40 stream scale block_threads=768 blocks_per_sm=2
  - a40 stream scale block_threads=96 blocks_per_sm=1
  - a40 stream write block_threads=112 blocks_per_sm=1
  - a40 stream write block_threads=16 blocks_per_sm=1
  - a40 stream write block_threads=192 blocks_per_sm=2
  - a40 stream write block_threads=320 blocks_per_sm=2
  - a40 stream write block_threads=416 blocks_per_sm=2
  - a40 stream write block_threads=512 blocks_per_sm=2
  - a40 stream write block_threads=608 blocks_per_sm=2
  - a40 stream write block_threads=64 blocks_per_sm=1
  - a40 stream write block_threads=704 blocks_per_sm=2
  - a40 stream write block_threads=96 blocks_per_sm=2
