// Is anything wrong? Problems, recent incidents, and each stream's volume.

import { href } from "../app/route.js";
import { rateChart, ratesOf } from "../parts/charts.js";
import { badge, card, el, facts, link } from "../parts/dom.js";
import { ago, counted, number, shortTime } from "../parts/format.js";
import { incidentList } from "../parts/incident_list.js";
import { Slot, keepFresh, remembered } from "../parts/live.js";

const MOST_RECENT = "5";
const MOST_MARKED = 300;
const STREAMS_AT_FIRST = 12;

/** @param {Status} status @returns {[string, string][]} What is unhealthy, and how. */
function problemsOf(status) {
  /** @type {[string, string | undefined][]} */
  const all = [
    ["Storage", status.storage.problem],
    ["Reload refused", status.reload_problem],
  ];
  for (const { name, problem } of status.streams) all.push([`Stream ${name}`, problem]);
  for (const { name, problem } of status.sources) all.push([`Source ${name}`, problem]);
  for (const { name, problem } of status.sinks) all.push([`Sink ${name}`, problem]);
  if (!all.some(([, problem]) => problem)) all.push(["Not ready", status.not_ready]);
  return all.flatMap(([what, problem]) => (problem ? [[what, problem]] : []));
}

/** @param {[string, string][]} problems */
const problemList = (problems) =>
  problems.map(([what, problem]) => el("p.problem", el("b", el("bdi", what), ": "), el("bdi", problem)));

/** @param {Status} status @returns {[string, string]} A sentence and its tone. */
function verdictOn(status) {
  const open = status.streams.reduce((sum, stream) => sum + stream.open_incidents, 0);
  const heard = status.streams.filter(({ records }) => records > 0);
  if (open > 0) return [counted(open, "open incident"), "critical"];
  if (problemsOf(status).length > 0) return ["oddline needs attention", "warning"];
  if (heard.length === 0) return ["Waiting for the first line", "neutral"];
  return heard.every(({ state }) => state === "learning")
    ? ["Learning what is routine", "neutral"]
    : ["No open incidents", "good"];
}

/** @param {Status} status */
function liveHeading(status) {
  const [sentence, tone] = verdictOn(status);
  const records = status.streams.reduce((sum, stream) => sum + stream.records, 0);
  return el(
    "header.heading",
    el("div.title", el(`i.dot.${tone}`), el("h1", sentence)),
    facts(
      counted(status.streams.length, "stream"),
      counted(records, "record"),
      `${counted(status.storage.incidents, "incident")} stored`,
    ),
  );
}

/** @param {ReportData} report */
function reportHeading({ incident_count: count, incidents, lines, files, made, streams }) {
  const unsettled = streams.filter(({ state, records }) => state === "learning" && records > 0).length;
  const subject = streams.length === 1 ? "The input" : `${unsettled} of the streams`;
  return el(
    "header.heading",
    el("h1", `${counted(count, "incident")} in ${counted(lines, "line")}`),
    facts(
      files.length > 3 ? counted(files.length, "file") : files.join(", "),
      `scanned ${shortTime(made)}`,
      count > incidents.length && el("b", `only the last ${number(incidents.length)} are in this report`),
    ),
    unsettled > 0 &&
      el("p.problem", `${subject} ended before oddline had learned what is routine, so it was not judged.`),
  );
}

/** @param {Incident[]} open @param {Incident[]} recent */
function incidentsCard(open, recent) {
  const shown = [...open, ...recent.filter(({ state }) => state !== "open")].slice(0, Number(MOST_RECENT));
  return (
    shown.length > 0 && card("Latest incidents", link(href("incidents"), "See all"), incidentList(shown))
  );
}

/** A stream's numbers change all the time, and its chart once a minute, so they are drawn apart. */
class StreamCard {
  summary = new Slot();
  chart = new Slot();
  element = el("section.card.stream", this.summary.element, this.chart.element);

  /** @param {StreamStatus} stream @param {Activity | undefined} activity @param {Incident[]} incidents @param {string} [now] */
  show(stream, activity, incidents, now) {
    const { name, last_record: last } = stream;
    this.summary.show(streamSummary, stream, last && (now ? ago(last, now) : shortTime(last)));
    const points = activity ? ratesOf(activity) : [];
    const markers = incidents
      .filter((incident) => incident.stream === name && Date.parse(incident.opened) >= points[0]?.x)
      .map(({ id, opened, severity, text }) => ({ id, opened, severity, text }));
    this.chart.showFor([points, markers], () =>
      points.length > 0
        ? rateChart({ points, markers, label: `Records a minute in ${name}` })
        : el("p.quiet.no-chart", last ? "No lines in the last week." : "No lines yet."),
    );
  }
}

/** @param {StreamStatus} stream @param {string | undefined} lastHeard */
function streamSummary(
  { name, state, records, patterns, open_incidents: open, muted_until: mutedUntil },
  lastHeard,
) {
  return [
    el(
      "div.title",
      el("h2", link(href("incidents", { stream: name }), el("bdi", name))),
      badge(state, state === "watching" ? "good" : "neutral"),
      open > 0 && badge(`${open} open`, "critical"),
      mutedUntil && badge(`muted until ${shortTime(mutedUntil)}`, "warning"),
    ),
    facts(
      counted(records, "record"),
      link(href("patterns", { stream: name }), counted(patterns, "pattern")),
      lastHeard && `last line ${lastHeard}`,
    ),
  ];
}

