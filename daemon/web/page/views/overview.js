// Is anything wrong? Problems, the latest episodes, one timeline across the streams, and what is merely new.

import { href } from "../app/route.js";
import { listMarks } from "../data/daemon.js";
import { answerBadges, severityBadge } from "../parts/badges.js";
import { ratesOf } from "../parts/charts.js";
import { badge, card, el, facts, link } from "../parts/dom.js";
import { episodeList } from "../parts/episode_list.js";
import { findingHref, findingsOf } from "../parts/findings.js";
import {
  DAY,
  HOUR,
  MINUTE,
  ageInMs,
  ago,
  between,
  counted,
  iso,
  number,
  shortTime,
} from "../parts/format.js";
import { partitionCards, plumbing, problemList, problemsOf } from "../parts/health.js";
import { Slot, keepFresh, remembered } from "../parts/live.js";
import { axisRow, deployRow, track } from "../parts/timeline.js";

const MOST_RECENT = 5;
const MOST_MARKED = 200;
const MOST_NEW = 8;
const STREAMS_AT_FIRST = 12;
const RANGES = { "1h": "Hour", "6h": "6 hours", "1d": "Day", "7d": "Week" };

/** An empty parent of keyed streams says nothing. @param {StreamStatus[]} streams */
const worthShowing = (streams) =>
  streams.filter(
    ({ name, records }) => records > 0 || !streams.some((other) => other.name.startsWith(`${name}/`)),
  );

/** The sorts of series of which none is ready yet. @param {StreamStatus} stream */
const unready = ({ watches = [] }) =>
  watches.filter(({ watched, learning }) => watched === 0 && learning > 0).map(({ name }) => name);

/** @param {StreamStatus[]} streams */
const stillLearning = (streams) =>
  streams.filter((stream) => stream.state === "learning" || unready(stream).length > 0).length;

/** @param {Status} status @param {Episode[]} open @returns {[string, string]} A sentence and its tone. */
function verdictOn(status, open) {
  const streams = worthShowing(status.streams);
  const learning = stillLearning(streams);
  if (open.length > 0) {
    const pages = open.filter(({ severity }) => severity === "critical").length;
    const count = [
      pages > 0 && counted(pages, "open page"),
      open.length > pages && counted(open.length - pages, "open ticket"),
    ]
      .filter(Boolean)
      .join(" and ");
    return [open.length < MOST_MARKED ? count : `At least ${count}`, pages > 0 ? "critical" : "warning"];
  }
  if (problemsOf(status).length > 0) return ["oddline needs attention", "warning"];
  if (streams.every(({ records }) => records === 0)) return ["Waiting for the first line", "neutral"];
  if (learning === streams.length) return ["Learning what is routine", "neutral"];
  return learning > 0
    ? [`No open episodes; still learning ${learning} of ${streams.length} streams`, "neutral"]
    : ["No open episodes", "good"];
}

/** @param {Status} status @param {Episode[]} open */
function liveHeading(status, open) {
  const [sentence, tone] = verdictOn(status, open);
  const records = status.streams.reduce((sum, stream) => sum + stream.records, 0);
  return el(
    "header.heading",
    el("div.title", el(`i.dot.${tone}`), el("h1", sentence)),
    facts(
      counted(worthShowing(status.streams).length, "stream"),
      counted(records, "record"),
      `${counted(status.storage.incidents, "incident")} stored`,
    ),
  );
}

/** @param {ReportData} report */
function reportHeading({
  incident_count: count,
  incidents,
  episodes,
  lines,
  files,
  baselines,
  made,
  streams,
}) {
  const shown = worthShowing(streams);
  const unsettled = stillLearning(shown);
  const isJudged = lines > 0 && unsettled < shown.length;
  const subject = shown.length === 1 ? "The input" : `${unsettled} of the ${shown.length} streams`;
  const named = (/** @type {string[]} */ names) =>
    el("bdi", names.length > 3 ? counted(names.length, "file") : names.join(", "));
  return el(
    "header.heading",
    el(
      "h1",
      isJudged || episodes.length > 0
        ? `${counted(episodes.length, "episode")} in ${counted(lines, "line")}`
        : `Too little to judge: ${counted(lines, "line")}`,
    ),
    facts(
      named(files),
      baselines.length > 0
        ? ["judged against the baseline ", named(baselines)]
        : "no baseline, so its first lines were taken as routine",
      counted(count, "incident"),
      `scanned ${shortTime(made)}`,
      count > incidents.length &&
        el("b", `only the last ${number(incidents.length)} incidents are in this report`),
    ),
    lines > 0 &&
      unsettled > 0 &&
      el(
        "p.problem",
        `${subject} ended before oddline had learned what is routine, so only plain failures were looked for. `,
        "Give it more lines, or a healthy log as --baseline.",
      ),
  );
}

