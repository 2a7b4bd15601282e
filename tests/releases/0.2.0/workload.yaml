source: smooth.cu
parameters: {N: 2000, TILE: 256, RADIUS: 1}
buffers:
  samples: f32[N]
  out: f32[N]
constants:
  taps: [f32:0.25, f32:0.5, f32:0.25]
launches:
  - kernel: fill
    grid: ceil_div(N, TILE)
    block: TILE
    arguments: [{samples: samples, length: i32:N}, f32:3]
  - kernel: smooth
    grid: ceil_div(N, TILE)
    block: TILE
    arguments: [{samples: samples, length: i32:N}, out]
expect:
  out: f32[N]:3
