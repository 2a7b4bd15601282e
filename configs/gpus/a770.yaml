base: b580
description: Arc A770 16 GB (Intel Xe-HPG, GDDR6), a what-if
sm.count: {value: 32, source: assumed, note: from lists of specifications}
sm.clock_mhz: {value: 2400, source: assumed, note: boost clock from lists of specifications}
crossbar.gpcs: {value: 8, source: assumed}
l2.size: {value: 16MiB, source: assumed, note: from lists of specifications}
dram.size: {value: 16GiB, source: assumed, note: from lists of specifications}
dram.bus_bits: {value: 256, source: assumed, note: from lists of specifications}
dram.data_rate_gbps: {value: 16, source: assumed, note: from lists of specifications}
l1.size: {value: 192KiB, source: assumed, note: from memory of the data sheet}
energy.idle_watts: {value: 74, source: assumed, note: the RTX 3090's share of a limit of 225 W}
