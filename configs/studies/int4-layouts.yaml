# Padding always costs footprint, but costs traffic and time only where its sectors are fetched.
title: Decode GEMV, 4096 x 14336, in four weight layouts
workload: gemv
gpus: [rtx4090, a100, h100]
set: {rows: 4096, cols: 14336}
cases:
  fp16: {format: fp16}
  int4, packed: {format: int4, group: 128}
  int4, 32 and scale to a sector: {format: int4, group: 32, scales: inline, align: 32}
  int4, 128 to a cache line: {format: int4, group: 128, align: 128}
