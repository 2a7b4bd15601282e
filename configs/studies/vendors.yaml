# The AMD and Intel columns are what-ifs: the same CUDA instructions on those chips' lines, banks and caches.
title: A 4096 x 4096 fp16 matrix of density 0.05 on three vendors' GPUs
workload: spmv
gpus: [rtx4090, rx7900xtx, b580]
set: {rows: 4096, cols: 4096, density: 0.05}
cases:
  csr: {layout: csr}
  4-bit gaps: {layout: gaps}
  bitmap: {layout: bitmap}
  csr, a thread to a row: {layout: csr_thread}
