// One event across streams: its likeliest cause first, then when and where it showed, then the evidence.

import { href } from "../app/route.js";
import { listMarks } from "../data/daemon.js";
import { answerBadges, severityBadge } from "../parts/badges.js";
import { ratesOf, whyNoVolume } from "../parts/charts.js";
import { button, card, el, facts, link, setTitle } from "../parts/dom.js";
import { EpisodeAnswer } from "../parts/episode_answer.js";
import { lasted, stateBadge, storyOf } from "../parts/episode_list.js";
import { findingHref, findingsOf, isMeasured, troubleOf } from "../parts/findings.js";
import { MINUTE, ago, between, counted, day, duration, exactTime, iso, second } from "../parts/format.js";
import { KIND_NAMES, incidentList } from "../parts/incident_list.js";
import { Slot, keepFresh } from "../parts/live.js";
import { wholeRecord } from "../parts/log_text.js";
import { measureCard } from "../parts/measures.js";
import { axisRow, concerns, deployRow, track } from "../parts/timeline.js";

const GOING_ON = MINUTE; // Trouble goes on while its last sign is this recent.
const MOST_LANES = 12;
const MOST_MEASURES = 6;
const MOST_STEPS = 20;
const MOST_INCIDENTS = 50;

/** @typedef {{incident: Incident, finding: Finding}} Sign */
/** @typedef {(Activity & {name: string})[]} Activities */

/** In the order that they began. @param {WholeEpisode} episode @returns {Sign[]} */
const signsOf = ({ incidents }) =>
  incidents
    .flatMap((incident) => troubleOf(incident).map((finding) => ({ incident, finding })))
    .sort((a, b) => between(b.finding.since, a.finding.since));

/** @param {WholeEpisode} episode @returns {Sign | undefined} */
function causeOf({ cause, incidents }) {
  const incident = incidents.find(({ id }) => id === cause?.incident);
  const finding = incident && findingsOf(incident).find(({ subject }) => subject === cause?.subject);
  return finding && { incident, finding };
}

/** With enough before it to show what is usual, and the deploys that it follows. @param {Episode} episode */
function periodOf({ began, last_seen: last, deploys }) {
  const margin = Math.max(4 * MINUTE, between(began, last) / 2);
  const from = Math.min(
    Date.parse(began) - 2 * margin,
    ...deploys.map(({ time }) => Date.parse(time) - MINUTE),
  );
  return {
    from: Math.floor(from / MINUTE) * MINUTE,
    to: Math.ceil((Date.parse(last) + margin) / MINUTE) * MINUTE,
  };
}

/** Whether it goes on, in a sentence. @param {Episode} episode @param {string} now Empty in a report. */
function courseOf({ state, ending, last_seen: last }, now) {
  if (state === "open")
    return Math.abs(between(last, now)) < GOING_ON ? "It is still going on." : "It is not known to be over.";
  if (ending === "dismissed") return "It was closed by a mark or a mute, and may not be over.";
  if (ending === "no_longer_watched")
    return now ? "oddline stopped watching it, so it may not be over." : "The log ends before it does.";
  return "It has recovered.";
}

/** @param {Episode} episode @param {string} now Empty in a report. */
function heading(episode, now) {
  const { severity, began, last_seen: last, streams, incidents, verdict } = episode;
  const [cause, effects] = storyOf(episode);
  /** @param {string} time */
  const age = (time) =>
    now && ` (${between(time, now) < 0 ? ago(time, now) : `${duration(between(time, now))} ago`})`;
  /** @param {string} term @param {...Content} words */
  const row = (term, ...words) => [el("dt", term), el("dd", words)];
  return el(
    "header.heading.story",
    el(
      "div.title",
      severityBadge(severity),
      now && stateBadge(episode),
      answerBadges(episode),
      facts(
        lasted(episode),
        `${counted(incidents.length, "incident")} in ${counted(streams.length, "stream")}`,
      ),
    ),
    el("h1", cause),
    effects && el("p.effects", effects),
    el(
      "dl.course",
      row("Began", exactTime(began), age(began)),
      row(
        "Last seen",
        day(last) === day(began) ? second(last) : exactTime(last),
        age(last),
        ". ",
        el("b", courseOf(episode, now)),
      ),
      verdict && row(severity === "critical" ? "Why a page" : "Why a ticket", el("bdi", verdict)),
    ),
  );
}

