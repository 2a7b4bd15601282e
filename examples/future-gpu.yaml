# A chip that does not exist: an H100 with a narrower bus, and a stronger compressor that is meant to make up for it.
base: h100
name: future
dram: {bus_bits: 3072}
compression:
  algorithms: [hopper, fpc]
  ratios: [1.33, 2, 4]
