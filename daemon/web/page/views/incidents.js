// The stored incidents, a page at a time, with the filter in the address.

import { href } from "../app/route.js";
import { el, emptyState, facts, link } from "../parts/dom.js";
import { ageSuffix } from "../parts/fields.js";
import { counted, number } from "../parts/format.js";
import { KIND_NAMES, incidentList } from "../parts/incident_list.js";
import { bindKeys } from "../parts/keys.js";
import { pagedList, pager } from "../parts/paged_list.js";

const PAGE_SIZE = "50";

/** @param {Awaited<ReturnType<Backend["incidents"]>>} page @param {Query} query */
function results({ incidents, next, stored, matching }, query) {
  if (stored === 0) return emptyState("No incidents", "Nothing has been out of the ordinary.");
  if (incidents.length === 0)
    return emptyState("No incident matches", link(href("incidents"), "Clear the filter"));
  return [
    matching !== undefined &&
      Object.assign(
        el(
          "p.quiet",
          `${number(matching)} of ${counted(stored, "incident")} ${matching === 1 ? "matches" : "match"}`,
        ),
        { role: "status" },
      ),
    el("section.card.flush", incidentList(incidents, query.q)),
    pager(
      "incidents",
      query,
      next,
      facts(
        `${incidents.length} shown of ${number(matching ?? stored)}`,
        el("span.keys", el("kbd", "j"), el("kbd", "k"), " move ", el("kbd", "/"), " search"),
      ),
    ),
  ];
}

/** @param {Element} list @param {number} step */
function moveFocus(list, step) {
  const rows = [...list.querySelectorAll("a")].filter((anchor) => anchor.matches("li > :first-child"));
  rows[Math.max(0, rows.findIndex((row) => row === document.activeElement) + step)]?.focus();
}

/** @type {View} */
export async function incidentsView(context) {
  const { backend, query, signal } = context;

  function load() {
    const { stream, kind, severity, state, since, until, q, before } = query;
    const filter = { stream, kind, severity, state, since, until, q };
    const count = Object.values(filter).some(Boolean) ? "true" : "";
    return backend.incidents({ ...filter, count, before, limit: PAGE_SIZE });
  }

  const { filters, list } = await pagedList(context, "incidents", load, results, (fields) => [
    fields.choice("Kind", "kind", [["", "All"], ...Object.entries(KIND_NAMES)]),
    fields.choice("Severity", "severity", [
      ["", "All"],
      ["critical", "Pages"],
      ["warning", "Tickets"],
      ["info", "Info"],
    ]),
    !backend.report &&
      fields.choice("State", "state", [
        ["", "All"],
        ["open", "Open"],
        ["resolved", "Resolved"],
      ]),
    fields.time("From", "since", "The start", ageSuffix(backend)),
    fields.time("To", "until", "The end", ageSuffix(backend), { isEnd: true }),
  ]);
  bindKeys(signal, {
    j: () => moveFocus(list, 1),
    k: () => moveFocus(list, -1),
    "/": () => filters.querySelector("input")?.focus(),
  });
  return el("div.stack", el("h1", "Incidents"), filters, list);
}
