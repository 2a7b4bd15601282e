// What `llm` finds.

function modelView(run) {
  const tiers = (name, bytes) => [name, asBytes(bytes.gpu), asBytes(bytes.host), asBytes(bytes.ssd)];
  return [
    cards([["decode", `${digits(run.decode_tokens_per_s)} tokens/s`], ["prefill", `${digits(run.prefill_tokens_per_s)} tokens/s`],
      ["energy a token", asEnergy(run.joules_per_token)], ["weights", asBytes(run.weight_bytes)]]),
    table(["footprint", "GPU", "host", "SSD"], [tiers("weights", run.placement.weights), tiers("KV cache", run.placement.kv_cache)]),
    ["decode", "prefill"].map((phase) => [
      html("h3", {}, `A step of ${phase}: ${asTime(run[phase].step_us)} in ${asCount(run[phase].launches)} launches`),
      bars(`Time in ${phase}`, Object.entries(run[phase].time_us).sort((a, b) => b[1] - a[1]), asTime),
    ]),
  ];
}

// Formats and GPUs side by side.
function modelsView(data, open) {
  const { points, axes } = pointsOf(data);
  const beyond = ({ placement }, tier) => placement.weights[tier] + placement.kv_cache[tier];
  const fit = (run) => [["host", "host"], ["ssd", "SSD"]].filter(([tier]) => beyond(run, tier) > 0)
    .map(([tier, name]) => `${asBytes(beyond(run, tier))} on the ${name}`).join(", ");
  const figures = [["decode_tokens_per_s", "decode, tokens/s", digits], ["prefill_tokens_per_s", "prefill, tokens/s", digits],
    ["joules_per_token", "energy a token", asEnergy], ["weight_bytes", "weights", asBytes], ["kv_cache_bytes", "KV cache", asBytes],
  ].map(([key, name, format]) => ({ key, name, format }));
  return [
    html("h2", {}, data.runs[0].workload), note(`${points.length} runs, from simulated kernels. Open one for its range.`),
    distinct(data.runs.flatMap((run) => run.time_range?.caveats ?? [])).map((text) => note(text)),
    withChoices([["Figure", figures]], ({ key, name, format }) => bars(name, points.map((point) => [nameOf(point, axes), point.run[key]]), format)),
    table([...axes, ...figures.map(({ name }) => name), "fits the GPU", ""], points.map(({ run, index, at }) => [
      ...axes.map((key) => at.get(key)), ...figures.map(({ key, format }) => format(run[key])), fit(run) ? `no: ${fit(run)}` : "yes",
      html("button", { type: "button", onclick: () => open(index) }, "open"),
    ])),
  ];
}
