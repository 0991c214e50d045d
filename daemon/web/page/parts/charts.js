// Series over time, drawn by Chart.js in the colours of the style sheet.

import { el, visible } from "../parts/dom.js";
import { flagsOf, rowsOf } from "../parts/flags.js";
import { DAY, HOUR, MINUTE, clock, day, deployLabel, number, shortTime } from "../parts/format.js";

/**
 * @typedef {object} SeriesChart
 * @property {Point[]} points Each holds until the next. There is at least one.
 * @property {string} unit
 * @property {string} label
 * @property {[number, number]} [band] What is usual.
 * @property {[string, string]} during When the trouble began, and when it was last seen.
 * @property {Deploy[]} deploys
 */
/** @typedef {import("chart.js").ChartConfiguration<"line", Point[]>} Configuration */

const TICK_STEPS = [1, 2, 5, 10, 15, 30]
  .map((n) => n * MINUTE)
  .concat(
    [1, 2, 3, 6, 12].map((n) => n * HOUR),
    DAY,
    2 * DAY,
  );
const PIXELS_PER_TICK = 70;
const PLOT_HEIGHT = 140;
const FLAG_HEIGHT = 14;
const FLAG_GAP = 5;
const AFTERMATH = 30 * MINUTE; // A chart reaches back to a deploy that was this near.

