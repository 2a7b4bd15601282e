# Written by 'memwarp calibrate'.
base: datasheets/a100
name: a100
description: NVIDIA A100 SXM 80 GB (Ampere GA100, HBM2e)
l1.latency_cycles: {value: 33.2, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 56.27, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 139.8, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 309.1, source: fitted, note: to the stream probe}
launch.warp_interval_cycles: {value: 7.713, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.05881, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 101.3, source: fitted, note: to the stream probe}
dram.write_batch: {value: 90, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 37.54, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 38.22, source: fitted, note: to the l2-stream probe}
fitted_to:
  - a100 l2-stream write block_threads=1024 blocks_per_sm=2 array_kib=12799.5
  - a100 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=2879.5
  - a100 l2-stream write block_threads=768 blocks_per_sm=2 array_kib=7423.5
  - a100 latency buffer_kib=1046.5
  - a100 latency buffer_kib=1143280.4
  - a100 latency buffer_kib=232847.2
  - a100 latency buffer_kib=46.4
  - a100 latency buffer_kib=6297.6
  - a100 latency buffer_kib=8.2
  - a100 stream read block_threads=160 blocks_per_sm=1
  - a100 stream read block_threads=160 blocks_per_sm=2
  - a100 stream read block_threads=256 blocks_per_sm=2
  - a100 stream read block_threads=32 blocks_per_sm=1
  - a100 stream read block_threads=384 blocks_per_sm=2
  - a100 stream read block_threads=512 blocks_per_sm=2
  - a100 stream read block_threads=672 blocks_per_sm=2
  - a100 stream read block_threads=80 blocks_per_sm=1
  - a100 stream read block_threads=832 blocks_per_sm=2
  - a100 stream read block_threads=960 blocks_per_sm=2
  - a100 stream scale block_threads=224 blocks_per_sm=2
  - a100 stream scale block_threads=384 blocks_per_sm=2
  - a100 stream scale block_threads=512 blocks_per_sm=2
  - a100 stream scale block_threads=672 blocks_per_sm=2
  - a100 stream scale block_threads=832 blocks_per_sm=2
  - a100 stream scale block_threads=960 blocks_per_sm=2
  - a100 stream write block_threads=160 blocks_per_sm=1
  - a100 stream write block_threads=160 blocks_per_sm=2
  - a100 stream write block_threads=256 blocks_per_sm=2
  - a100 stream write block_threads=32 blocks_per_sm=1
  - a100 stream write block_threads=384 blocks_per_sm=2
  - a100 stream write block_threads=512 blocks_per_sm=2
  - a100 stream write block_threads=672 blocks_per_sm=2
  - a100 stream write block_threads=80 blocks_per_sm=1
  - a100 stream write block_threads=832 blocks_per_sm=2
  - a100 stream write block_threads=960 blocks_per_sm=2
