// Streams as lanes on one time axis: each one's volume, its trouble as bands, and the deploys across them.

import { timeLabel, timeTicks } from "../parts/charts.js";
import { el, link, visible } from "../parts/dom.js";
import { flagsOf, rowsOf } from "../parts/flags.js";
import { deployLabel, exactTime, number } from "../parts/format.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_TICKS = 8;
const HEADROOM = 1.1;
const EDGE_SHARE = 0.04; // A tick nearer to an edge would stick out.

/** @typedef {{from: number, to: number}} Period */
/** @typedef {{began: string, last_seen: string, severity: Severity, title: string, href: string}} Band */

/** Whether the deploy is for that stream. @param {Deploy} deploy @param {string} name */
export const concerns = ({ stream }, name) =>
  !stream || name === stream || name.startsWith(`${stream}/`) || name.startsWith(`${stream}@`);

/** @param {Period} period @param {number | string} time @returns {number} From 0 to 1. */
const shareOf = ({ from, to }, time) => Math.min(1, Math.max(0, (+new Date(time) - from) / (to - from)));

/** @param {Period} period @param {string} first @param {string} last */
const overlaps = ({ from, to }, first, last = first) => Date.parse(first) <= to && Date.parse(last) >= from;

/** @template {HTMLElement} Placed @param {Placed} element @param {Period} period @param {number | string} time */
function placed(element, period, time) {
  element.style.left = `${100 * shareOf(period, time)}%`;
  return element;
}

/** Steps, each as wide as the time that it counts. @param {Period} period @param {Point[]} points @param {number} step */
function volume(period, points, step) {
  const top = HEADROOM * Math.max(...points.map(({ y }) => y)) || 1;
  const at = (/** @type {number} */ time) => shareOf(period, time).toFixed(4);
  const edge = points.map(({ x, y }) => `${at(x)} ${(1 - y / top).toFixed(3)}H${at(x + step)}`).join("L");
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", "0 0 1 1");
  picture.setAttribute("preserveAspectRatio", "none");
  for (const outline of [`M${at(points[0].x)} 1L${edge}V1Z`, `M${edge}`]) {
    picture.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", outline);
  }
  return picture;
}

/** @param {Period} period @param {Band} band */
function bandLink(period, { began, last_seen: last, severity, title, href }) {
  const anchor = placed(link(href), period, began);
  anchor.style.width = `${100 * (shareOf(period, last) - shareOf(period, began))}%`;
  const label = visible(title);
  return Object.assign(anchor, { className: `band ${severity}`, title: label, ariaLabel: label });
}

/**
 * @param {Period} period
 * @param {{name: string, points: Point[], step: number, bands: Band[], deploys: Deploy[], absent: string}} lane
 * `absent` says why there is no volume, if there is none.
 */
export function track(period, { name, points, step, bands, deploys, absent }) {
  const shown = points.filter(({ x }) => x + step > period.from && x < period.to);
  return el(
    "div.lane-track",
    shown.length > 0
      ? [
          volume(period, shown, step),
          el("span.peak", `up to ${number(Math.max(...shown.map(({ y }) => y)))} a minute`),
        ]
      : el("p.quiet", absent),
    deploys
      .filter((deploy) => concerns(deploy, name) && overlaps(period, deploy.time))
      .map((deploy) => placed(el("i.deploy"), period, deploy.time)),
    bands
      .filter((band) => overlaps(period, band.began, band.last_seen))
      .map((band) => bandLink(period, band)),
  );
}

/** The row above the lanes. @param {Period} period @param {Deploy[]} deploys */
export function deployRow(period, deploys) {
  const flags = flagsOf(deploys, period.from, period.to);
  const row = el(
    "div.deploys",
    flags.map(({ deploy, row, room }) => {
      const flag = el(room < 0 ? "i.deploy.late" : "i.deploy", room !== 0 && el("bdi", deployLabel(deploy)));
      flag.title = visible(`${deployLabel(deploy)}, ${exactTime(deploy.time)}`);
      flag.style.setProperty("--row", String(row));
      flag.style.setProperty("--room", String(Math.abs(room)));
      return placed(flag, period, deploy.time);
    }),
  );
  row.style.setProperty("--rows", String(rowsOf(flags)));
  return flags.length > 0 && el("div.lane", row);
}

/** The row below them. @param {Period} period */
export function axisRow(period) {
  const ticks = timeTicks(period.from, period.to, MOST_TICKS).filter(
    (time) => Math.abs(shareOf(period, time) - 0.5) < 0.5 - EDGE_SHARE,
  );
  return el(
    "div.lane",
    el(
      "div.axis",
      ticks.map((time) => placed(el("span", timeLabel(time)), period, time)),
    ),
  );
}
