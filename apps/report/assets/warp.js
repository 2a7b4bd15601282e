// One warp's access: lanes to sectors, and lanes to banks.

const WORD_BYTES = 4;

// A map from each touched word's offset to its lanes, in order of offset.
function wordsOf(view, wordBytes) {
  const words = new Map();
  view.offsets.forEach((offset, lane) => {
    for (let byte = 0; offset !== null && byte < view.bytes; byte += wordBytes) {
      const word = Math.floor((offset + byte) / wordBytes) * wordBytes;
      words.set(word, [...(words.get(word) ?? []), lane]);
    }
  });
  return new Map([...words].sort(([a], [b]) => a - b));
}

function laneCell(x, y, width, lanes, offset) {
  return svg("g", { "data-lanes": lanes.join(" ") },
    svg("rect", { x: x + 1, y: y + 2, width: width - 2, height: 20, rx: 3, fill: colour(0) }),
    width > 20 && label(x + width / 2, y + 17, `${lanes[0]}${lanes.length > 1 ? "+" : ""}`, "middle", { class: "small", style: "fill: var(--ground); font-weight: bold" }),
    svg("title", {}, `byte ${offset}: lane ${lanes.join(", ")}`));
}

function sectorDrawing(view) {
  const words = wordsOf(view, WORD_BYTES);
  const lines = distinct([...words.keys()].map((word) => word - (word % view.line_bytes)));
  const scale = 1024 / view.line_bytes;
  const sectors = Array.from({ length: view.line_bytes / view.sector_bytes }, (_, i) => i * view.sector_bytes);
  return drawing(1180, 28 * lines.length + 30, "Lanes in sectors and lines",
    sectors.map((start, i) => label(140 + (start + view.sector_bytes / 2) * scale, 16, `sector ${i}`)),
    lines.map((line, row) => {
      const own = [...words].filter(([word]) => word - (word % view.line_bytes) === line);
      const isMoved = (start) => own.some(([word]) => word - line >= start && word - line < start + view.sector_bytes);
      return [
        label(130, 28 * row + 43, `line +${asCount(line / view.line_bytes)}`, "end"),
        sectors.map((start) => svg("rect", {
          x: 140 + start * scale, y: 28 * row + 26, width: view.sector_bytes * scale, height: 24,
          ...(isMoved(start) ? { fill: colour(1), "fill-opacity": 0.3, stroke: colour(1) } : { class: "rule", "stroke-dasharray": "3 3" }),
        })),
        own.map(([word, lanes]) => laneCell(140 + (word - line) * scale, 28 * row + 26, WORD_BYTES * scale, lanes, word)),
      ];
    }));
}

function bankDrawing(view) {
  const bankBytes = view.bank_bytes ?? WORD_BYTES;
  const words = wordsOf(view, bankBytes);
  const width = 1024 / view.banks;
  const depths = new Array(view.banks).fill(0);
  const cells = [...words].map(([word, lanes]) => {
    const bank = (word / bankBytes) % view.banks;
    return laneCell(140 + bank * width, 24 * depths[bank]++ + 24, width, lanes, word);
  });
  const height = 24 * largest(depths);
  return drawing(1180, height + 28, "Lanes in banks", label(130, 16, "bank", "end"),
    depths.map((_, bank) => [
      svg("rect", { class: "rule", x: 140 + bank * width, y: 24, width, height }),
      width > 20 && label(140 + (bank + 0.5) * width, 16, `${bank}`, "middle", { class: "small" }),
    ]), cells);
}

function warpView(view) {
  const isShared = view.space === "shared";
  const light = (event) => {
    const lane = event.target.closest("[data-lanes]")?.dataset.lanes.split(" ")[0];
    for (const cell of event.currentTarget.querySelectorAll("[data-lanes]"))
      cell.firstChild.classList.toggle("lit", cell.dataset.lanes.split(" ").includes(lane));
  };
  return html("div", { onmouseover: light },
    cards([
      ["bytes to a lane", view.bytes], ...(isShared ? [] : [["sectors", view.sectors], ["lines", view.lines]]),
      ["wavefronts", view.wavefronts], ["bank conflicts", view.bank_conflicts], ["efficiency", `${digits(view.efficiency_pct)}%`],
    ]),
    !isShared && [html("h3", {}, "Lanes to sectors"), note("Numbers are lanes. A shaded sector is moved whole, however little of it they use."), sectorDrawing(view)],
    html("h3", {}, "Lanes to banks"), note("A bank serves one word in a wavefront. Lanes that share a word, marked +, are served together."),
    bankDrawing(view));
}

// The launch's memory instructions, starting at the costliest one of `line`, or of all.
function accessesView(launch, line) {
  const accesses = launch.detail.accesses.flatMap((access) => access.views.map((view) => ({ ...access, view })));
  if (accesses.length === 0) return note("The kernel accesses no memory.");
  const waste = (access) => (line && (access.line !== line.line || access.path !== line.path) ? -1 : access.requests / access.view.efficiency_pct);
  const first = accesses.map(waste).indexOf(largest(accesses.map(waste)));
  const body = html("div", {}, warpView(accesses[first].view));
  const names = accesses.map((access) =>
    `${access.path.split("/").pop()}:${access.line} ${access.operation} ${access.target}, ${digits(access.view.efficiency_pct)}% efficient`);
  return [chooser("Instruction", names, (index) => body.replaceChildren(warpView(accesses[index].view)), first),
    note("Each is one warp's request. An instruction whose sampled requests differ in cost is listed for each cost."), body];
}
