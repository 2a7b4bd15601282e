# Written by 'memwarp calibrate'.
base: datasheets/a100
name: a100
description: NVIDIA A100 SXM 80 GB (Ampere GA100, HBM2e)
l1.latency_cycles: {value: 33.2, source: fitted, note: to the latency probe}
crossbar.latency_cycles: {value: 56.27, source: fitted, note: to the latency probe}
dram.controller_ns: {value: 136.1, source: fitted, note: to the latency probe}
launch.block_latency_cycles: {value: 308.5, source: fitted, note: to the stream probe}
launch.warp_interval_cycles: {value: 6.225, source: fitted, note: to the stream probe}
launch.store_drain_cycles: {value: 19.18, source: fitted, note: to the stream probe}
dram.refresh_share: {value: 0.06857, source: fitted, note: to the stream probe}
dram.bank_refresh_ns: {value: 37.48, source: fitted, note: to the stream probe}
dram.write_batch: {value: 91, source: fitted, note: to the stream probe}
dram.turnaround_ns: {value: 30, source: fitted, note: to the stream probe}
l2.write_bytes_per_cycle: {value: 37.83, source: fitted, note: to the l2-stream probe}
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
  - a100 stream read block_threads=224 blocks_per_sm=2
  - a100 stream read block_threads=32 blocks_per_sm=1
  - a100 stream read block_threads=352 blocks_per_sm=2
  - a100 stream read block_threads=480 blocks_per_sm=2
  - a100 stream read block_threads=608 blocks_per_sm=2
  - a100 stream read block_threads=736 blocks_per_sm=2
  - a100 stream read block_threads=864 blocks_per_sm=2
  - a100 stream read block_threads=96 blocks_per_sm=1
  - a100 stream read block_threads=96 blocks_per_sm=2
  - a100 stream read block_threads=992 blocks_per_sm=2
  - a100 stream scale block_threads=224 blocks_per_sm=2
  - a100 stream scale block_threads=384 blocks_per_sm=2
  - a100 stream scale block_threads=512 blocks_per_sm=2
  - a100 stream scale block_threads=672 blocks_per_sm=2
  - a100 stream scale block_threads=832 blocks_per_sm=2
  - a100 stream scale block_threads=960 blocks_per_sm=2
  - a100 stream write block_threads=224 blocks_per_sm=2
  - a100 stream write block_threads=32 blocks_per_sm=1
  - a100 stream write block_threads=352 blocks_per_sm=2
  - a100 stream write block_threads=480 blocks_per_sm=2
  - a100 stream write block_threads=608 blocks_per_sm=2
  - a100 stream write block_threads=736 blocks_per_sm=2
  - a100 stream write block_threads=864 blocks_per_sm=2
  - a100 stream write block_threads=96 blocks_per_sm=1
  - a100 stream write block_threads=96 blocks_per_sm=2
  - a100 stream write block_threads=992 blocks_per_sm=2
