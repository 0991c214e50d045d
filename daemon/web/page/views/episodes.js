// The episodes, a page at a time, with the filter in the address.

import { href } from "../app/route.js";
import { el, emptyState, facts, link } from "../parts/dom.js";
import { episodeList } from "../parts/episode_list.js";
import { ageSuffix } from "../parts/fields.js";
import { counted } from "../parts/format.js";
import { pagedList, pager } from "../parts/paged_list.js";

const PAGE_SIZE = "30";

/** @param {Awaited<ReturnType<Backend["episodes"]>>} page @param {Query} query */
function results({ episodes, next, matching }, query) {
  if (episodes.length === 0) {
    return Object.values(query).some(Boolean)
      ? emptyState("No episode matches", link(href("episodes"), "Clear the filter"))
      : emptyState("No episodes");
  }
  return [
    el("section.card.flush", episodeList(episodes, query.q)),
    pager(
      "episodes",
      query,
      next,
      facts(
        `${episodes.length} shown of ${counted(matching.critical, "page")} and ${counted(matching.warning, "ticket")}`,
      ),
    ),
  ];
}

/** @type {View} */
export async function episodesView(context) {
  const { backend, query } = context;

  function load() {
    const { stream, severity, since, q, before } = query;
    return backend.episodes({ stream, severity, since, q, before, limit: PAGE_SIZE });
  }

  const { filters, list } = await pagedList(context, "episodes", load, results, (fields) => [
    fields.choice("Severity", "severity", [
      ["", "All"],
      ["critical", "Pages"],
      ["warning", "Tickets"],
    ]),
    fields.time("From", "since", "The start", ageSuffix(backend)),
  ]);
  return el("div.stack", el("h1", "Episodes"), filters, list);
}
