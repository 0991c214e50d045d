// Rates over time, drawn by Chart.js in the colours of the style sheet.

import { href } from "../app/route.js";
import { el, visible } from "../parts/dom.js";
import { DAY, HOUR, MINUTE, clock, day, number, shortTime } from "../parts/format.js";
import { firstLine } from "../parts/log_text.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Pick<Incident, "id" | "opened" | "severity" | "text">} Marker */
/** @typedef {{points: Point[], band?: [number, number], markers?: Marker[], label: string}} RateChart */

const TICK_STEPS = [1, 2, 5, 10, 15, 30]
  .map((n) => n * MINUTE)
  .concat(
    [1, 2, 3, 6, 12].map((n) => n * HOUR),
    DAY,
    2 * DAY,
  );
const PIXELS_PER_TICK = 70;
const LONGEST_TOOLTIP = 70;

/** @param {string} name */
const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Owns a chart while it is in the document. */
class ChartBox extends HTMLElement {
  /** @type {(() => import("chart.js").ChartConfiguration<"line", Point[]>) | undefined} */
  configure;
  canvas = el("canvas");

  connectedCallback() {
    this.append(this.canvas);
    this.draw();
  }

  disconnectedCallback() {
    Chart.getChart(this.canvas)?.destroy();
  }

  draw() {
    Chart.getChart(this.canvas)?.destroy();
    if (this.configure) new Chart(this.canvas, this.configure());
  }
}
customElements.define("chart-box", ChartBox);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const box of document.querySelectorAll("chart-box")) /** @type {ChartBox} */ (box).draw();
});

/** Round times of day. @param {import("chart.js").Scale} scale */
function placeTimeTicks(scale) {
  const { min, max } = scale;
  const step = TICK_STEPS.find((ms) => (max - min) / ms <= scale.chart.width / PIXELS_PER_TICK) ?? 7 * DAY;
  const offset = new Date(min).getTimezoneOffset() * MINUTE;
  scale.ticks = [];
  for (let value = Math.ceil((min - offset) / step) * step + offset; value <= max; value += step) {
    scale.ticks.push({ value });
  }
}

/** @param {RateChart} chart @returns {import("chart.js").ChartDataset<"line", Point[]>[]} */
function datasets({ points, band, markers = [] }) {
  const level = (/** @type {number} */ y) => points.map(({ x }) => ({ x, y }));
  const unseen = { pointRadius: 0, pointHoverRadius: 0, pointHitRadius: 0 };
  const bandLine = { ...unseen, borderColor: style("good"), borderWidth: 1, borderDash: [3, 3] };
  return [
    {
      data: markers.map(({ opened }) => ({
        x: Math.min(Date.parse(opened), points[points.length - 1].x),
        y: 1,
      })),
      yAxisID: "lane",
      showLine: false,
      clip: false,
      pointRadius: 5,
      pointHoverRadius: 7,
      pointHitRadius: 6,
      borderWidth: 1.5,
      borderColor: style("surface"),
      backgroundColor: markers.map(({ severity }) => style(severity === "critical" ? "critical" : "amber")),
    },
    {
      data: points,
      pointRadius: points.length < 3 ? 2 : 0,
      pointHitRadius: 8,
      borderWidth: 1.5,
      borderColor: style("accent"),
      backgroundColor: style("accent-wash"),
      fill: band ? false : "origin",
    },
    ...(band
      ? [
          { ...bandLine, data: level(band[0]) },
          { ...bandLine, data: level(band[1]), fill: "-1", backgroundColor: style("good-wash") },
        ]
      : []),
  ];
}

/** A faint line from each incident's dot down to the time axis. @param {import("chart.js").Chart<"line">} chart */
function drawStems(chart) {
  const { ctx, chartArea } = chart;
  ctx.fillStyle = style("stem");
  for (const { x } of chart.getDatasetMeta(0).data) ctx.fillRect(x - 0.5, chartArea.top, 1, chartArea.height);
}

/** @param {RateChart} chart @returns {import("chart.js").ChartConfiguration<"line", Point[]>} */
function configuration(chart) {
  const { points, markers = [] } = chart;
  const ticks = { color: style("quiet"), font: { family: style("sans"), size: 11 } };
  /** @param {{datasetIndex: number, index: number}[]} active */
  const markerAt = ([first]) => (first?.datasetIndex === 0 ? markers[first.index] : undefined);
  return {
    type: "line",
    data: { datasets: datasets(chart) },
    plugins: [{ id: "stems", beforeDatasetsDraw: drawStems }],
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: { top: 8, right: 8 } },
      interaction: { mode: "point" },
      onHover: (_, active, { canvas }) => canvas.classList.toggle("pointing", Boolean(markerAt(active))),
      onClick(_, active) {
        const marker = markerAt(active);
        if (marker) location.hash = href(`incidents/${marker.id}`);
      },
      scales: {
        x: {
          type: "linear",
          min: points[0].x - (points.length === 1 ? MINUTE : 0),
          max: points[points.length - 1].x,
          afterBuildTicks: placeTimeTicks,
          grid: { display: false, borderColor: style("line") },
          ticks: {
            ...ticks,
            maxRotation: 0,
            callback: (x) => (new Date(x).getHours() + new Date(x).getMinutes() === 0 ? day(x) : clock(x)),
          },
        },
        y: {
          beginAtZero: true,
          grace: "10%",
          grid: { color: style("line"), drawBorder: false },
          ticks: { ...ticks, maxTicksLimit: 4 },
        },
        // Last, because a dataset takes the first axis unless it names one.
        lane: { type: "linear", axis: "y", display: false, min: 0, max: 1 },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          filter: (item, position) => position === 0 && item.datasetIndex < 2,
          callbacks: {
            title: ([item]) => (item ? shortTime(item.parsed.x) : ""),
            label: ({ datasetIndex, dataIndex, parsed }) =>
              datasetIndex === 0
                ? visible(tail(firstLine(markers[dataIndex].text)))
                : `${number(parsed.y)} a minute`,
          },
        },
      },
    },
  };
}

/** @param {string} text */
const tail = (text) => (text.length > LONGEST_TOOLTIP ? `…${text.slice(-LONGEST_TOOLTIP)}` : text);

/** Records per minute, with the usual band and incidents if given. @param {RateChart} chart It has a point. */
export function rateChart(chart) {
  const box = new ChartBox();
  box.configure = () => configuration(chart);
  Object.assign(box.canvas, { role: "img", ariaLabel: chart.label });
  return box;
}

/**
 * Per minute, from the first record on. The last step is left out: it is still filling, and would look like
 * a drop.
 * @param {Activity} activity @returns {Point[]}
 */
export function ratesOf({ start, step_seconds: seconds, counts }) {
  const first = counts.findIndex((count) => count > 0);
  const points = counts.map((count, i) => ({
    x: Date.parse(start) + i * seconds * 1000,
    y: (60 * count) / seconds,
  }));
  return first < 0 ? [] : points.slice(first, points.length - first > 2 ? -1 : undefined);
}

/** A small picture of counts, without axes. @param {number[]} counts @param {string} label */
export function sparkline(counts, label) {
  const SVG = "http://www.w3.org/2000/svg";
  const most = Math.max(1, ...counts);
  const bars = document.createElementNS(SVG, "path");
  const heights = counts.map((count) => count && Math.max(0.08, count / most));
  bars.setAttribute("d", heights.map((height, i) => `M${i + 0.5} 1v${-height}`).join(""));
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${counts.length} 1`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(bars);
  return Object.assign(el("div.sparkline", picture), { role: "img", ariaLabel: label, title: label });
}
