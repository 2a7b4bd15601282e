// Many runs side by side: line plots, heat maps, the Pareto front and a table.

const FIGURES = [
  ["time_us", "time", asTime], ["footprint_bytes", "footprint", asBytes], ["energy_j", "energy", asEnergy],
  ["dram_bytes", "DRAM bytes", asBytes], ["dirty_bytes_left_in_l2", "left dirty in L2", asBytes],
  ["relative_error", "error", (share) => `${digits(100 * share)}%`],
].map(([key, name, format]) => ({ key, name, format }));

// Each run with its place on the axes, of which only those with more than one value are kept.
function pointsOf({ runs, sweep }) {
  const points = runs.map((run, index) => {
    const values = sweep?.cases[(run.point ?? 0) % sweep.cases.length].values ?? [];
    return { run, index, at: new Map([["case", run.case], ...(sweep?.keys ?? []).map((key, i) => [key, values[i]]), ["gpu", run.gpu], ["cache", run.cache]]) };
  });
  const axes = [...points[0].at.keys()].filter((key) => distinct(points.map((point) => point.at.get(key))).length > 1);
  return { points, axes: axes.length > 0 ? axes : ["gpu"] };
}

const nameOf = (point, axes) => axes.map((key) => (key === "gpu" || key === "case" ? point.at.get(key) : `${key}=${point.at.get(key)}`)).join(" ");
const workOf = (point) => point.run.comparison?.work;
const haveOneWork = (points) => !points.some((point) => workOf(point) > 1);
const remarksOn = (point, showsWork) => [showsWork && `work ${workOf(point)}`, point.run.hazards.length > 0 && hazardCount(point.run)].filter(Boolean);
const valuesOn = (points, key) => distinct(points.map((point) => point.at.get(key)));
const groupsOf = (points, axes) => distinct(points.map((point) => nameOf(point, axes)))
  .map((name) => [name, points.filter((point) => nameOf(point, axes) === name)]);

// `choices` holds [title, options, first]. `draw` gets the chosen option of each.
function withChoices(choices, draw) {
  const chosen = choices.map(([, options, first = 0]) => options[first]);
  const body = html("div", {}, draw(...chosen));
  return [choices.map(([title, options, first], i) => chooser(title, options.map((option) => option.name ?? option), (index) => {
    chosen[i] = options[index];
    body.replaceChildren(html("div", {}, draw(...chosen)));
  }, first)), body];
}

function linePlot(points, axes, figure, along) {
  const MOST_LINES = 12;
  const showsWork = !haveOneWork(points);
  const groups = groupsOf(points, axes.filter((key) => key !== along));
  const series = groups.slice(0, MOST_LINES).map(([name, own]) => {
    const marks = own.map((point) => [point.at.get(along), point.run[figure.key], 
      [`${nameOf(point, axes)}: ${figure.format(point.run[figure.key])}`, ...remarksOn(point, showsWork)].join(", "), point.run.hazards.length > 0]);
    return { name: name || figure.name, marks, line: along === "case" || along === "gpu" ? undefined : marks };
  });
  return [groups.length > MOST_LINES && note(`The first ${MOST_LINES} of ${groups.length} lines are drawn.`),
    plot("Line plot", [along, namedScale(valuesOn(points, along))], [figure.name, linearScale(points.map((point) => point.run[figure.key]), figure.format)], series)];
}

// A point that leaves more dirty has not paid for writing it, so that goes under the figures that it flatters.
function linePlots(points, axes, figure, along) {
  const dirty = FIGURES.find(({ key }) => key.startsWith("dirty"));
  const amounts = points.map((point) => point.run[dirty.key]);
  const matters = largest(amounts) - smallest(amounts) > 0.02 * largest(points.map((point) => point.run.dram_bytes));
  return [linePlot(points, axes, figure, along), matters && ["time_us", "energy_j", "dram_bytes"].includes(figure.key) && [
    note("What is left dirty is written to L2 and not yet to DRAM, so the figure above leaves it out."), linePlot(points, axes, dirty, along)]];
}

function sweepHeatMap(points, figure, across, down) {
  const [columns, rows] = [valuesOn(points, across), valuesOn(points, down)];
  const cells = rows.map(() => columns.map(() => undefined));
  for (const point of points) {
    const row = cells[rows.indexOf(point.at.get(down))];
    const column = columns.indexOf(point.at.get(across));
    row[column] = Math.min(row[column] ?? Infinity, point.run[figure.key]);
  }
  return [note("Each cell has the lowest value over the other axes. A blank one has no result."),
    heatMap("Heat map", [across, columns], [down, rows], cells, figure.format, smallest(points.map((point) => point.run[figure.key])))];
}

