// The data is a report of runs, one warp's access from `explain`, or the points of `validate`.

function start(data) {
  const show = (content) => document.getElementById("page").replaceChildren(html("div", {}, content));
  if (data.summaries) {
    document.title = "Memwarp: predictions and measurements";
    return show(validationView(data));
  }
  if (!data.runs) {
    document.title = `Memwarp: ${data.expression}`;
    return show([html("h2", {}, html("code", { style: "font-size: inherit" }, data.expression), ` in ${data.space} memory`), warpView(data)]);
  }
  if (data.runs.length === 0) return show(note("There are no runs."));
  document.title = `Memwarp: ${data.runs[0].workload}`;
  if (data.runs.length === 1) return show(runView(data.runs[0], data.sources));

  const { points, axes } = pointsOf(data);
  const control = chooser("Show", ["all runs", ...points.map((point) => nameOf(point, axes))], (index) => open(index - 1));
  function open(index) {
    control.querySelector("select").selectedIndex = index + 1;
    show(index < 0 ? (data.runs[0].decode ? modelsView : sweepView)(data, open) : runView(data.runs[index], data.sources));
  }
  document.getElementById("controls").append(control);
  open(-1);
}

const root = document.documentElement;
root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.getElementById("theme").addEventListener("click", () => root.classList.toggle("dark"));
start(JSON.parse(document.getElementById("data").textContent));
