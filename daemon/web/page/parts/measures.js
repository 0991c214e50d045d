// The evidence for a rate, a value or a session, each in its own terms.

import { seriesChart } from "../parts/charts.js";
import { badge, card, el, facts } from "../parts/dom.js";
import { MINUTE, iso, number, range, second } from "../parts/format.js";

const MOST_IDS = 3;

/** A finding that an earlier release stored has no chart, but says enough for a rough one. @param {Finding} finding @returns {Course | undefined} */
function courseOf({ chart, rate, value, since, pattern_last_seen: last }) {
  if (chart) return chart;
  if (value) return { ...value, unit: "", points: [{ time: since, value: value.observed }] };
  const lastMinute = Math.floor((Date.parse(last) - 1) / MINUTE);
  const points = rate?.recent.map((count, i, all) => ({
    time: iso((lastMinute + i + 1 - all.length) * MINUTE),
    value: count,
  }));
  return rate && points?.length ? { ...rate, unit: "a minute", points } : undefined;
}

/** @param {Sessions} session */
function ofSessions({ key, step, missing, affected, sessions, ids, steps }) {
  const share = el("i");
  share.style.width = `${(100 * affected) / Math.max(affected, sessions)}%`;
  const label = `${number(affected)} of ${number(sessions)} since the first that broke`;
  return el(
    "div.sessions",
    el("p.quiet", label),
    Object.assign(el("div.share", share), { role: "img", ariaLabel: label }),
    el(
      "ol.steps",
      steps.map((text) =>
        !missing && text === step
          ? el("li.odd", el("span.log", text), badge("odd", "critical"))
          : el("li", el("span.log", text)),
      ),
      missing && el("li.odd.missing", el("span.log", missing), badge("missing", "critical")),
    ),
    facts(el("bdi", `Such as ${key}`), ...ids.slice(0, MOST_IDS).map((id) => el("span.log", id))),
  );
}

/** Nothing for an unusual line. @param {Content} title @param {Finding} finding @param {Deploy[]} deploys Of its stream. */
export function measureCard(title, finding, deploys) {
  const { session, since, pattern_last_seen: last } = finding;
  const course = courseOf(finding);
  if (!course) return session && card(title, "", ofSessions(session));
  const { unit, usual_low: low, usual_high: high } = course;
  const points = course.points.map(({ time, value }) => ({ x: Date.parse(time), y: value }));
  const usual = `Usually ${range(low, high)} ${unit}`.trim();
  const label = `${usual}. Shaded: ${second(since)}${last > since ? ` to ${second(last)}` : ""}`;
  return card(
    title,
    label,
    seriesChart({ points, unit, band: [low, high], during: [since, last], deploys, label }),
    session && ofSessions(session),
  );
}
