// What a stream usually says, and what it has said only since some time.

import { href, replaceAddress } from "../app/route.js";
import { AnswerBar } from "../parts/answer.js";
import { markBadge } from "../parts/badges.js";
import { sparkline } from "../parts/charts.js";
import { badge, button, el, emptyState, facts, link } from "../parts/dom.js";
import { Fields, ageSuffix, streamChoices } from "../parts/fields.js";
import { counted, number, shortTime } from "../parts/format.js";
import { Slot, keepFresh } from "../parts/live.js";
import { firstLine } from "../parts/log_text.js";
import { ask } from "../parts/mark_preview.js";

const FIRST_LIMIT = 100;
const MOST_DEPLOYS = 20;
const LAST_LIMIT = 10_000;
const SEARCHED =
  "oddline keeps few lines. This searches the patterns, the first and a recent line of each, and the lines " +
  "in incidents. To find the pattern of another line, give the words around its value too.";

/** @param {Pattern} pattern */
async function answer({ id, stream, example }) {
  const closed = new AbortController();
  const bar = new AnswerBar(closed.signal, async () => {});
  addEventListener("hashchange", () => closed.abort(), { signal: closed.signal });
  bar.show({ stream, pattern: id });
  await ask([
    el("h2", "Lines like this in ", el("bdi", stream)),
    el("p.log.summary", firstLine(example)),
    bar.element,
  ]);
  closed.abort();
}

/** @param {Pattern} shown @param {Query} query @param {boolean} canAnswer */
function row(shown, query, canAnswer) {
  const {
    pattern,
    example,
    stream,
    count,
    routine,
    first_seen: firstSeen,
    last_seen: lastSeen,
    trend,
  } = shown;
  const fields = /^((program|level)=\S+ )*/.exec(pattern)?.[0] ?? "";
  const words = pattern.slice(fields.length).split(/(\*)/);
  const pieces = [
    el("span.quiet", fields),
    words.map((word) => (word === "*" ? el("span.variable", word) : word)),
  ];
  return el(
    "li",
    el(
      "div",
      el("div.log.summary", pieces),
      el("div.log.summary.example", firstLine(example)),
      facts(
        !routine && badge("not routine", "new"),
        shown.in_force && markBadge(shown.in_force),
        stream !== query.stream && el("bdi", stream),
        `first ${shortTime(firstSeen)}`,
        `last ${shortTime(lastSeen)}`,
        canAnswer && button("Mark or mute", () => answer(shown), "plain"),
      ),
    ),
    el("b.count", number(count)),
    sparkline(
      trend.counts,
      `Each hour since ${shortTime(trend.start)}; at most ${number(Math.max(0, ...trend.counts))}`,
    ),
  );
}

/** @param {Pattern[]} patterns @param {Query} query @param {number} limit @param {boolean} canAnswer */
function results(patterns, query, limit, canAnswer) {
  if (patterns.length === 0) {
    if (query.q) return emptyState("No pattern matches", SEARCHED);
    return query.new_since
      ? emptyState("Nothing new since then")
      : emptyState("No patterns yet", "They appear as lines arrive.");
  }
  return [
    el(
      "section.card.flush",
      el(
        "ul.patterns",
        patterns.map((pattern) => row(pattern, query, canAnswer)),
      ),
    ),
    el(
      "footer.pager",
      facts(`${counted(patterns.length, "pattern")}, the commonest first`, "bars show the last 24 hours"),
      patterns.length === limit &&
        limit < LAST_LIMIT &&
        link(href("patterns", { ...query, limit: String(10 * limit) }), "Show more"),
    ),
    query.q && el("p.quiet", SEARCHED),
  ];
}

/** @type {View} */
export async function patternsView(context) {
  const { backend, query } = context;
  const [{ streams }, { deploys }] = await Promise.all([backend.status(), backend.deploys()]);
  if (streams.length === 0) return emptyState("No source is configured");
  const limit = Math.min(Number(query.limit) || FIRST_LIMIT, LAST_LIMIT);
  const list = new Slot();
  const hints = new Slot();

  const load = () =>
    backend.patterns({ stream: query.stream, new_since: query.new_since, q: query.q, limit: String(limit) });
  const refresh = await keepFresh(context, load, ({ patterns, notes }) => {
    hints.showFor(notes, () => notes.map((note) => el("p.note", note)));
    list.show(results, patterns, query, limit, !backend.report);
  });
  const fields = new Fields(query, () => {
    replaceAddress(href("patterns", query));
    refresh();
  });
  return el(
    "div.stack",
    el("h1", "Patterns"),
    el(
      "div.filters",
      fields.search("Search", "q", "Words in any order"),
      fields.choice("Stream", "stream", [["", "All"], ...streamChoices(streams)]),
      fields.time("New since", "new_since", "Any time", ageSuffix(backend), {
        deploys: deploys.slice(0, MOST_DEPLOYS),
      }),
    ),
    hints.element,
    list.element,
  );
}
