// Answers the views' questions from the data inside a report, as the daemon would.

import { ageInMs } from "../parts/format.js";

/** @param {string} text @param {string} part */
const holds = (text, part = "") => text.toLowerCase().includes(part.toLowerCase());

/** @param {ReportData} report @returns {Backend} */
export function reportBackend(report) {
  const byId = new Map(report.incidents.map((incident) => [incident.id, incident]));
  const end = Math.max(...report.streams.map((stream) => Date.parse(stream.last_record ?? "") || -Infinity));

  /** An age counts back from the log's end. NaN, which fails every comparison, if there is no value. */
  const timeOf = (value = "") => end - ageInMs(value) || Date.parse(value);

  /** @param {Incident} incident @param {Query} query */
  const matches = (incident, { stream, kind, state, since, until, q = "" }) =>
    (!stream || stream === incident.stream || incident.stream.startsWith(`${stream}/`)) &&
    (!kind || kind === incident.kind) &&
    (!state || state === incident.state) &&
    !(Date.parse(incident.last_seen) < timeOf(since)) &&
    !(Date.parse(incident.opened) > timeOf(until)) &&
    (incident.id.startsWith(q) || [incident, ...incident.others].some(({ text }) => holds(text, q)));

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
    activity: async ({ stream }) => ({
      streams: report.streams
        .filter(({ name }) => !stream || name === stream)
        .map(({ name, activity }) => ({ name, ...activity })),
    }),
    async incidents(query) {
      const found = report.incidents.filter((incident) => matches(incident, query));
      const first = Number(query.before) || 0;
      const next = first + Number(query.limit);
      return {
        incidents: found.slice(first, next),
        next: next < found.length ? next : undefined,
        stored: report.incidents.length,
      };
    },
    incident: async (id) => incidentBy(id),
    similar: async (id) => ({
      incidents: incidentBy(id).similar.map((near) => ({ ...incidentBy(near.id), ...near })),
    }),
    patterns: async ({ stream, new_since: newSince, q, limit }) => ({
      patterns: (report.streams.find(({ name }) => name === stream)?.commonest ?? [])
        .filter(
          (pattern) => holds(pattern.example, q) && !(Date.parse(pattern.first_seen) < timeOf(newSince)),
        )
        .slice(0, Number(limit)),
    }),
  };
}
