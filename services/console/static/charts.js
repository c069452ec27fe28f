import { make } from "./dom.js";

/**
 * The type chartData of panels.go.
 * @typedef {object} Chart
 * @property {boolean} stacked
 * @property {string} unit
 * @property {number} start
 * @property {number} step
 * @property {{name: string, values: (number | null)[]}[]} series
 * @property {string} rows
 * @property {string} zoom
 */

/** @type {(() => void)[]} */
let undo = [];

/** Draws every chart of the page anew, in the colours of its legend. */
export function drawCharts() {
  for (const remove of undo) remove();
  undo = [];
  for (const box of document.querySelectorAll("[data-chart]")) {
    if (box instanceof HTMLElement) draw(box, JSON.parse(box.dataset.chart ?? ""));
  }
}

/**
 * @param {HTMLElement} box
 * @param {Chart} chart
 */
function draw(box, chart) {
  const legend = [...(box.nextElementSibling?.children ?? [])];
  const colours = legend.map((entry) => getComputedStyle(entry.children[0]).backgroundColor);
  const times = chart.series[0].values.map((_, i) => chart.start + (i + 0.5) * chart.step);
  const size = () => ({ width: box.clientWidth, height: box.clientHeight });
  const tip = make("div", "tip");
  tip.hidden = true;

  // Stacked bars are running sums, the tallest drawn first.
  const lines = chart.series
    .map((series, n) => ({
      values: chart.stacked ? sums(chart.series.slice(0, n + 1)) : series.values,
      look: chart.stacked ? bar(colours[n]) : line(colours[n]),
    }))
    .reverse();
  const plot = new uPlot(
    {
      ...size(),
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 6, setScale: false } },
      scales: {
        x: { range: [chart.start, chart.start + times.length * chart.step] },
        y: { range: (_plot, _min, max) => [0, (max || 1) * 1.08] },
      },
      axes: axes(box, chart),
      series: [{}, ...lines.map((l) => l.look)],
      hooks: {
        setCursor: [(u) => showTip(u, tip, chart, legend)],
        setSelect: [
          ({ select, posToVal }) => {
            if (select.width > 0) go(chart.zoom, posToVal(select.left, "x"), posToVal(select.left + select.width, "x"));
          },
        ],
      },
    },
    [times, ...lines.map((l) => l.values)],
    box,
  );
  plot.over.append(tip);
  plot.over.addEventListener("click", () => {
    const i = plot.cursor.idx;
    if (typeof i === "number" && plot.select.width === 0) {
      go(chart.rows, chart.start + i * chart.step, chart.start + (i + 1) * chart.step);
    }
  });
  const watcher = new ResizeObserver(() => plot.setSize(size()));
  watcher.observe(box);
  undo.push(() => {
    watcher.disconnect();
    plot.destroy();
  });
}

/**
 * @param {Chart["series"]} series
 * @returns {(number | null)[]}
 */
function sums(series) {
  return series[0].values.map((_, i) => series.reduce((sum, s) => sum + (s.values[i] ?? 0), 0) || null);
}

/**
 * @param {string} colour
 * @returns {uPlot.Series}
 */
function bar(colour) {
  return { fill: colour, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.76, 48] }) };
}

/**
 * @param {string} colour
 * @returns {uPlot.Series}
 */
function line(colour) {
  // A value with no neighbour has no line, so each gets a dot.
  return { stroke: colour, width: 1.5, points: { show: true, size: 3, width: 0, fill: colour } };
}

/**
 * @param {HTMLElement} box
 * @param {Chart} chart
 * @returns {uPlot.Axis[]}
 */
function axes(box, chart) {
  const text = getComputedStyle(box.nextElementSibling?.firstElementChild ?? box);
  const common = { stroke: text.color, font: `11px ${text.fontFamily}`, ticks: { show: false } };
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  const steps = [0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9].flatMap((n) => [n, 2 * n, 5 * n]);
  return [
    {
      ...common,
      size: 24,
      space: 56,
      grid: { show: false },
      values: (_plot, ticks, _axis, _space, step) => ticks.map((t) => tick(t, step)),
    },
    {
      ...common,
      size: chart.unit ? 54 : 40,
      incrs: steps.filter((n) => chart.unit || n >= 1),
      grid: { stroke: getComputedStyle(box.parentElement ?? box).borderTopColor, width: 1 },
      values: (_plot, ticks) => ticks.map((n) => `${compact.format(n)} ${chart.unit}`.trim()),
    },
  ];
}

/**
 * Words a time in UTC, as finely as the step needs.
 * @param {number} seconds
 * @param {number} step
 * @returns {string}
 */
function tick(seconds, step) {
  const date = new Date(seconds * 1000);
  if (seconds % 86400 === 0) return date.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
  return date.toISOString().slice(11, step < 60 ? 19 : 16);
}

/**
 * @param {uPlot} plot
 * @param {HTMLElement} tip
 * @param {Chart} chart
 * @param {Element[]} legend
 */
function showTip(plot, tip, chart, legend) {
  const { idx, left = 0 } = plot.cursor;
  tip.hidden = typeof idx !== "number";
  if (typeof idx !== "number") return;
  const start = new Date((chart.start + idx * chart.step) * 1000);
  tip.replaceChildren(
    make("p", "muted", `${start.toISOString().slice(0, 19).replace("T", " ")} UTC`),
    ...chart.series.map(({ values }, n) => {
      const [swatch, name] = legend[n].children;
      const value = values[idx]?.toLocaleString("en", { maximumFractionDigits: 1 });
      const shown = value ? `${value} ${chart.unit}` : "–";
      return make("p", "", swatch.cloneNode(), name.cloneNode(true), make("b", "", shown));
    }),
  );
  const fits = left + tip.offsetWidth + 12 < plot.over.clientWidth;
  tip.style.left = `${fits ? left + 12 : left - tip.offsetWidth - 12}px`;
}

/**
 * Opens a page for a span of time, in seconds.
 * @param {string} page
 * @param {number} from
 * @param {number} to
 */
function go(page, from, to) {
  const address = new URL(page, location.href);
  address.searchParams.delete("range");
  address.searchParams.set("from", new Date(from * 1000).toISOString());
  address.searchParams.set("to", new Date(to * 1000).toISOString());
  location.assign(address);
}