/** @param {string} name */
const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Owns a chart while it is in the document. */
class ChartBox extends HTMLElement {
  /** @type {(() => Configuration) | undefined} */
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

/** Round times of day. @param {number} min @param {number} max @param {number} most */
export function timeTicks(min, max, most) {
  const step = TICK_STEPS.find((ms) => (max - min) / ms <= most) ?? Math.ceil((max - min) / most / DAY) * DAY;
  const offset = new Date(min).getTimezoneOffset() * MINUTE;
  const ticks = [];
  for (let time = Math.ceil((min - offset) / step) * step + offset; time <= max; time += step)
    ticks.push(time);
  return ticks;
}

/** @param {string | number} time */
export const timeLabel = (time) =>
  new Date(time).getHours() + new Date(time).getMinutes() === 0 ? day(time) : clock(time);

/** @param {[number, number]} band @param {number} from @param {number} to */
function bandDatasets([low, high], from, to) {
  const level = (/** @type {number} */ y) => [from, to].map((x) => ({ x, y }));
  const unseen = { pointRadius: 0, pointHoverRadius: 0, pointHitRadius: 0 };
  const line = { ...unseen, borderColor: style("good"), borderWidth: 1, borderDash: [3, 3] };
  return [
    { ...line, data: level(low) },
    { ...line, data: level(high), fill: "-1", backgroundColor: style("good-wash") },
  ];
}

/** The text, cut to a width. @param {CanvasRenderingContext2D} canvas @param {string} text @param {number} width */
function fitted(canvas, text, width) {
  let kept = text;
  while (kept && canvas.measureText(`${kept}…`).width > width) kept = kept.slice(0, -1);
  return kept === text || !kept ? kept : `${kept}…`;
}

/** Shades the trouble, and draws the deploys with their labels above the plot. @param {[string, string]} during @param {ReturnType<typeof flagsOf>} flags */
const momentsPlugin = (during, flags) => ({
  id: "moments",
  /** @param {import("chart.js").Chart<"line">} chart */
  beforeDatasetsDraw({ ctx, chartArea: { left, top, bottom, width }, scales }) {
    const [began, ended] = during.map((time) => Math.max(left, scales.x.getPixelForValue(Date.parse(time))));
    ctx.save();
    ctx.fillStyle = style("critical-wash");
    ctx.fillRect(began, top, Math.max(2, ended - began), bottom - top);
    ctx.fillStyle = style("deploy");
    ctx.font = `600 11px ${style("sans")}`;
    for (const { deploy, share, row, room } of flags) {
      const x = left + share * width;
      for (let y = row * FLAG_HEIGHT; y < bottom; y += 7) ctx.fillRect(x - 0.75, y, 1.5, 4);
      ctx.textAlign = room < 0 ? "right" : "left";
      const label = fitted(ctx, visible(deployLabel(deploy)), Math.abs(room) * width - 2 * FLAG_GAP);
      ctx.fillText(label, x + Math.sign(room) * FLAG_GAP, (row + 0.75) * FLAG_HEIGHT);
    }
    ctx.restore();
  },
});

const tickStyle = () => ({ color: style("quiet"), font: { family: style("sans"), size: 11 } });

/** @param {number} min @param {number} max @param {string} unit @param {number} flagRows @returns {Configuration["options"]} */
const options = (min, max, unit, flagRows) => ({
  animation: false,
  maintainAspectRatio: false,
  layout: { padding: { top: 6 + flagRows * FLAG_HEIGHT, right: 8 } },
  interaction: { mode: "point" },
  scales: {
    x: {
      type: "linear",
      min,
      max,
      afterBuildTicks(scale) {
        scale.ticks = timeTicks(min, max, scale.chart.width / PIXELS_PER_TICK).map((value) => ({ value }));
      },
      grid: { display: false, borderColor: style("line") },
      ticks: { ...tickStyle(), maxRotation: 0, callback: timeLabel },
    },
    y: {
      beginAtZero: true,
      grace: "10%",
      grid: { color: style("line"), drawBorder: false },
      ticks: { ...tickStyle(), maxTicksLimit: 4 },
    },
  },
  plugins: {
    legend: { display: false },
    tooltip: {
      displayColors: false,
      filter: (item, position) => position === 0 && item.datasetIndex === 0,
      callbacks: {
        title: () => "",
        label: ({ parsed }) => `${shortTime(parsed.x)}: ${number(parsed.y)} ${visible(unit)}`,
      },
    },
  },
});

/** Any series over time: a rate, a value, or the sessions that broke. @param {SeriesChart} chart */
export function seriesChart({ points, unit, band, during, deploys, label }) {
  const last = points[points.length - 1];
  const began = Date.parse(during[0]);
  const recent = deploys.map(({ time }) => Date.parse(time)).filter((time) => time > began - AFTERMATH);
  const min = Math.min(points[0].x, began, ...recent.map((time) => time - MINUTE));
  const max = Math.max(last.x + Math.min(MINUTE, last.x - (points.at(-2)?.x ?? 0)), Date.parse(during[1]));
  const flags = flagsOf(deploys, min, max);
  const box = new ChartBox();
  Object.assign(box.canvas, { role: "img", ariaLabel: label });
  box.style.minHeight = `${PLOT_HEIGHT + rowsOf(flags) * FLAG_HEIGHT}px`;
  box.configure = () => ({
    type: "line",
    data: {
      datasets: [
        {
          data: [...points, { x: max, y: last.y }],
          stepped: true,
          pointRadius: 0,
          pointHitRadius: 8,
          borderWidth: 1.5,
          borderColor: style("accent"),
        },
        ...(band ? bandDatasets(band, min, max) : []),
      ],
    },
    plugins: [momentsPlugin(during, flags)],
    options: options(min, max, unit, rowsOf(flags)),
  });
  return box;
}

/**
 * Per minute. The last step is left out: it may still be filling, and would look like a drop.
 * @param {Activity} activity @returns {Point[]}
 */
export const ratesOf = ({ start, step_seconds: seconds, counts }) =>
  counts
    .slice(0, counts.length > 2 ? -1 : undefined)
    .map((count, i) => ({ x: Date.parse(start) + i * seconds * 1000, y: (60 * count) / seconds }));

/** @param {Activity | undefined} activity Undefined if there is no such stream. */
export const whyNoVolume = (activity) =>
  activity
    ? "No volume is kept for this time. A stream keeps that of its last week."
    : "No stream of this name is watched here now, so its volume is not known.";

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
