# Written by 'memwarp calibrate'.
base: datasheets/a100
name: a100
description: NVIDIA A100 SXM 80 GB (Ampere GA100, HBM2e)
l1.latency_cycles: {value: 33.25, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 55.92, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 141.3, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 242.4, source: fitted, note: to the l2-stream probe}
launch.warp_interval_cycles: {value: 8.344, source: fitted, note: to the l2-stream probe}
launch.store_drain_cycles: {value: 47.76, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.08876, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 41.41, source: fitted, note: to the stream probe}
dram.write_batch: {value: 178, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 8.541, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 34.5, source: fitted, note: to the l2-stream probe}
l2.rewrite_cycles: {value: 34.52, source: fitted, note: to the l2-stream probe}
fitted_to:
  - a100 l2-stream read block_threads=128 blocks_per_sm=2 array_kib=1215.5
  - a100 l2-stream read block_threads=256 blocks_per_sm=2 array_kib=1215.5
  - a100 l2-stream read block_threads=512 blocks_per_sm=2 array_kib=1215.5
  - a100 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=16639.5
  - a100 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=191.5
  - a100 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=5503.5
  - a100 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=639.5
  - a100 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=191.5
  - a100 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=1919.5
  - a100 latency buffer_kib=15422.1
  - a100 latency buffer_kib=156422.8
  - a100 latency buffer_kib=1701856.8
  - a100 latency buffer_kib=2
  - a100 latency buffer_kib=424.5
  - a100 latency buffer_kib=95.5
  - a100 stream read block_threads=1024 blocks_per_sm=2
  - a100 stream read block_threads=224 blocks_per_sm=2
  - a100 stream read block_threads=32 blocks_per_sm=1
  - a100 stream read block_threads=352 blocks_per_sm=2
  - a100 stream read block_threads=480 blocks_per_sm=2
  - a100 stream read block_threads=608 blocks_per_sm=2
  - a100 stream read block_threads=736 blocks_per_sm=2
  - a100 stream read block_threads=864 blocks_per_sm=2
  - a100 stream read block_threads=96 blocks_per_sm=1
  - a100 stream read block_threads=96 blocks_per_sm=2
  - a100 stream scale block_threads=1024 blocks_per_sm=2
  - a100 stream scale block_threads=256 blocks_per_sm=2
  - a100 stream scale block_threads=448 blocks_per_sm=2
  - a100 stream scale block_threads=640 blocks_per_sm=2
  - a100 stream scale block_threads=832 blocks_per_sm=2
  - a100 stream scale block_threads=96 blocks_per_sm=2
  - a100 stream write block_threads=16 blocks_per_sm=1
  - a100 stream write block_threads=160 blocks_per_sm=1
  - a100 stream write block_threads=192 blocks_per_sm=2
  - a100 stream write block_threads=320 blocks_per_sm=2
  - a100 stream write block_threads=448 blocks_per_sm=2
  - a100 stream write block_threads=576 blocks_per_sm=2
  - a100 stream write block_threads=704 blocks_per_sm=2
  - a100 stream write block_threads=80 blocks_per_sm=1
  - a100 stream write block_threads=832 blocks_per_sm=2
  - a100 stream write block_threads=960 blocks_per_sm=2