/** @param {Status["sources"]} sources @param {Status["sinks"]} sinks */
function plumbing(sources, sinks) {
  /** @param {{name: string, problem?: string}} part @param {...Content} numbers */
  const row = ({ name, problem }, ...numbers) =>
    el(
      "li",
      el("bdi", name),
      facts(...numbers),
      problem ? badge("failing", "critical") : badge("healthy", "good"),
    );
  /** @param {string} title @param {Node[]} rows */
  const list = (title, rows) =>
    card(title, "", rows.length > 0 ? el("ul.plumbing", rows) : el("p.quiet", "None is configured."));
  return el(
    "div.columns",
    list(
      "Sources",
      sources.map((source) => row(source, counted(source.lines, "line"))),
    ),
    list(
      "Sinks",
      sinks.map((sink) =>
        row(
          sink,
          `${number(sink.delivered)} delivered`,
          sink.backlog > 0 && `${number(sink.backlog)} waiting`,
          sink.dropped > 0 && el("b", `${number(sink.dropped)} dropped`),
        ),
      ),
    ),
  );
}

/** What each Kafka source has been assigned. @param {Status["sources"]} sources */
function partitionCards(sources) {
  /** @param {KafkaGroup["partitions"][number]} partition */
  const row = ({ stream, state, restored, lag, problem }) =>
    el(
      "li",
      el("bdi", stream),
      facts(
        state === "restoring" && `${Math.floor(restored * 100)}% restored`,
        lag !== undefined && `${counted(lag, "message")} behind`,
      ),
      badge(state, problem ? "critical" : state === "reading" ? "good" : "neutral"),
    );
  return sources.flatMap(({ kafka }) =>
    kafka
      ? card(
          `Partitions of ${kafka.topic}`,
          `Assigned to this instance by group ${kafka.group}`,
          kafka.partitions.length > 0
            ? el("ul.plumbing", kafka.partitions.map(row))
            : el("p.quiet", "None at the moment."),
        )
      : [],
  );
}

/** Those with open incidents, then the busiest. An empty parent of keyed streams says nothing. @param {StreamStatus[]} streams */
function worthShowing(streams) {
  return streams
    .filter(({ name, records }) => records > 0 || !streams.some((other) => other.name.startsWith(`${name}/`)))
    .sort((a, b) => Math.sign(b.open_incidents) - Math.sign(a.open_incidents) || b.records - a.records);
}

/** @type {View} */
export async function overviewView(context) {
  const { backend, query } = context;
  const { report } = backend;
  const [head, problems, latest, grid, note, parts, partitions] = Array.from({ length: 7 }, () => new Slot());
  /** @type {Map<string, StreamCard>} */
  const cards = new Map();
  /** @type {ReturnType<typeof remembered<Awaited<ReturnType<Backend["incidents"]>>>>} */
  const rememberedMarkers = remembered();

  async function load() {
    const [status, activity, recent] = await Promise.all([
      backend.status(),
      backend.activity({}),
      backend.incidents({ limit: MOST_RECENT }),
    ]);
    const anyOpen = status.streams.some((stream) => stream.open_incidents > 0);
    const open = anyOpen ? (await backend.incidents({ state: "open", limit: MOST_RECENT })).incidents : [];
    const key = recent.incidents.map(({ id, severity }) => [id, severity]);
    const marked = await rememberedMarkers(key, () => backend.incidents({ limit: String(MOST_MARKED) }));
    return { status, activity, recent: recent.incidents, open, marked };
  }

  await keepFresh(context, load, ({ status, activity, recent, open, marked }) => {
    head.showFor(status, () => (report ? reportHeading(report) : liveHeading(status)));
    problems.show(problemList, problemsOf(status));
    latest.show(incidentsCard, open, recent);
    if (!report) parts.show(plumbing, status.sources, status.sinks);
    partitions.show(partitionCards, status.sources);

    const streams = worthShowing(status.streams);
    const shown = query.streams === "all" ? streams : streams.slice(0, STREAMS_AT_FIRST);
    const elements = shown.map((stream) => {
      const streamCard = cards.get(stream.name) ?? new StreamCard();
      cards.set(stream.name, streamCard);
      streamCard.show(
        stream,
        activity.streams.find(({ name }) => name === stream.name),
        marked.incidents,
        report ? undefined : status.now,
      );
      return streamCard.element;
    });
    grid.showFor(
      shown.map(({ name }) => name),
      () => el("div.streams", elements),
    );
    note.showFor([streams.length, marked.next === undefined], () =>
      facts(
        `Charts show records a minute for up to a week, and ${marked.next === undefined ? "each incident as a dot" : `the newest ${MOST_MARKED} incidents as dots`}.`,
        shown.length < streams.length &&
          link(href("", { streams: "all" }), `Show all ${streams.length} streams`),
      ),
    );
  });
  return el(
    "div.stack",
    [head, problems, latest, grid, note, parts, partitions].map((slot) => slot.element),
  );
}
