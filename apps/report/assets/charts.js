// Plots, bars and heat maps.

const DASHES = ["", "9 5", "2 4", "12 4 2 4"];

function linearScale(values, format = digits) {
  const high = largest(values) > 0 ? largest(values) : 1;
  const power = 10 ** Math.floor(Math.log10(high / 4));
  const step = [1, 2, 5, 10].find((factor) => factor * power * 6 >= high) * power;
  const count = Math.ceil(high / step);
  return { at: (value) => value / (count * step), ticks: Array.from({ length: count + 1 }, (_, i) => [i * step, format(i * step)]) };
}

function logScale(low, high) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  return {
    low: 10 ** first, high: 10 ** last, at: (value) => (Math.log10(value) - first) / (last - first),
    ticks: Array.from({ length: last - first + 1 }, (_, i) => [10 ** (first + i), asShort(10 ** (first + i))]),
  };
}

function namedScale(names) {
  const every = Math.ceil(names.length / 12);
  return { at: (name) => (names.indexOf(name) + 0.5) / names.length, ticks: names.filter((_, i) => i % every === 0).map((name) => [name, name]) };
}

function marker(index, x, y, hollow, title) {
  const shapes = ["a6 6 0 1 0 0 .01", "v-6h-12v12h12", "l-6-8-6 8 6 8", "m1 6l-7-13-7 13"];
  return svg("path", { d: `M${x + 6} ${y}${shapes[index % 4]}z`, fill: hollow ? "transparent" : colour(index), stroke: colour(index), "stroke-width": 2 },
    title && svg("title", {}, title));
}

// Each series has a name, and a `line` or `marks` or both, as lists of [x, y, title, hollow]. A small plot has no legend.
function plot(title, [xName, xScale], [yName, yScale], series, isSmall = false) {
  const [left, top, width, height] = isSmall ? [75, 15, 420, 230] : [105, 15, 760, 340];
  const x = (value) => left + width * xScale.at(value);
  const y = (value) => top + height * (1 - yScale.at(value));
  const stroke = (index) => ({ fill: "none", stroke: colour(index), "stroke-width": 3, "stroke-dasharray": DASHES[index % 4] });
  return drawing(isSmall ? 530 : 1180, Math.max(height + 75, 40 + 24 * series.length), title,
    yScale.ticks.map(([value, text]) => [svg("path", { class: "rule", d: `M${left} ${y(value)}h${width}` }), label(left - 8, y(value) + 5, text, "end")]),
    xScale.ticks.map(([value, text]) => [svg("path", { class: "rule", d: `M${x(value)} ${top}v${height}` }), label(x(value), top + height + 22, text)]),
    label(left + width / 2, top + height + 50, xName),
    label(0, 0, yName, "middle", { transform: `translate(16 ${top + height / 2}) rotate(-90)` }),
    series.map(({ name, line, marks }, index) => [
      line && svg("polyline", { points: line.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), ...stroke(index) }),
      marks?.map(([a, b, text, hollow]) => marker(index, x(a), y(b), hollow, text)),
      !isSmall && [
        line && svg("path", { d: `M885 ${30 + 24 * index}h44`, ...stroke(index) }),
        marks && marker(index, 907, 30 + 24 * index),
        label(938, 35 + 24 * index, name, "start"),
      ],
    ]));
}

function bars(title, entries, format) {
  const most = largest(entries.map(([, value]) => value)) || 1;
  return drawing(1180, 28 * entries.length + 4, title, entries.map(([name, value], row) => [
    label(230, 28 * row + 19, name, "end"),
    svg("rect", { x: 240, y: 28 * row + 4, width: (740 * value) / most, height: 20, fill: colour(0) }),
    label(248 + (740 * value) / most, 28 * row + 19, format(value), "start"),
  ]));
}

// From dark blue to yellow, rising in lightness all the way.
function heat(share) {
  const stops = [[0, 32, 77], [124, 123, 120], [255, 234, 70]];
  const [from, to, part] = share < 0.5 ? [stops[0], stops[1], 2 * share] : [stops[1], stops[2], 2 * share - 1];
  return `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * part))})`;
}

// `cells[row][column]` is a number or undefined. A small map has its figures written in.
function heatMap(title, [xName, columns], [yName, rows], cells, format, low = 0) {
  const [left, width] = [130, 860];
  const isSmall = columns.length <= 10 && rows.length <= 12;
  const height = isSmall ? Math.max(44 * rows.length, 130) : 260;
  const [w, h] = [width / columns.length, height / rows.length];
  const high = largest(cells.flat().map((value) => value ?? low));
  const share = (value) => (value - low) / (high - low || 1);
  const named = (names) => namedScale(names).ticks.map(([name]) => [name, names.indexOf(name) + 0.5]);
  return drawing(1180, height + 65, title,
    cells.map((row, r) => row.map((value, c) => value !== undefined && [
      svg("rect", { x: left + c * w, y: 8 + r * h, width: w + 0.4, height: h + 0.4, fill: heat(share(value)) },
        svg("title", {}, `${yName} ${rows[r]}, ${xName} ${columns[c]}: ${format(value)}`)),
      isSmall && label(left + (c + 0.5) * w, 13 + (r + 0.5) * h, format(value), "middle", { style: `fill: ${share(value) > 0.5 ? "#000" : "#fff"}` }),
    ])),
    named(rows).map(([name, at]) => label(left - 8, 13 + at * h, name, "end")),
    named(columns).map(([name, at]) => label(left + at * w, height + 30, name)),
    label(left + width / 2, height + 56, xName),
    label(0, 0, yName, "middle", { transform: `translate(16 ${8 + height / 2}) rotate(-90)` }),
    Array.from({ length: 20 }, (_, i) => svg("rect", { x: 1015, y: 8 + (i * height) / 20, width: 20, height: height / 20 + 0.4, fill: heat(1 - i / 19) })),
    label(1043, 20, format(high), "start"), label(1043, 8 + height, format(low), "start"));
}