function paretoPlot(points, axes, x, y) {
  const showsWork = !haveOneWork(points);
  const rivals = points.map((point) => ({ ...point, at: new Map([...point.at, ["its work", workOf(point)]]) }));
  const series = groupsOf(rivals, showsWork ? ["gpu", "its work"] : ["gpu"]).map(([name, own]) => {
    const marks = own.map((point) => [point.run[x.key], point.run[y.key], [nameOf(point, axes), ...remarksOn(point, showsWork)].join(", "),
      point.run.tuning?.within_limits === false || point.run.hazards.length > 0]).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    let lowest = Infinity;
    for (const mark of marks) {
      mark[3] ||= mark[1] >= lowest;
      if (!mark[3]) lowest = mark[1];
    }
    return { name: name.replace("its work=", "work "), marks, line: marks.filter((mark) => !mark[3]) };
  });
  const scale = (figure) => [figure.name, linearScale(points.map((point) => point.run[figure.key]), figure.format)];
  return [note("A filled mark is one that no other of the same work beats in both figures, and that has no hazard. Point at a mark for its settings."), plot("Pareto front", scale(x), scale(y), series)];
}

const rankOf = ({ tuning }, isWhole) => tuning?.rank && [tuning.pareto && (isWhole ? "Pareto" : "best simulated"), `${tuning.tie ? "a tie for " : ""}rank ${tuning.rank}`];

function sweepTable(points, axes, figures, data, open) {
  const showsWork = !haveOneWork(points);
  return table([...axes, ...figures.map((figure) => figure.name), "range of the time", ""], points.map((point) => {
    const { run, index, at } = point;
    const remarks = [...remarksOn(point, showsWork && workOf(point)), rankOf(run, !data.tuning?.unsimulated), run.comparison?.tie && "a tie with its baseline", run.sampled && "extrapolated"].flat().filter(Boolean);
    return [
      ...axes.map((key) => at.get(key)),
      ...(run.error || run.check === "failed" ? [html("td", { class: "remark", colspan: figures.length + 2 }, run.error || `The output check failed. ${run.check_message ?? ""} ${remarks.join(", ")}`)]
        : [...figures.map((figure) => figure.format(run[figure.key])), asInterval(run.time_range), [html("button", { type: "button", onclick: () => open(index) }, "open"), ` ${remarks.join(", ")}`]]),
    ];
  }));
}

// What a reader must know before comparing the points.
function sweepWarnings({ tuning }, points, axes) {
  const MOST_NAMED = 8;
  const listed = (items) => items.slice(0, MOST_NAMED).join("; ") + (items.length > MOST_NAMED ? "; and more." : ".");
  const named = (text, test) => points.some(test) && `${text}: ${listed(points.filter(test).map((point) => nameOf(point, axes)))}`;
  const works = distinct(points.filter((point) => workOf(point) > 1).map((point) => `Work ${workOf(point)} against work 1: ${point.run.comparison.work_differs}`));
  return [
    works.length > 0 && `The points did different work, so a lower time is a speed-up only within one work. ${listed(works)}`,
    tuning?.unsimulated > 0 && `${tuning.unsimulated} more points were only estimated, and may beat these.`,
    named("With hazards, so on a GPU the result can be wrong", ({ run }) => run.hazards.length > 0),
    named("Not plotted, for the reasons in the table", ({ run }) => run.error || run.check === "failed"),
    named("A tie for the best time", ({ run }) => (run.tuning ? run.tuning.rank === 1 && run.tuning.tie : run.comparison?.tie_for_fastest)),
  ].filter(Boolean).map((text) => html("p", { class: "warning" }, text));
}

function sweepView(data, open) {
  const { points: all, axes } = pointsOf(data);
  const points = all.filter((point) => !point.run.error && point.run.check !== "failed");
  const figures = FIGURES.filter((figure) => points.every((point) => typeof point.run[figure.key] === "number"));
  const [element] = tabs({
    ...(points.length > 0 && {
      Lines: () => withChoices([["Figure", figures], ["along", axes]], (figure, along) => linePlots(points, axes, figure, along)),
      ...(axes.length > 1 && {
        "Heat map": () => withChoices([["Figure", figures], ["across", axes], ["down", axes, 1]], (figure, across, down) => sweepHeatMap(points, figure, across, down)),
      }),
      "Pareto front": () => withChoices([["Across", figures, 1], ["up", figures]], (x, y) => paretoPlot(points, axes, x, y)),
    }),
    Table: () => sweepTable(all, axes, figures, data, open),
  });
  return [html("h2", {}, data.sweep?.title ?? data.runs[0].workload), note(`${all.length} runs, simulated. The table has each time's range.`),
    distinct(all.flatMap(({ run: { time_range: range } }) => (range ? [`Range: ${range.text}.`, ...range.caveats] : []))).map((text) => note(text)), sweepWarnings(data, all, axes), element];
}