/** @param {Episode} episode @param {Sign | undefined} cause */
function causeCard({ why, severity }, cause) {
  const line = cause && !isMeasured(cause.finding) && wholeRecord(cause.finding);
  return (
    (why || line) &&
    el(
      `section.card.hero.why.${severity}`,
      el(
        "p",
        why && [el("b", "Why this cause: "), why, " "],
        cause && link(findingHref(cause.incident.id, cause.finding.subject), "See its evidence"),
      ),
      line,
    )
  );
}

/** @param {WholeEpisode} episode @param {Sign[]} signs @param {Activities} activities */
function timelineCard(episode, signs, activities) {
  const { streams, deploys } = episode;
  const lanes = streams.slice(0, MOST_LANES).map((name) => {
    const activity = activities.find((each) => each.name === name);
    const bands = episode.incidents
      .filter(({ stream }) => stream === name)
      .map((incident) => ({ ...incident, href: href(`incidents/${incident.id}`) }));
    const step = 1000 * (activity?.step_seconds ?? 0);
    return {
      name,
      points: activity ? ratesOf(activity) : [],
      step,
      bands,
      deploys,
      absent: whyNoVolume(activity),
    };
  });
  // The axis ends with the log, or with the present.
  const { from, to } = periodOf(episode);
  const ends = lanes.map(({ points, step }) => (points.at(-1)?.x ?? 0) + step);
  const period = { from, to: Math.min(to, Math.max(Date.parse(episode.last_seen), ...ends)) };
  const label = (/** @type {string} */ name) => {
    const own = signs.filter(({ incident }) => incident.stream === name);
    const kinds = new Set(own.map(({ finding }) => KIND_NAMES[finding.pattern_kind]));
    return el("div", el("h3", link(href("incidents", { stream: name }), el("bdi", name))), facts(...kinds));
  };
  return card(
    "Timeline",
    streams.length > MOST_LANES
      ? `The first ${MOST_LANES} of ${streams.length} streams`
      : "Each stream's volume, and each incident as a band",
    el(
      "div.timeline",
      deployRow(period, deploys),
      lanes.map((lane) => el("div.lane.stream", label(lane.name), track(period, lane))),
      axisRow(period),
    ),
  );
}

/** Those with the most records, but one of each kind before a second of any. @param {Sign[]} signs @param {Deploy[]} deploys */
function measures(signs, deploys) {
  const measured = signs
    .filter(({ finding }) => isMeasured(finding))
    .sort((a, b) => b.finding.pattern_count - a.finding.pattern_count);
  const turnOf = (/** @type {Sign} */ sign) =>
    measured.filter(({ finding }) => finding.pattern_kind === sign.finding.pattern_kind).indexOf(sign);
  const cards = measured
    .map((sign) => ({ ...sign, turn: turnOf(sign) }))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MOST_MEASURES)
    .map(({ incident, finding }) =>
      measureCard(
        link(findingHref(incident.id, finding.subject), el("bdi", incident.stream), ": ", finding.title),
        finding,
        deploys.filter((deploy) => concerns(deploy, incident.stream)),
      ),
    );
  return cards.length > 0 && el("div.measures", cards);
}

