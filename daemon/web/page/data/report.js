// Answers the views' questions from the data inside a report, as the daemon would.

import { beganOf } from "../parts/findings.js";
import { ageInMs, iso, number } from "../parts/format.js";
import { hitsIn, matchesSearch, searchedTexts } from "../parts/search.js";

const MOST_STEPS = 360;

/** The part between two times, in at most a few hundred steps. @param {Activity} activity @param {Query} query */
function partOf({ start, step_seconds: seconds, counts }, { since, until }) {
  const indexOf = (time = "") => Math.floor((Date.parse(time) - Date.parse(start)) / (1000 * seconds));
  const first = since ? Math.max(0, indexOf(since)) : 0;
  const kept = counts.slice(first, until ? Math.max(0, indexOf(until) + 1) : undefined);
  const merged = Math.max(1, Math.ceil(kept.length / MOST_STEPS));
  return {
    start: iso(Date.parse(start) + 1000 * seconds * first),
    step_seconds: merged * seconds,
    counts: Array.from({ length: Math.ceil(kept.length / merged) }, (_, i) =>
      kept.slice(i * merged, (i + 1) * merged).reduce((sum, count) => sum + count),
    ),
  };
}

/** @template Item @param {Item[]} found @param {Query} query @returns {[Item[], number | undefined]} */
function pageOf(found, { before, limit }) {
  const first = Number(before) || 0;
  const next = first + Number(limit);
  return [found.slice(first, next), next < found.length ? next : undefined];
}

/** @param {ReportData} report @returns {Backend} */
export function reportBackend(report) {
  const byId = new Map(report.incidents.map((incident) => [incident.id, incident]));
  const end = Math.max(...report.streams.map((stream) => Date.parse(stream.last_record ?? "") || -Infinity));

  /** An age counts back from the log's end. NaN, which fails every comparison, if there is no value. */
  const timeOf = (value = "") => end - ageInMs(value) || Date.parse(value);

  /** @param {Omit<Episode, "deploys"> | Incident} item @param {Incident[]} incidents All of it. @param {Query} query */
  const matches = (item, incidents, { stream, kind, info, severity, state, since, until, q }) =>
    incidents.some((each) => !stream || stream === each.stream || each.stream.startsWith(`${stream}/`)) &&
    (!kind || kind === incidents[0].kind) &&
    (!info || info === String(item.severity === "info")) &&
    (!severity || severity === item.severity) &&
    (!state || state === item.state) &&
    !(Date.parse(item.last_seen) < timeOf(since)) &&
    !(Date.parse(beganOf(incidents[0])) > timeOf(until)) &&
    matchesSearch(
      q,
      ["headline" in item ? item.headline : "", ...incidents.flatMap(searchedTexts)],
      incidents.map(({ id }) => id),
    );

  /** @param {Omit<Episode, "deploys">} episode */
  const membersOf = ({ incidents }) => incidents.map(({ id }) => incidentBy(id));
  const latestFirst = report.incidents.toSorted((a, b) => beganOf(b).localeCompare(beganOf(a)));

  /** @param {string} id */
  function incidentBy(id) {
    const incident = byId.get(id);
    if (!incident) throw new Error(`this report has no incident ${id}`);
    return incident;
  }

  return {
    report,
    status: async () => ({
      now: report.made,
      storage: { incidents: report.incidents.length },
      streams: report.streams,
      sources: [],
      sinks: [],
    }),
    activity: async (query) => ({
      streams: report.streams
        .filter(({ name }) => !query.stream || name === query.stream)
        .map(({ name, activity }) => ({ name, ...partOf(activity, query) })),
    }),
    deploys: async () => ({ deploys: [] }),
    async episodes(query) {
      const found = report.episodes.filter((episode) => matches(episode, membersOf(episode), query));
      const [episodes, next] = pageOf(found, query);
      const critical = found.filter(({ severity }) => severity === "critical").length;
      return {
        episodes: episodes.map((each) => ({ ...each, deploys: [], hits: hitsIn(membersOf(each), query.q) })),
        next,
        matching: { critical, warning: found.length - critical },
      };
    },
    async episode(id) {
      const episode = report.episodes.find((each) => each.id === id);
      if (!episode) throw new Error(`this report has no episode ${id}`);
      const incidents = episode.incidents.map((member) => ({ ...member, ...incidentBy(member.id) }));
      return { ...episode, incidents, deploys: [] };
    },
    async incidents(query) {
      const found = latestFirst.filter((incident) => matches(incident, [incident], query));
      const [incidents, next] = pageOf(found, query);
      return {
        incidents,
        next,
        matching: query.count ? found.length : undefined,
        stored: report.incidents.length,
      };
    },
    incident: async (id) => incidentBy(id),
    similar: async (id) => ({
      incidents: incidentBy(id).similar.map((near) => ({ ...incidentBy(near.id), ...near })),
    }),
    async patterns({ stream, new_since: newSince, q, limit }) {
      const streams = report.streams.filter(
        ({ name }) => !stream || name === stream || name.startsWith(`${stream}/`),
      );
      const lacking = streams.reduce((sum, { patterns, commonest }) => sum + patterns - commonest.length, 0);
      return {
        patterns: streams
          .flatMap(({ name, commonest }) => commonest.map((pattern) => ({ ...pattern, stream: name })))
          .filter(({ pattern, example }) => matchesSearch(q, [pattern, example]))
          .filter((pattern) => !(Date.parse(pattern.first_seen) < timeOf(newSince)))
          .sort((a, b) => b.count - a.count)
          .slice(0, Number(limit)),
        notes:
          lacking > 0
            ? [
                `This report has no room for the ${number(lacking)} rarest patterns, so new ones may be missing.`,
              ]
            : [],
      };
    },
  };
}
