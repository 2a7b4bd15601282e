// The views of one launch, and the page of one run.

function rooflineView({ roofline, time_us: time }) {
  const levels = [["l1", "L1 and shared"], ["l2", "L2"], ["dram", "DRAM"]].map(([key, name]) => ({ ...roofline[key], name }));
  const rate = roofline.operations / time / 1000;
  const peak = roofline.peak_gop_per_s;
  const placed = levels.filter((level) => level.bytes > 0 && rate > 0);
  const xs = [...placed.map((level) => level.operations_per_byte), ...levels.map((level) => peak / level.peak_gb_per_s)];
  const x = logScale(smallest(xs) / 3, largest(xs) * 3);
  const y = logScale(Math.min(rate || peak, x.low * levels[2].peak_gb_per_s), peak * 1.2);
  const series = levels.map((level) => ({
    name: `${level.name}, ${asCount(level.peak_gb_per_s)} GB/s`,
    line: [[x.low, Math.max(x.low * level.peak_gb_per_s, y.low)], [peak / level.peak_gb_per_s, peak], [x.high, peak]],
    marks: placed.includes(level) ? [[level.operations_per_byte, rate, `${digits(level.operations_per_byte)} operations a byte`]] : [],
  }));
  return [
    note(rate > 0 ? `The launch does ${asCount(rate)} Gop/s, of ${asCount(peak)} that the ${roofline.pipe} pipe could. Each mark belongs under the roof of its level.`
      : "The launch does no floating-point or matrix arithmetic, so only the table places it."),
    plot("Roofline", ["operations a byte", x], ["Gop/s", y], series),
    table(["level", "bytes", "GB/s", "of its roof"], levels.map((level) =>
      [level.name, asBytes(level.bytes), asCount(level.bytes / time / 1000), asPercent(level.bytes / time / 1000 / level.peak_gb_per_s)])),
  ];
}

function stallView({ metrics, energy }) {
  const stalls = Object.entries(metrics).map(([name, value]) => [name.match(/stalled_(.*)_per_issue/)?.[1].replaceAll("_", " "), value]);
  return [
    html("h3", {}, "What warps do, in cycles for each instruction"),
    bars("Stalls", stalls.filter(([name]) => name).sort((a, b) => b[1] - a[1]), digits),
    html("h3", {}, `Energy, give or take ${asPercent(energy.uncertainty)}`),
    bars("Energy", [["SM", energy.sm_j], ["L1 and shared", energy.l1_j], ["L2 and crossbar", energy.l2_j], ["DRAM", energy.dram_j], ["idle", energy.idle_j]], asEnergy),
  ];
}

// For each interval between samples, the GB/s of what `bytes` picks.
const ratesOf = (samples, bytes) => samples.map((sample, i) =>
  (bytes(sample) - (i > 0 ? bytes(samples[i - 1]) : 0)) / Math.max(sample.time_ns - (samples[i - 1]?.time_ns ?? 0), 1));
const timedNote = (launch) => note(`Time runs from the first block's dispatch.${launch.sampled ? " Blocks that were extrapolated are left out; --exact times all." : ""}`);

function bandwidthView(launch) {
  const { samples } = launch.detail;
  const series = [["L2", (s) => sum(s.slices)], ["DRAM read", (s) => sum(s.channels) - s.dram_written], ["DRAM write", (s) => s.dram_written]]
    .map(([name, bytes]) => ({ name, line: ratesOf(samples, bytes).flatMap((rate, i) => [[(samples[i - 1]?.time_ns ?? 0) / 1000, rate], [samples[i].time_ns / 1000, rate]]) }));
  const points = series.flatMap(({ line }) => line);
  return [timedNote(launch), note("L2 counts bytes as their requests arrive, and again where they cross to another partition."),
    plot("Bandwidth over time", ["µs", linearScale(points.map(([x]) => x))], ["GB/s", linearScale(points.map(([, y]) => y))], series)];
}

function balanceView(launch) {
  const all = launch.detail.samples;
  const samples = all.filter((_, i) => (all.length - 1 - i) % 2 === 0);
  const times = samples.map((sample) => digits(sample.time_ns / 1000));
  return [timedNote(launch), [["slices", "L2 slice"], ["channels", "DRAM channel"]].map(([key, name]) => {
    const totals = all.at(-1)?.[key] ?? [];
    const cells = totals.map((_, unit) => ratesOf(samples, (sample) => sample[key][unit]));
    return [html("h3", {}, `${name}s: the busiest moves ${digits((largest(totals) * totals.length) / sum(totals) || 1)} times the mean`),
      heatMap(`${name}s over time`, ["µs", times], [name, totals.map((_, unit) => `${unit}`)], cells, (rate) => `${digits(rate)} GB/s`)];
  })];
}

