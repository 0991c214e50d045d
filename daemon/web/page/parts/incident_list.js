import { href } from "../app/route.js";
import { badge, el, facts, link } from "../parts/dom.js";
import { counted, shortTime } from "../parts/format.js";
import { recordSummary } from "../parts/log_text.js";

/** @type {Record<Kind, string>} */
export const KIND_NAMES = { unusual: "Unusual line", surge: "Surge", silence: "Silence" };

/** @param {Verdict} verdict */
export const verdictBadge = (verdict) =>
  badge(`marked ${verdict}`, verdict === "normal" ? "good" : "critical");

/** @param {Incident} incident */
function row(incident) {
  const { id, kind, stream, program, reason, count, others, similarity, verdict } = incident;
  const anchor = link(
    href(`incidents/${id}`),
    Object.assign(el(`i.dot.${incident.severity}`), {
      role: "img",
      ariaLabel: incident.severity,
      title: incident.severity,
    }),
    el(
      "div",
      kind !== "unusual" && el("p", el("b", `${KIND_NAMES[kind]}: `), reason),
      recordSummary(incident),
      facts(
        similarity !== undefined && el("b", `${Math.round(100 * similarity)}% alike`),
        stream,
        program && !stream.endsWith(`/${program}`) && program,
        kind === "unusual" && reason,
        count > 1 && counted(count, "record"),
        others.length > 0 && counted(others.length + 1, "pattern"),
      ),
    ),
    el(
      "div.aside",
      el("time", shortTime(incident.opened)),
      incident.state === "open" && badge("open", incident.severity),
      incident.muted && badge("muted"),
      verdict && verdictBadge(verdict),
    ),
  );
  return el("li", anchor);
}

/** @param {Incident[]} incidents */
export const incidentList = (incidents) => el("ul.rows.incidents", incidents.map(row));
