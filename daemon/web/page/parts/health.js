// How the daemon itself is doing.

import { badge, card, el, facts } from "../parts/dom.js";
import { counted, number, shortTime } from "../parts/format.js";

/** @param {Status} status @returns {[string, string][]} What is unhealthy, and how. */
export function problemsOf(status) {
  /** @type {[string, string | undefined][]} */
  const all = [
    ["Storage", status.storage.problem],
    ["Memory", status.memory?.problem],
    ["Reload refused", status.reload_problem],
  ];
  for (const { name, problem } of status.streams) all.push([`Stream ${name}`, problem]);
  for (const { name, problem } of status.sources) all.push([`Source ${name}`, problem]);
  for (const { stream, problem } of status.sources.flatMap(({ kafka }) => kafka?.partitions ?? []))
    all.push([`Partition ${stream}`, problem]);
  for (const { name, problem } of status.sinks) all.push([`Sink ${name}`, problem]);
  if (!all.some(([, problem]) => problem)) all.push(["Not ready", status.not_ready]);
  return all.flatMap(([what, problem]) => (problem ? [[what, problem]] : []));
}

/** @param {[string, string][]} problems */
export const problemList = (problems) =>
  problems.map(([what, problem]) => el("p.problem", el("b", el("bdi", what), ": "), el("bdi", problem)));

/** @param {Status["sources"]} sources @param {Status["sinks"]} sinks */
export function plumbing(sources, sinks) {
  /** @param {{name: string, problem?: string}} part @param {Content} state @param {...Content} numbers */
  const row = ({ name, problem }, state, ...numbers) =>
    el("li", el("bdi", name), facts(...numbers), problem ? badge("failing", "critical") : state);
  /** @param {string} title @param {Node[]} rows */
  const list = (title, rows) =>
    card(title, "", rows.length > 0 ? el("ul.plumbing", rows) : el("p.quiet", "None is configured."));
  return el(
    "div.columns",
    list(
      "Sources",
      sources.map((source) =>
        row(
          source,
          source.state === "unread"
            ? badge("nothing read yet")
            : badge(source.state === "quiet" ? "nothing new since the start" : "reading", "good"),
          counted(source.lines, "line"),
        ),
      ),
    ),
    list(
      "Sinks",
      sinks.map((sink) =>
        row(
          sink,
          // A receiver can be vouched for only as of the last time that it took something.
          sink.last_delivery
            ? badge(`reached ${shortTime(sink.last_delivery)}`, "good")
            : badge("not reached yet"),
          `${number(sink.delivered)} delivered`,
          sink.backlog > 0 && `${number(sink.backlog)} waiting`,
          sink.dropped > 0 && el("b", `${number(sink.dropped)} dropped`),
        ),
      ),
    ),
  );
}

/** What each Kafka source has been assigned. @param {Status["sources"]} sources */
export function partitionCards(sources) {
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
