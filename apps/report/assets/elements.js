// Making elements and writing figures. Text only ever enters the page as a text node.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const drawing = (width, height, title, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, children);
const label = (x, y, text, anchor = "middle", more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, text);
const note = (...text) => html("p", { class: "faint" }, text);
const colour = (index) => `var(--c${index % 6})`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => -largest(values.map((value) => -value));
const distinct = (values) => [...new Set(values)];

const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 9 });
function withUnit(value, units) {
  let index = 0;
  for (; Math.abs(value) >= 999.5 && index < units.length - 1; ++index) value /= 1000;
  return `${digits(value)} ${units[index]}`.trim();
}
const asCount = (value) => Math.round(value).toLocaleString("en-US");
const asShort = (value) => withUnit(value, ["", "k", "M", "G", "T"]);
const asBytes = (value) => withUnit(value, ["B", "kB", "MB", "GB", "TB"]);
const asTime = (microseconds) => withUnit(microseconds, ["µs", "ms", "s"]);
const asInterval = (range) => (range ? `${asTime(range.low_us)} to ${asTime(range.high_us)}` : "-");
const asEnergy = (joules) => withUnit(joules * 1e9, ["nJ", "µJ", "mJ", "J"]);
const asPercent = (share) => `${Math.round(100 * share)}%`;

function table(header, rows) {
  const cell = (value) => (value instanceof HTMLTableCellElement ? value : html("td", {}, value));
  return html("div", { class: "scroll" }, html("table", {},
    html("tr", {}, header.map((name) => html("th", {}, name))), rows.map((row) => html("tr", {}, row.map(cell)))));
}

const cards = (entries) => html("div", { class: "cards" },
  entries.map(([name, value]) => html("div", { class: "card" }, html("span", { class: "faint" }, name), html("b", {}, value))));

// Calls `choose` with the position of the chosen name.
function chooser(title, names, choose, chosen = 0) {
  const select = html("select", { onchange: () => choose(select.selectedIndex) }, names.map((name) => html("option", {}, name)));
  select.selectedIndex = chosen;
  return html("label", {}, `${title} `, select);
}

// `views` maps names to functions that draw. Returns the element, and a function that shows a view with an argument.
function tabs(views) {
  const body = html("section");
  const buttons = Object.keys(views).map((name) => html("button", { type: "button", onclick: () => show(name) }, name));
  function show(name, argument) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === name);
    body.replaceChildren(html("div", {}, views[name](argument)));
  }
  show(Object.keys(views)[0]);
  return [html("div", {}, html("nav", {}, buttons), body), show];
}