function launchView(launch, run, sources) {
  const { metrics } = launch;
  const isOwn = (finding) => finding.kernel === launch.kernel;
  const findings = { advice: run.advice.filter(isOwn), hazards: run.hazards.filter(isOwn) };
  const [element, show] = tabs({
    Memory: () => [memoryChart(launch), html("h3", {}, "Buffers"), bufferTable(launch)],
    Source: () => sourceView(launch, sources, findings, (line) => show("Warp", line)),
    ...(launch.detail && { Warp: (line) => accessesView(launch, line) }),
    Roofline: () => rooflineView(launch),
    "Stalls and energy": () => stallView(launch),
    ...(launch.detail?.samples.length && { Bandwidth: () => bandwidthView(launch), "Slices and channels": () => balanceView(launch) }),
    Metrics: () => table(["metric", "simulated", ...(launch.measured ? ["measured", ""] : [])], Object.entries(metrics).map(([name, value]) =>
      [name, ...[value, launch.measured?.[name]].filter((one) => one !== undefined).map((one) => (Number.isInteger(one) ? asCount(one) : digits(one))),
        ...(launch.measured_notes?.[name] ? [html("td", { class: "remark" }, launch.measured_notes[name])] : [])])),
  });
  return html("div", {},
    cards([["time", asTime(launch.time_us)], ["range", asInterval(run.time_range?.launches[run.launches.indexOf(launch)])], ["energy", asEnergy(launch.energy.total_j)], ["grid", launch.grid.join(" × ")], ["block", launch.block.join(" × ")],
      ["registers", metrics.launch__registers_per_thread], ["occupancy", asPercent(metrics["sm__warps_active.avg.pct_of_peak_sustained_active"] / 100)]]),
    html("p", {}, html("code", {}, launch.kernel), ` is bound by ${launch.bound.text}.`), element);
}

function compressionView(found) {
  return [html("h3", {}, "With and without compression"), table(["", "L1 to L2", "L2 to DRAM", "time", "speed-up", "energy"],
    ["without", "with", "pessimistic", "optimistic"].map((name) =>
      [name, asBytes(found[name].l1_l2_bytes), asBytes(found[name].dram_bytes), asTime(found[name].time_us), `${digits(found[name].speedup)}×`, asEnergy(found[name].energy_j)]))];
}

const hazardCount = (run) => `${run.hazards.length} hazard${run.hazards.length === 1 ? "" : "s"}`;

function verdictOf(run) {
  const check = run.check === "none" ? "" : `; the output check ${run.check}`;
  if (run.hazards.length === 0) return check;
  return `; ${hazardCount(run)}, so on a GPU the result can be wrong${run.check === "passed" ? ", though here the output was as expected" : check}`;
}

function runView(run, sources) {
  const body = html("div");
  const show = (index) => body.replaceChildren(launchView(run.launches[index], run, sources));
  const times = run.launches.map((launch) => launch.time_us);
  const longest = times.indexOf(largest(times));
  if (longest >= 0) show(longest);
  const settings = Object.entries(run.parameters).map(([key, value]) => `${key}=${value}`).join(" ");
  return [
    html("h2", {}, `${run.workload} on ${run.gpu}${run.case ? `: ${run.case}` : ""}`),
    note(`Simulated with ${run.cache} caches${verdictOf(run)}. ${settings}`),
    run.time_range && note(`On a real GPU the time should be ${asInterval(run.time_range)}, 9 times in 10; ${run.time_range.text}. ${run.time_range.caveats.join(" ")}`),
    run.hardware && note(`Measured on ${run.hardware.device}: ${asTime(run.hardware.time_us)}, against ${asTime(run.hardware.predicted_us)} simulated.`),
    [run.error, run.check_message, run.hardware?.check === "failed" && "The output check failed on the GPU.", ...run.warnings].filter(Boolean).map((text) => html("p", { class: "warning" }, text)),
    run.hazards.map((hazard) => html("p", { class: "warning" }, html("b", {}, `Hazard (${hazard.kind}) at ${distinct(placesOf(hazard).map(({ path, line }) => `${path.split("/").pop()}:${line}`)).join(" and ")}. `), hazard.text)),
    run.advice.length > 0 && html("ol", { class: "advice" }, run.advice.map((advice) => html("li", {},
      html("b", {}, `${advice.file}:${advice.line}, ${asTime(advice.gain_us)} to gain. `), advice.text))),
    run.compression_comparison && compressionView(run.compression_comparison),
    run.decode ? modelView(run) : run.launches_left_out && note("A page holds the launches of only a sweep's first runs. Run this point alone to see its own."),
    times.length > 1 && chooser("Launch", run.launches.map((launch, i) => `${i + 1}. ${launch.kernel}, ${asTime(launch.time_us)}`), show, longest),
    body,
  ];
}