/** @param {Record<Severity, number>} counts @param {string} since Empty for all of a report. */
function tally(counts, since) {
  /** @param {Severity} severity @param {string} view @param {string} noun */
  const tile = (severity, view, noun) =>
    link(
      href(view, { severity, since }),
      severityBadge(severity),
      el("b", counted(counts[severity], noun)),
      el("span.quiet", since ? "last 7 days" : "in this report"),
    );
  return el(
    "div.tally",
    tile("critical", "episodes", "page"),
    tile("warning", "episodes", "ticket"),
    tile("info", "incidents", "note"),
  );
}

/** @param {Backend} backend @param {string} since */
async function countsSince(backend, since) {
  const [episodes, notes] = await Promise.all([
    backend.episodes({ since, limit: "1" }),
    backend.incidents({ since, severity: "info", count: "true", limit: "1" }),
  ]);
  return { ...episodes.matching, info: notes.matching ?? 0 };
}

/** @param {Episode[]} episodes */
const episodesCard = (episodes) =>
  episodes.length > 0 && card("Latest episodes", link(href("episodes"), "See all"), episodeList(episodes));

/** Incidents of severity `info`, as one list. @param {Incident[]} incidents @param {number} from */
function digestCard(incidents, from) {
  const news = incidents
    .filter((incident) => Date.parse(incident.last_seen) >= from)
    .flatMap((incident) => findingsOf(incident).map((finding) => ({ incident, finding })))
    .sort((a, b) => between(a.finding.since, b.finding.since))
    .slice(0, MOST_NEW);
  const rows = news.map(({ incident, finding }) => {
    const count = finding.pattern_count > 1 && counted(finding.pattern_count, "record");
    const text = el("div", el("div.log.summary", finding.title), facts(el("bdi", incident.stream), count));
    return el(
      "li",
      link(
        findingHref(incident.id, finding.subject),
        text,
        el("div.aside", el("time", shortTime(finding.since)), answerBadges(incident)),
      ),
    );
  });
  return (
    news.length > 0 &&
    card(
      `New since ${shortTime(news[news.length - 1].finding.since)}`,
      ["Worth a look, but no alarm. ", link(href("incidents", { severity: "info" }), "See all")],
      el("ul.rows.digest", rows),
    )
  );
}

/** @param {StreamStatus} stream @param {string | undefined} lastHeard @param {boolean} isLive */
function streamSummary(stream, lastHeard, isLive) {
  const { name, state, records, patterns, muted_until: mutedUntil, failing_source: failing } = stream;
  const pending = state === "watching" ? unready(stream) : [];
  const stateBadge = isLive
    ? badge(
        pending.length > 0 ? "partly watching" : state,
        stillLearning([stream]) === 0 ? "good" : "neutral",
      )
    : state === "learning" && badge("too short to judge");
  return el(
    "div",
    el(
      "div.title",
      el("h3", link(href("incidents", { stream: name }), el("bdi", name))),
      failing ? badge("source failing", "critical") : stateBadge,
      mutedUntil && badge(`muted until ${shortTime(mutedUntil)}`, "warning"),
    ),
    facts(
      counted(records, "record"),
      link(href("patterns", { stream: name }), counted(patterns, "pattern")),
      lastHeard && `last line ${lastHeard}`,
      pending.length > 0 && `still learning ${pending.join(", ")}`,
    ),
  );
}

/** @param {Episode[]} episodes @param {string} name */
const bandsOf = (episodes, name) =>
  episodes.flatMap(({ id, headline, incidents }) =>
    incidents
      .filter(({ stream }) => stream === name)
      .map((incident) => ({ ...incident, title: headline, href: href(`episodes/${id}`) })),
  );

/** From the first count of any stream to the last. @param {Activity[]} activities */
function periodOf(activities) {
  const heard = activities.filter(({ counts }) => counts.length > 0);
  if (heard.length === 0) return undefined;
  return {
    from: Math.min(...heard.map(({ start }) => Date.parse(start))),
    to: Math.max(
      ...heard.map(
        ({ start, counts, step_seconds: step }) => Date.parse(start) + 1000 * step * counts.length,
      ),
    ),
  };
}

/** A stream's numbers change all the time, and its volume once a minute, so they are drawn apart. */
class Lane {
  summary = new Slot();
  chart = new Slot();
  element = el("div.lane.stream", el("div", this.summary.element), this.chart.element);
}

