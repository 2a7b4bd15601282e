// The levels of memory, with the bytes on each link.

function memoryChart(launch) {
  const { metrics, physical_bytes: physical } = launch;
  const busy = launch.detail?.busy ?? {};
  const meter = (x, y, width, share) => [
    svg("rect", { class: "rule", x, y, width, height: 10 }),
    svg("rect", { x, y, width: width * Math.min(share, 1), height: 10, fill: colour(share > 0.6 ? 1 : 0) }),
  ];
  const box = (x, y, height, name, fact, share) => [
    svg("rect", { class: "box", x, y, width: 140, height, rx: 8 }),
    label(x + 70, y + 28, name, "middle", { "font-weight": "bold", style: "font-size: 19px" }),
    label(x + 70, y + 54, fact),
    share !== undefined && [label(x + 70, y + height - 28, `${asPercent(share)} busy`), meter(x + 12, y + height - 20, 116, share)],
  ];
  const arrow = (x, y, bytes, isRead, share) => {
    const [tail, head, back] = isRead ? [x + 196, x + 2, 14] : [x + 2, x + 196, -14];
    const paint = bytes === 0 ? "var(--rule)" : colour(share > 0.6 ? 1 : 0);
    return [
      svg("path", { d: `M${tail} ${y}H${head + back}`, stroke: paint, "stroke-width": 2 + 9 * Math.min(share, 1) }),
      svg("path", { d: `M${head} ${y}l${back} -10v20z`, fill: paint }),
      label(x + 99, y - 13, `${isRead ? "read" : "write"} ${asBytes(bytes)}${bytes === 0 ? "" : `, ${asPercent(share)}`}`),
    ];
  };
  const link = (x, y, bytes, level, shares = []) => ["read", "write"].map((way, i) =>
    arrow(x, y + 48 * i, bytes[way], i === 0, shares[i] ?? bytes[way] / launch.time_us / 1000 / launch.roofline[level].peak_gb_per_s));
  const conflicts = metricSum(metrics, /bank_conflicts/);
  return [
    drawing(1180, 275, "Memory chart",
      box(4, 6, 262, "Kernel", `${asShort(metrics["smsp__inst_executed.sum"])} instr.`, busy.issue),
      box(346, 6, 126, "L1", `${asPercent(metrics["l1tex__t_sector_hit_rate.pct"] / 100)} hits`, busy.l1),
      box(346, 142, 126, "Shared", `${asShort(conflicts)} conflicts`, busy.l1),
      box(688, 6, 262, "L2", `${asPercent(metrics["lts__t_sector_hit_rate.pct"] / 100)} hits`, busy.l2),
      box(1030, 6, 262, "DRAM", `${asCount(launch.roofline.dram.bytes / launch.time_us / 1000)} GB/s`, busy.dram),
      link(146, 52, launch.logical_bytes, "l1"), link(146, 188, launch.shared_bytes, "l1"),
      link(488, 52, physical.l1_l2, "l2", [busy.crossbar_read, busy.crossbar_write]), link(830, 52, physical.l2_dram, "dram")),
    note("Each link shows its bytes and the share of its peak. The kernel's links carry the bytes that it asked for, and the others those that moved. L1 and shared memory are one unit."),
  ];
}

function bufferTable(launch) {
  const both = (bytes) => [asBytes(bytes.read), asBytes(bytes.write)];
  const compression = ({ requested, granted, stored_share: share }) => (granted ? `to ${asPercent(share)}` : requested ? "not granted" : "-");
  return table(["buffer", "allocated", "asked to read", "to write", "from L2", "to L2", "from DRAM", "to DRAM", "energy", "compressed"],
    launch.buffers.map((buffer) => [buffer.name, asBytes(buffer.allocated_bytes), ...both(buffer.logical_bytes),
      ...both(buffer.physical_bytes.l1_l2), ...both(buffer.physical_bytes.l2_dram), asEnergy(buffer.energy_j), compression(buffer.compression)]));
}
