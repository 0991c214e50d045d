// One incident: what happened first, then the answer, then the evidence.

import { href, replaceAddress } from "../app/route.js";
import { AnswerBar } from "../parts/answer.js";
import { rateChart, ratesOf } from "../parts/charts.js";
import { badge, button, capitalised, card, el, facts, link, setTitle } from "../parts/dom.js";
import { contributions, routineCard } from "../parts/evidence.js";
import { MINUTE, ago, counted, duration, exactTime, number } from "../parts/format.js";
import { KIND_NAMES, incidentList } from "../parts/incident_list.js";
import { Slot, keepFresh } from "../parts/live.js";
import { firstLine, recordSummary, wholeRecord } from "../parts/log_text.js";

const LEAST_SIMILARITY = 0.2;
const STEPS_AROUND = 45;
const FEWEST_STEPS_FOR_BAND = 10;

/** @param {Incident} incident @param {string} age */
function heading(incident, age) {
  const { kind, stream, severity, state, count, opened } = incident;
  const lasted = Date.parse(incident.last_seen) - Date.parse(opened);
  return el(
    "header.heading",
    el(
      "div.title",
      el("h1", `${KIND_NAMES[kind]} in `, link(href("incidents", { stream }), el("bdi", stream))),
      badge(severity, severity),
      age && badge(state, state === "open" ? "strong" : "neutral"),
      incident.muted && badge("muted, not sent"),
    ),
    facts(
      age && el("b", `Began ${age}`),
      exactTime(opened),
      kind !== "silence" && counted(count, "record") + (lasted >= 1000 ? ` in ${duration(lasted)}` : ""),
    ),
  );
}

/** @param {Finding} finding @param {string} severity */
function hero(finding, severity) {
  const { reason, pattern_kind: kind, program, host, label, origin, line } = finding;
  return el(
    `section.card.hero.${severity}.${kind}`,
    facts(
      el("b.reason", capitalised(reason)),
      [program, host].filter(Boolean).join(" on "),
      label && `class ${label}`,
      `${origin}, line ${line}`,
    ),
    kind === "silence" && el("p.quiet", "The last line that was heard:"),
    wholeRecord(finding),
  );
}

/** @param {Finding[]} findings @param {Finding} chosen @param {(finding: Finding) => void} choose */
function findingsCard(findings, chosen, choose) {
  const rows = findings.map((finding) => {
    const row = button(
      [
        recordSummary(finding),
        el("span.quiet", finding.rate ? finding.reason : `× ${number(finding.pattern_count)}`),
      ],
      () => choose(finding),
    );
    return el("li", Object.assign(row, { ariaPressed: String(finding === chosen) }));
  });
  return card(
    `${findings.length} patterns in this incident`,
    "Pick one to see its evidence",
    el("ul.rows.findings", rows),
  );
}

/** @param {Rate} rate @param {Finding} finding */
function ownRateCard({ recent, usual_low: low, usual_high: high }, { time, pattern_kind: kind }) {
  // The finding's time is that of the last line heard.
  const anchor =
    kind === "silence"
      ? Math.max(
          0,
          recent.findLastIndex((count) => count > 0),
        )
      : recent.length - 1;
  const minute = Math.floor(Date.parse(time) / MINUTE);
  const points = recent.map((y, i) => ({ x: (minute + i - anchor) * MINUTE, y }));
  const label = `Records a minute; usually ${low === high ? number(low) : `${number(low)} to ${number(high)}`}`;
  const chart = points.length > 0 && rateChart({ points, band: [low, high], label });
  return card("Rate until it was flagged", label, chart);
}

/** @param {Activity | undefined} activity @param {import("../parts/charts.js").Marker} marker */
function volumeCard(activity, marker) {
  const title = "The stream's volume";
  const all = activity ? ratesOf(activity) : [];
  const at = all.findLastIndex(({ x }) => x <= Date.parse(marker.opened));
  if (at < 0) return card(title, "", el("p.quiet", "Volume is kept for a week, and this incident is older."));
  const earlier = all
    .slice(0, at)
    .map(({ y }) => y)
    .sort((a, b) => a - b);
  const quantile = (/** @type {number} */ share) => earlier[Math.floor(share * earlier.length)];
  /** @type {[number, number] | undefined} */
  const band = earlier.length >= FEWEST_STEPS_FOR_BAND ? [quantile(0.05), quantile(0.95)] : undefined;
  const label = `Records a minute${band ? `; usually ${number(band[0])} to ${number(band[1])}` : ""}`;
  const points = all.slice(Math.max(0, at - STEPS_AROUND), at + STEPS_AROUND);
  return card(title, label, rateChart({ points, band, markers: [marker], label }));
}