/** @type {View} */
export async function overviewView(context) {
  const { backend, query } = context;
  const { report } = backend;
  const offered = report ? { ...RANGES, "366d": "All" } : RANGES;
  const range = Object.hasOwn(offered, query.range) ? query.range : report ? "366d" : "1d";
  const [head, problems, week, latest, flags, grid, axis, note, digest, parts, partitions] = Array.from(
    { length: 11 },
    () => new Slot(),
  );
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  /** @type {ReturnType<typeof remembered<Awaited<ReturnType<Backend["episodes"]>>>>} */
  const rememberedEpisodes = remembered();
  /** @type {ReturnType<typeof remembered<Record<Severity, number>>>} */
  const rememberedCounts = remembered();
  let outdated = 0; // Counts the answers that disagreed with the list of open episodes.

  async function load() {
    const [status, { deploys }, { incidents: news }, listed] = await Promise.all([
      backend.status(),
      backend.deploys(),
      backend.incidents({ info: "true", limit: String(MOST_NEW) }),
      report ? undefined : listMarks(),
    ]);
    // Ranges count back from the newest line, whatever its zone. But one wrong clock must not hide the rest.
    const times = status.streams.map(({ last_record: last }) => Date.parse(last ?? "") || 0);
    const end = Math.max(0, ...times.filter((time) => report || time < Date.parse(status.now) + DAY));
    const since = iso(Math.max(0, Math.floor((end - ageInMs(range)) / MINUTE) * MINUTE));
    const limit = String(MOST_MARKED);
    const [activity, { episodes: open }] = await Promise.all([
      backend.activity({ since }),
      backend.episodes({ state: "open", limit }),
    ]);
    const key = [
      status.storage.incidents,
      open.map(({ id, severity }) => id + severity),
      news.map(({ id }) => id),
      listed?.marks,
      outdated,
    ];
    const weekBegan = report ? "" : iso(Math.max(0, Math.floor(end / HOUR) * HOUR - 7 * DAY));
    const counts = await rememberedCounts([key, weekBegan], () => countsSince(backend, weekBegan));
    const { episodes, next } = await rememberedEpisodes(key, () => backend.episodes({ limit }));
    const closed = episodes.filter(({ id }) => !open.some((other) => other.id === id));
    if (open.length < MOST_MARKED && closed.some(({ state }) => state === "open")) ++outdated;
    return {
      status,
      deploys,
      news,
      activities: activity.streams,
      open,
      episodes: [
        ...open.toSorted((a, b) => Number(b.severity === "critical") - Number(a.severity === "critical")),
        ...closed,
      ],
      counts,
      weekBegan,
      next,
    };
  }

  await keepFresh(
    context,
    load,
    ({ status, deploys, news, activities, open, episodes, next, counts, weekBegan }) => {
      week.show(tally, counts, weekBegan);
      head.showFor([status, open], () => (report ? reportHeading(report) : liveHeading(status, open)));
      problems.show(problemList, problemsOf(status));
      latest.show(episodesCard, episodes.slice(0, MOST_RECENT));
      if (!report) parts.show(plumbing, status.sources, status.sinks);
      partitions.show(partitionCards, status.sources);

      const period = periodOf(activities);
      digest.show(digestCard, news, period?.from ?? 0);
      /** A page comes before a ticket, and both before a failing source. @param {StreamStatus} stream */
      const urgency = ({ name, failing_source: failing }) =>
        Math.max(
          Number(Boolean(failing)),
          ...open
            .filter(({ streams }) => streams.includes(name))
            .map(({ severity }) => (severity === "critical" ? 3 : 2)),
        );
      const streams = worthShowing(status.streams).sort(
        (a, b) => urgency(b) - urgency(a) || b.records - a.records,
      );
      const shown = query.streams === "all" ? streams : streams.slice(0, STREAMS_AT_FIRST);
      const elements = shown.map((stream) => {
        const { name, last_record: last } = stream;
        const lane = lanes.get(name) ?? new Lane();
        lanes.set(name, lane);
        lane.summary.show(streamSummary, stream, report ? undefined : last && ago(last, status.now), !report);
        const activity = activities.find((each) => each.name === name);
        lane.chart.show(track, period ?? { from: 0, to: 1 }, {
          name,
          points: activity ? ratesOf(activity) : [],
          step: 1000 * (activity?.step_seconds ?? 0),
          bands: bandsOf(episodes, name),
          deploys,
          absent: last ? "No lines in this time." : "No lines yet.",
        });
        return lane.element;
      });
      grid.showFor(
        shown.map(({ name }) => name),
        () => elements,
      );
      flags.showFor([period, deploys], () => period && deployRow(period, deploys));
      axis.showFor([period], () => period && axisRow(period));
      note.showFor([streams.length, next === undefined], () =>
        facts(
          next !== undefined && `The bands are the newest ${MOST_MARKED} episodes.`,
          shown.length < streams.length &&
            link(href("", { ...query, streams: "all" }), `Show all ${streams.length} streams`),
        ),
      );
    },
  );

  const ranges = Object.entries(offered).map(([value, label]) =>
    Object.assign(link(href("", { ...query, range: value }), label), {
      ariaCurrent: value === range ? "true" : null,
    }),
  );
  return el(
    "div.stack",
    [head, week, problems, latest].map((slot) => slot.element),
    card(
      "Timeline",
      el("span.ranges", ranges),
      el("div.timeline", flags.element, grid.element, axis.element),
      note.element,
    ),
    [digest, parts, partitions].map((slot) => slot.element),
  );
}
