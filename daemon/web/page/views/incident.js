// One incident: what happened first, then the answer, then the evidence.

import { href, replaceAddress } from "../app/route.js";
import { AnswerBar } from "../parts/answer.js";
import { answerBadges, markBadge, severityBadge } from "../parts/badges.js";
import { seriesChart, ratesOf, whyNoVolume } from "../parts/charts.js";
import { badge, button, capitalised, card, el, facts, link, setTitle } from "../parts/dom.js";
import { stateBadge, storyOf } from "../parts/episode_list.js";
import { contributions, meaningCard, routineCard } from "../parts/evidence.js";
import { beganOf, findingsOf, isMeasured } from "../parts/findings.js";
import {
  MINUTE,
  ago,
  between,
  counted,
  duration,
  exactTime,
  iso,
  number,
  range,
  second,
} from "../parts/format.js";
import { KIND_NAMES, incidentList } from "../parts/incident_list.js";
import { Slot, keepFresh } from "../parts/live.js";
import { firstLine, recordSummary, wholeRecord } from "../parts/log_text.js";
import { measureCard } from "../parts/measures.js";
import { concerns } from "../parts/timeline.js";

const LEAST_SIMILARITY = 0.2;
const AROUND = 45 * MINUTE;
const FEWEST_STEPS_FOR_BAND = 10;

/** @typedef {{activity?: Activity, deploys: Deploy[]}} Setting Of the incident's stream, around its time. */

/** @param {Incident} incident @param {string} age */
function heading(incident, age) {
  const { kind, stream, severity, state, count, opened } = incident;
  const began = beganOf(incident);
  const lasted = between(began, incident.last_seen);
  return el(
    "header.heading",
    el(
      "div.title",
      el("h1", `${KIND_NAMES[kind]} in `, link(href("incidents", { stream }), el("bdi", stream))),
      severityBadge(severity),
      age && badge(state, state === "open" ? "strong" : "neutral"),
      answerBadges(incident),
    ),
    facts(
      age && el("b", `Began ${age}`),
      exactTime(began),
      lasted >= 1000 && (state === "open" ? `${duration(lasted)} so far` : `lasted ${duration(lasted)}`),
      age && between(began, opened) >= 1000 && `noticed ${second(opened)}`,
      kind !== "silence" && kind !== "drop" && counted(count, "record"),
    ),
  );
}

/** @param {Episode} episode @param {boolean} isLive */
const episodeLink = (episode, isLive) =>
  Object.assign(
    link(
      href(`episodes/${episode.id}`),
      el("b", `Episode of ${counted(episode.incidents.length, "incident")}: `),
      el("bdi", storyOf(episode)[0]),
      " ",
      isLive && stateBadge(episode),
    ),
    { className: "part-of" },
  );

/** How the line stands to a finding that is not about it alone. @param {Finding} finding */
function roleOfLine({ pattern_kind: kind, pattern, session }) {
  if (/^0+$/.test(pattern))
    return kind === "silence"
      ? "The last line that was heard:"
      : "The stream's last line when this was noticed:";
  if (kind === "silence") return "From the last seconds in which it was heard:";
  return session ? "The last line of one such session:" : "One such line:";
}

/** @param {Finding} finding */
function hero(finding) {
  const { title, reason, pattern_severity: severity, program, host, label, origin, line } = finding;
  const measured = isMeasured(finding);
  return el(
    `section.card.hero.${severity}${measured ? ".measured" : ""}`,
    facts(
      el("b.reason", measured ? title : capitalised(reason)),
      measured && !title.includes(reason) && reason,
      [program, host].filter(Boolean).join(" on "),
      label && `class ${label}`,
      [origin, line > 0 && `line ${line}`].filter(Boolean).join(", "),
    ),
    measured && el("p.quiet", roleOfLine(finding)),
    wholeRecord(finding),
  );
}

/** @param {Finding[]} findings @param {Finding} chosen @param {(finding: Finding) => void} choose @param {number} omitted */
function findingsCard(findings, chosen, choose, omitted) {
  const rows = findings.map((finding) => {
    const row = button(
      [
        isMeasured(finding) ? el("div", finding.title) : recordSummary(finding),
        finding.in_force && markBadge(finding.in_force),
        el(
          "span.quiet",
          isMeasured(finding) ? KIND_NAMES[finding.pattern_kind] : `× ${number(finding.pattern_count)}`,
        ),
      ],
      () => choose(finding),
    );
    return el("li", Object.assign(row, { ariaPressed: String(finding === chosen) }));
  });
  return card(
    `${findings.length} findings in this incident`,
    `Pick one to see its evidence${omitted > 0 ? `. There was no room for ${number(omitted)} weaker ones` : ""}`,
    el("ul.rows.findings", rows),
  );
}

