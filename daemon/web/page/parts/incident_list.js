import { answerBadges, severityBadge } from "../parts/badges.js";
import { badge, el, facts, link } from "../parts/dom.js";
import { beganOf, findingHref, isMeasured } from "../parts/findings.js";
import { counted, shortTime } from "../parts/format.js";
import { recordSummary } from "../parts/log_text.js";
import { hitLine, hitsIn } from "../parts/search.js";

/** @type {Record<Kind, string>} */
export const KIND_NAMES = {
  unusual: "Unusual line",
  surge: "Surge",
  silence: "Silence",
  drop: "Drop",
  value: "Unusual value",
  session: "Broken sessions",
};

/** Links to the findings that a search found. @param {Hit[]} hits @param {string} typed */
export const hitLinks = (hits, typed) =>
  hits.map((hit) =>
    Object.assign(link(findingHref(hit.incident, hit.subject), hitLine(hit, typed)), { className: "hit" }),
  );

/** @param {Incident} incident @param {string} typed What was searched for. */
function row(incident, typed) {
  const { id, pattern_kind: kind, stream, program, reason, count, others, similarity } = incident;
  const hits = hitsIn([incident], typed);
  const anchor = link(
    findingHref(id, hits[0]?.subject),
    severityBadge(incident.severity),
    el(
      "div",
      isMeasured(incident)
        ? el("p", el("b", `${KIND_NAMES[kind]}: `), incident.title)
        : recordSummary(incident),
      facts(
        similarity !== undefined && el("b", `${Math.round(100 * similarity)}% alike`),
        stream,
        program && !stream.endsWith(`/${program}`) && program,
        kind === "unusual" && reason,
        count > 1 && counted(count, "record"),
        others.length > 0 && counted(others.length + 1, "finding"),
      ),
    ),
    el(
      "div.aside",
      el("time", shortTime(beganOf(incident))),
      incident.state === "open" && badge("open", "strong"),
      answerBadges(incident),
    ),
  );
  return el("li", anchor, hitLinks(hits, typed));
}

/** @param {Incident[]} incidents */
export const incidentList = (incidents, typed = "") =>
  el(
    "ul.rows.incidents",
    incidents.map((incident) => row(incident, typed)),
  );
