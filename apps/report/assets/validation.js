// What `validate` finds: the suite's plot and cases, and a plot for each group of points that differ only along their probe's axis.

const inputsOf = (point, except) => Object.entries(point.inputs).filter(([key]) => key !== except)
  .map(([key, value]) => (key === "kernel" ? value : `${key}=${value}`)).join(" ");

function probePlot(title, points, axis, quantity) {
  const x = (point) => point.inputs[axis] ?? "";
  const xs = points.sort((a, b) => x(a) - x(b)).map(x);
  const [low, high] = [xs[0], xs.at(-1)];
  const xScale = low === high ? namedScale([low]) : low > 0 && high > 50 * low ? logScale(low, high) : linearScale(xs, asShort);
  const line = points.map((point) => [x(point), point.predicted]);
  const marks = points.map((point) => [x(point), point.measured,
    `${inputsOf(point)}: measured ${Number(point.measured.toPrecision(4))}, predicted ${Number(point.predicted.toPrecision(4))} (${point.error_pct > 0 ? "+" : ""}${point.error_pct?.toFixed(1) ?? "?"}%)`,
    !point.fitted]);
  const yScale = linearScale([...line, ...marks].map(([, y]) => y));
  return html("figure", {}, html("figcaption", { class: "faint" }, title),
    plot(`${quantity} ${title}`, [axis, xScale], [quantity, yScale], [{ line, marks: low === high ? line : undefined }, { marks }], true));
}

function caseTable(cases) {
  const miss = (one) => Math.max(Math.abs(one.cold_us.error_pct), Math.abs(one.warm_us.error_pct));
  const cells = ({ measured, predicted, error_pct: error }) => [asTime(measured), asTime(predicted), `${error > 0 ? "+" : ""}${error.toFixed(1)}%`];
  return table(["case", "gpu", "bound", "cold, measured", "predicted", "error", "warm, measured", "predicted", "error"],
    cases.filter((one) => !one.error).sort((a, b) => miss(b) - miss(a))
      .map((one) => [one.id, one.gpu, one.cold_bound, ...cells(one.cold_us), ...cells(one.warm_us)]));
}

function validationView({ summaries, points, axes, text, cases, plot: picture }) {
  return [
    html("h2", {}, "Predictions and measurements"),
    picture && html("img", { src: `data:image/svg+xml,${encodeURIComponent(picture)}`, alt: "Predicted against measured times", style: "max-width: 100%" }),
    html("pre", { class: "scroll" }, html("code", {}, text)),
    points.length > 0 && note("Lines and circles are simulated, and squares are measured. The config was fitted to the filled squares."),
    summaries.map(({ gpu, probe, quantity }) => {
      const own = points.filter((point) => point.gpu === gpu && point.probe === probe && point.quantity === quantity);
      const titleOf = (point) => inputsOf(point, axes[probe]);
      return [html("h3", {}, `${gpu}: ${probe}, ${quantity}`), html("div", { class: "plots" }, distinct(own.map(titleOf))
        .map((title) => probePlot(title, own.filter((point) => titleOf(point) === title), axes[probe], quantity)))];
    }),
    cases.length > 0 && [html("h3", {}, "The cases, with the worst first"), caseTable(cases)],
  ];
}