/** @param {Scored} finding */
function reasons(finding) {
  const [title, note] = finding.rate
    ? ["Score", "It comes from the rate, and is shared among the line's words"]
    : ["Why it was flagged", "The terms add up to the score"];
  return card(title, note, contributions(finding));
}

/** @param {Finding} finding */
function surroundings({ before, text, after }) {
  if (before.length + after.length === 0) return undefined;
  const lines = (/** @type {string[]} */ texts) => texts.map((line) => el("div", firstLine(line)));
  const listing = el(
    "div.log.context",
    el("div", lines(before), el("div.own", firstLine(text)), lines(after)),
  );
  return card("Surrounding lines", "", Object.assign(listing, { tabIndex: 0 }));
}

/** @param {Incident[]} nearest */
function similarCard(nearest) {
  const similar = nearest.filter(({ similarity = 0 }) => similarity >= LEAST_SIMILARITY);
  return card(
    "Similar incidents",
    "",
    similar.length > 0 ? incidentList(similar) : el("p.quiet", "No other incident is like this one."),
  );
}

/** A stream may have left the configuration, or the log. @param {Backend} backend @param {StreamStatus} [stream] */
async function activityOf(backend, stream) {
  return stream && (await backend.activity({ stream: stream.name })).streams[0];
}

/** @param {Finding} finding */
const keyOf = (finding) => `${finding.pattern_kind}-${finding.pattern}`;

/** @type {View} */
export async function incidentView(context) {
  const { backend, id, query, signal } = context;
  const [head, record, findings, why, rate, routine, around, similar] = Array.from(
    { length: 8 },
    () => new Slot(),
  );
  /** @type {AnswerBar | undefined} */
  let answer;
  let askedForSimilar = false;

  async function load() {
    const [incident, status] = await Promise.all([backend.incident(id), backend.status()]);
    const stream = status.streams.find(({ name }) => name === incident.stream);
    return { incident, status, stream, activity: await activityOf(backend, stream) };
  }

  /** @param {Finding} finding */
  async function choose(finding) {
    query.finding = keyOf(finding);
    replaceAddress(href(`incidents/${id}`, query));
    await refresh();
    record.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Incident} incident @param {Activity} [activity] */
  function drawEvidence(incident, activity) {
    const all = [incident, ...incident.others];
    const chosen = all.find((finding) => keyOf(finding) === query.finding) ?? incident;
    const { severity, opened, text } = incident;
    // Counts move while an incident lasts. What is shown of its first record does not.
    const fixed = [keyOf(chosen), chosen.reason, severity];
    record.showFor(fixed, () => hero(chosen, severity));
    why.showFor(fixed, () => reasons(chosen));
    routine.showFor(fixed, () => !chosen.rate && routineCard(chosen));
    around.showFor([fixed, chosen.after], () => surroundings(chosen));
    findings.showFor([fixed, all], () => all.length > 1 && findingsCard(all, chosen, choose));
    rate.showFor([fixed, activity?.counts.slice(0, -1)], () =>
      chosen.rate ? ownRateCard(chosen.rate, chosen) : volumeCard(activity, { id, opened, severity, text }),
    );
  }

  const refresh = await keepFresh(context, load, ({ incident, status, stream, activity }) => {
    if (signal.aborted) return;
    setTitle(`${KIND_NAMES[incident.kind]} in ${incident.stream}`);
    head.show(heading, incident, backend.report ? "" : ago(incident.opened, status.now));
    drawEvidence(incident, activity);
    if (!stream) return;
    if (!backend.report) answer ??= new AnswerBar(incident, signal, () => refresh());
    answer?.show(incident, stream.muted_until);
    if (askedForSimilar) return;
    askedForSimilar = true;
    backend.similar(id).then(
      ({ incidents }) => similar.show(similarCard, incidents),
      () => (askedForSimilar = false),
    );
  });

  return el(
    "article.stack",
    head.element,
    record.element,
    answer?.element,
    findings.element,
    el("div.columns.evidence", why.element, el("div.stack", rate.element, routine.element)),
    around.element,
    similar.element,
  );
}
