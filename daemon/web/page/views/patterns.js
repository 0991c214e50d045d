// What a stream usually says, and what it has said only since some time.

import { href, replaceAddress } from "../app/route.js";
import { sparkline } from "../parts/charts.js";
import { badge, el, emptyState, facts, link } from "../parts/dom.js";
import { Fields, ageSuffix, busiest, streamChoices } from "../parts/fields.js";
import { counted, number, shortTime } from "../parts/format.js";
import { Slot, keepFresh } from "../parts/live.js";
import { firstLine } from "../parts/log_text.js";

const FIRST_LIMIT = 100;
const LAST_LIMIT = 10_000;

/** @param {Pattern} pattern */
function row({ pattern, example, count, routine, first_seen: firstSeen, last_seen: lastSeen, trend }) {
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
        `first ${shortTime(firstSeen)}`,
        `last ${shortTime(lastSeen)}`,
      ),
    ),
    el("b.count", number(count)),
    sparkline(
      trend.counts,
      `Each hour since ${shortTime(trend.start)}; at most ${number(Math.max(0, ...trend.counts))}`,
    ),
  );
}

/** @param {Pattern[]} patterns @param {Query} query @param {number} limit */
function results(patterns, query, limit) {
  if (patterns.length === 0) {
    if (query.q) return emptyState("No pattern matches");
    return query.new_since
      ? emptyState("Nothing new since then")
      : emptyState("No patterns yet", "They appear as lines arrive.");
  }
  return [
    el("section.card.flush", el("ul.patterns", patterns.map(row))),
    el(
      "footer.pager",
      facts(`${counted(patterns.length, "pattern")}, the commonest first`, "bars show the last 24 hours"),
      patterns.length === limit &&
        limit < LAST_LIMIT &&
        link(href("patterns", { ...query, limit: String(10 * limit) }), "Show more"),
    ),
  ];
}

/** @type {View} */
export async function patternsView(context) {
  const { backend, query } = context;
  const { streams } = await backend.status();
  if (streams.length === 0) return emptyState("No source is configured");
  query.stream ||= busiest(streams);
  const limit = Math.min(Number(query.limit) || FIRST_LIMIT, LAST_LIMIT);
  const list = new Slot();

  const load = () =>
    backend.patterns({ stream: query.stream, new_since: query.new_since, q: query.q, limit: String(limit) });
  const refresh = await keepFresh(context, load, ({ patterns }) =>
    list.show(results, patterns, query, limit),
  );
  const fields = new Fields(query, () => {
    replaceAddress(href("patterns", query));
    refresh();
  });
  return el(
    "div.stack",
    el("h1", "Patterns"),
    el(
      "div.filters",
      fields.search("Search", "q", "Text in a line"),
      fields.choice("Stream", "stream", streamChoices(streams)),
      fields.time("New since", "new_since", "Any time", ageSuffix(backend)),
    ),
    list.element,
  );
}
