# A line must shrink to half to gain anything. Compare a case's DRAM bytes with compressible=none and all.
title: A 1024 x 4096 layer in compressible memory, by its format and its pruning
workload: gemv
gpus: [h100]
set: {rows: 1024, cols: 4096}
vary: {compressible: [none, all]}
cases:
  fp16: {format: fp16}
  fp8_e4m3: {format: fp8_e4m3}
  int8: {format: int8}
  int4: {format: int4}
  int2: {format: int2, zero_point: yes, group: 64}
  mxfp4: {format: mxfp4}
  q4_k: {format: q4_k}
  int4, 32 and scale to a sector: {format: int4, group: 32, scales: inline, align: 32}
  int4, 32 and scale to 64 bytes: {format: int4, group: 32, scales: inline, align: 64}
  int4, 128 to a cache line: {format: int4, align: 128}
  fp16, 50% zeros: {format: fp16, density: 0.5}
  fp16, 60% zeros: {format: fp16, density: 0.4}
  fp16, 70% zeros: {format: fp16, density: 0.3}
  fp16, 90% zeros: {format: fp16, density: 0.1}
  fp8_e4m3, 70% zeros: {format: fp8_e4m3, density: 0.3}
  fp8_e4m3, 90% zeros: {format: fp8_e4m3, density: 0.1}
  int8, 70% zeros: {format: int8, density: 0.3}
  int8, 90% zeros: {format: int8, density: 0.1}
  int4, 90% zeros: {format: int4, density: 0.1}
  "fp16, 2:4": {workload: sparse24, format: fp16}
  fp16, 70% pruned, csr: {workload: spmv, density: 0.3, layout: csr}
  fp16, 70% pruned, bitmap: {workload: spmv, density: 0.3, layout: bitmap}
  fp16, 90% pruned, csr: {workload: spmv, density: 0.1, layout: csr}
  fp16, 90% pruned, bitmap: {workload: spmv, density: 0.1, layout: bitmap}
