// Why a record got its score. An incident and a tried line share these cards.

import { badge, card, el, facts, visible } from "../parts/dom.js";
import { DAY, clock, day, exactTime, number, shortTime, signed } from "../parts/format.js";
import { difference } from "../parts/log_text.js";

const MOST_TERMS = 8;
const NEGLIGIBLE = 0.005;

/** As short as it can be, seen from `time`. @param {string} first @param {string} time */
function sinceWhen(first, time) {
  const age = Date.parse(time) - Date.parse(first);
  if (Math.abs(age) > 300 * DAY) return shortTime(first);
  return day(first) === day(time) ? clock(first) : day(first);
}

/** @param {Term} term @param {string} time */
function history({ frequency, first_seen: firstSeen }, time) {
  if (!firstSeen) return frequency > 0 ? number(frequency) : badge("new", "new");
  const since = Object.assign(el("span", `since ${sinceWhen(firstSeen, time)}`), {
    title: exactTime(firstSeen),
  });
  return [el("b", `${number(Math.max(1, Math.round(frequency)))}×`), " ", since];
}

/** The parts of the score in the order that they are added, each with the sum before it. @param {Scored} scored */
function steps({ terms, bias, score, time = new Date().toISOString() }) {
  const shown = terms.filter((term) => Math.abs(term.contribution) >= NEGLIGIBLE).slice(0, MOST_TERMS);
  const rest = shown.reduce((left, term) => left - term.contribution, score - bias);
  let sum = 0;
  return [
    { name: el("span.quiet", "starting value"), amount: bias },
    ...shown.map((term) => ({
      name: Object.assign(el("div.log", term.term), { title: visible(term.term) }),
      amount: term.contribution,
      seen: history(term, time),
    })),
    { name: el("span.quiet", "other terms"), amount: rest },
  ]
    .filter(({ amount }) => Math.abs(amount) >= NEGLIGIBLE)
    .map((step) => ({ seen: /** @type {Content} */ (""), ...step, from: sum, to: (sum += step.amount) }));
}

/** A waterfall: each bar starts where the last one ended, so one sees which term crosses the threshold. @param {Scored} scored */
export function contributions(scored) {
  const { score, threshold } = scored;
  const parts = steps(scored);
  const extent = [0, threshold, score, ...parts.map(({ to }) => to)];
  const [low, high] = [Math.min(...extent), Math.max(...extent, threshold * 1.15)];
  const percent = (/** @type {number} */ length) => `${(100 * length) / (high - low)}%`;

  /** @param {number} from @param {number} to @param {string} tone */
  function bar(from, to, tone) {
    const filled = el(`i.${tone}`);
    filled.style.left = percent(Math.min(from, to) - low);
    filled.style.width = percent(Math.abs(to - from));
    return el("td.track", filled);
  }

  const table = el(
    "table.terms",
    el(
      "thead",
      el(
        "tr",
        el("th", "Term"),
        el("th", "Seen before"),
        el("th.track", el("span", `threshold ${threshold.toFixed(1)}`)),
        el("th.amount", "Adds"),
      ),
    ),
    el(
      "tbody",
      parts.map(({ name, seen, from, to, amount }) =>
        el(
          "tr",
          el("td", name),
          el("td.seen", seen),
          bar(from, to, amount > 0 ? "raises" : "lowers"),
          el("td.amount", signed(amount)),
        ),
      ),
    ),
    el(
      "tfoot",
      el(
        "tr",
        el("td", "Score"),
        el("td"),
        bar(0, score, score >= threshold ? "over" : "under"),
        el("td.amount", score.toFixed(2)),
      ),
    ),
  );
  table.style.setProperty("--threshold", percent(threshold - low));
  return table;
}

/** @type {Record<Meaning["sense"], string>} */
const SENSES = {
  outage: "It tells of an outage: function or data is lost.",
  failure: "It tells that one operation of ours failed.",
  outsider: "It tells of a client or user who did something wrong, or went away.",
  harmless: "It tells of no harm.",
};

/** What the built-in model makes of the line, and the terms that most made it think so. @param {Scored} scored */
export function meaningCard({ meaning }) {
  const terms =
    meaning?.terms.filter(({ contribution }) => contribution >= NEGLIGIBLE).slice(0, MOST_TERMS) ?? [];
  return (
    meaning &&
    card(
      "What it means",
      "By the built-in model",
      el("p", SENSES[meaning.sense]),
      facts(...terms.map(({ term, contribution }) => [el("b.log", term), ` ${signed(contribution)}`])),
    )
  );
}

/** @param {Scored} scored */
export function routineCard({ text, nearest_routine: routine }) {
  const title = "Nearest routine line";
  if (!routine) return card(title, "", el("p.quiet", "Nothing that this stream usually says is like it."));
  return card(
    title,
    "Words that differ are marked",
    el(
      "dl.comparison",
      el("dt", "Routine"),
      el("dd", difference(routine, text, "del")),
      el("dt", "This"),
      el("dd", difference(text, routine, "ins")),
    ),
  );
}