/** @param {Setting} setting @param {Finding} finding */
function volumeCard({ activity, deploys }, { since: began, pattern_last_seen: last }) {
  const title = "The stream's volume";
  const all = activity ? ratesOf(activity) : [];
  if (all.length === 0) return card(title, "", el("p.quiet", whyNoVolume(activity)));
  const at = Math.max(
    0,
    all.findLastIndex(({ x }) => x <= Date.parse(began)),
  );
  const earlier = all
    .slice(0, at)
    .map(({ y }) => y)
    .sort((a, b) => a - b);
  const quantile = (/** @type {number} */ share) => earlier[Math.floor(share * earlier.length)];
  /** @type {[number, number] | undefined} */
  const band = earlier.length >= FEWEST_STEPS_FOR_BAND ? [quantile(0.05), quantile(0.95)] : undefined;
  const label = `Records a minute${band ? `; usually ${range(...band)}` : ""}`;
  return card(
    title,
    label,
    seriesChart({ points: all, unit: "a minute", band, during: [began, last], deploys, label }),
  );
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
    similar.length > 0
      ? incidentList(similar)
      : el("p.quiet", "No other incident of this stream is like this one."),
  );
}

/** @param {Backend} backend @param {Incident} incident */
async function activityAround(backend, incident) {
  const since = iso(Date.parse(beganOf(incident)) - AROUND);
  const until = iso(Date.parse(incident.last_seen) + AROUND);
  return (await backend.activity({ stream: incident.stream, since, until })).streams[0];
}

/** @type {View} */
export async function incidentView(context) {
  const { backend, id, query, signal } = context;
  const [head, partOf, record, findings, why, rate, routine, around, similar] = Array.from(
    { length: 9 },
    () => new Slot(),
  );
  /** @type {AnswerBar | undefined} */
  let answer;
  /** @type {number | undefined} How many incidents were stored when it last asked for similar ones. */
  let comparedAmong;
  /** @type {Awaited<ReturnType<typeof load>>} */
  let shown;

  async function load() {
    const [incident, status, all] = await Promise.all([
      backend.incident(id),
      backend.status(),
      backend.deploys(),
    ]);
    // A stream may have left the configuration, or the log.
    const stream = status.streams.find(({ name }) => name === incident.stream);
    const [activity, episode] = await Promise.all([
      stream && activityAround(backend, incident),
      incident.severity !== "info" ? backend.episode(incident.episode) : undefined,
    ]);
    const deploys = all.deploys.filter((deploy) => concerns(deploy, incident.stream));
    return { incident, episode, status, stream, setting: { activity, deploys } };
  }

  /** @param {Finding} finding */
  function choose(finding) {
    query.finding = finding.subject;
    replaceAddress(href(`incidents/${id}`, query));
    draw(shown); // At once, or a key that is pressed next would answer the finding before.
    record.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Incident} incident @param {Setting} setting */
  function drawEvidence(incident, setting) {
    const all = findingsOf(incident);
    const chosen = all.find((finding) => query.finding?.endsWith(finding.subject)) ?? incident;
    // A stronger finding that joins must not slip under an answer meant for this one.
    query.finding = chosen.subject;
    const measured = isMeasured(chosen);
    // Counts move while an incident lasts. What is shown of its first record does not.
    const fixed = [chosen.subject, chosen.title, chosen.reason];
    record.showFor(fixed, () => hero(chosen));
    why.showFor([fixed, measured && [chosen, setting.deploys]], () =>
      measured
        ? measureCard(KIND_NAMES[chosen.pattern_kind], chosen, setting.deploys)
        : card("Why it was flagged", "The terms add up to the score", contributions(chosen)),
    );
    routine.showFor(fixed, () => !measured && [meaningCard(chosen), routineCard(chosen)]);
    around.showFor([fixed, chosen.after], () => surroundings(chosen));
    findings.showFor(
      [fixed, all],
      () => all.length > 1 && findingsCard(all, chosen, choose, incident.omitted),
    );
    rate.showFor([fixed, setting.activity && ratesOf(setting.activity), setting.deploys], () =>
      volumeCard(setting, chosen),
    );
    return chosen;
  }

  /** @param {Awaited<ReturnType<typeof load>>} loaded */
  function draw(loaded) {
    if (signal.aborted) return;
    const { incident, episode, status, stream, setting } = (shown = loaded);
    setTitle(`${KIND_NAMES[incident.kind]} in ${incident.stream}`);
    head.show(heading, incident, backend.report ? "" : ago(beganOf(incident), status.now));
    partOf.showFor(
      [episode?.headline, episode?.incidents.length, episode?.state],
      () => episode && episodeLink(episode, !backend.report),
    );
    const chosen = drawEvidence(incident, setting);
    if (!stream) return;
    if (!backend.report) answer ??= new AnswerBar(signal, () => refresh());
    answer?.showFinding(incident, chosen, stream.muted_until);
    if (comparedAmong === status.storage.incidents) return;
    comparedAmong = status.storage.incidents;
    backend.similar(id).then(
      ({ incidents }) => similar.show(similarCard, incidents),
      () => (comparedAmong = undefined),
    );
  }

  const refresh = await keepFresh(context, load, draw);
  return el(
    "article.stack",
    head.element,
    partOf.element,
    record.element,
    answer?.element,
    findings.element,
    el("div.columns.evidence", why.element, el("div.stack", rate.element, routine.element)),
    around.element,
    similar.element,
  );
}