/** @param {WholeEpisode} episode @param {Sign[]} signs @param {Sign | undefined} cause @param {(() => void) | undefined} showAll Unless all are shown. */
function orderCard({ began, deploys }, signs, cause, showAll) {
  /** @param {string} time */
  const when = (time) => {
    const offset = between(began, time);
    return el(
      "div.aside",
      el("time", second(time)),
      Math.abs(offset) >= 1000 && `${offset < 0 ? "−" : "+"}${duration(Math.abs(offset))}`,
    );
  };
  const steps = signs
    .filter(({ finding }, i) => !showAll || i < MOST_STEPS || finding === cause?.finding)
    .map(({ incident, finding }) => ({
      time: finding.since,
      row: link(
        findingHref(incident.id, finding.subject),
        severityBadge(finding.pattern_severity),
        el(
          "div",
          el(isMeasured(finding) ? "p" : "div.log.summary", finding.title),
          facts(
            finding === cause?.finding && el("b", "Likeliest cause"),
            el("bdi", incident.stream),
            KIND_NAMES[finding.pattern_kind],
            !isMeasured(finding) && finding.pattern_count > 1 && counted(finding.pattern_count, "record"),
          ),
        ),
        when(finding.since),
      ),
    }));
  const releases = deploys.map((deploy) => ({
    time: deploy.time,
    row: el(
      "div.release",
      el("span.badge.severity.released", "Deploy"),
      el(
        "div",
        el("bdi", deploy.name),
        facts(
          link(
            href("patterns", { new_since: deploy.time, stream: deploy.stream ?? "" }),
            "Patterns since this deploy",
          ),
        ),
      ),
      when(deploy.time),
    ),
  }));
  const rows = [...releases, ...steps].sort((a, b) => between(b.time, a.time));
  return (
    rows.length > 1 &&
    card(
      "In the order that it began",
      showAll && signs.length > MOST_STEPS && button(`Show all ${signs.length} findings`, showAll, "plain"),
      el(
        "ul.rows.order",
        rows.map(({ row }) => el("li", row)),
      ),
    )
  );
}

/** @param {Incident[]} incidents */
const incidentsCard = (incidents) =>
  card(
    "Its incidents",
    incidents.length > MOST_INCIDENTS && `The first ${MOST_INCIDENTS} of ${incidents.length}`,
    incidentList(incidents.slice(0, MOST_INCIDENTS)),
  );

/** @type {View} */
export async function episodeView(context) {
  const { backend, id, signal } = context;
  const [head, why, timeline, charts, order, members] = Array.from({ length: 6 }, () => new Slot());

  /** @type {EpisodeAnswer | undefined} */
  const answer = backend.report ? undefined : new EpisodeAnswer(signal, () => refresh());
  let showsAll = false;

  function showAll() {
    showsAll = true;
    refresh();
  }

  async function load() {
    const [episode, status, listed] = await Promise.all([
      backend.episode(id),
      backend.status(),
      answer && listMarks(),
    ]);
    const { from, to } = periodOf(episode);
    const { streams } = await backend.activity({ since: iso(from), until: iso(to) });
    return {
      episode,
      status,
      marks: listed?.marks ?? [],
      activities: streams.filter(({ name }) => episode.streams.includes(name)),
    };
  }

  const refresh = await keepFresh(context, load, ({ episode, status, marks, activities }) => {
    if (signal.aborted) return;
    const signs = signsOf(episode);
    const cause = causeOf(episode);
    const volumes = activities.map(ratesOf);
    setTitle(storyOf(episode)[0]);
    head.show(heading, episode, backend.report ? "" : status.now);
    answer?.show(episode, marks);
    why.showFor([episode.why, episode.severity, episode.cause], () => causeCard(episode, cause));
    timeline.showFor([episode, volumes], () => timelineCard(episode, signs, activities));
    charts.showFor(episode, () => measures(signs, episode.deploys));
    order.showFor([episode, showsAll], () =>
      orderCard(episode, signs, cause, showsAll ? undefined : showAll),
    );
    members.show(incidentsCard, episode.incidents);
  });
  return el(
    "article.stack",
    [head, answer, why, timeline, charts, order, members].map((part) => part?.element),
  );
}
