import { href } from "../app/route.js";
import { answerBadges, severityBadge } from "../parts/badges.js";
import { badge, el, facts, link } from "../parts/dom.js";
import { between, counted, duration, shortTime } from "../parts/format.js";
import { hitLinks } from "../parts/incident_list.js";

const MOST_STREAMS_NAMED = 4;

/** The headline as its cause, and its effects if it has any. @param {Episode} episode @returns {[string, string]} */
export function storyOf({ headline, streams }) {
  const joints = streams.flatMap((stream) => [`. Then ${stream}: `, `. Also ${stream}: `]);
  const at = Math.max(-1, ...joints.map((joint) => headline.lastIndexOf(joint)));
  return at < 0 ? [headline, ""] : [headline.slice(0, at), headline.slice(at + 2)];
}

/** Whether it goes on, or else how it ended. @param {Episode} episode */
export function stateBadge({ state, ending = "recovered" }) {
  if (state === "open") return badge("open", "strong");
  return badge(ending.replaceAll("_", " "), ending === "recovered" ? "good" : "neutral");
}

/** The last one before it began. @param {Episode} episode */
export const deployBefore = ({ deploys, began }) => deploys.findLast(({ time }) => between(time, began) >= 0);

/** @param {Episode} episode */
export function lasted({ began, last_seen: last, state }) {
  const length = between(began, last);
  return length >= 1000 && (state === "open" ? `${duration(length)} so far` : `lasted ${duration(length)}`);
}

/** @param {Episode} episode @param {string} typed What was searched for. */
function row(episode, typed) {
  const { id, severity, state, streams, incidents, began, ending, hits = [] } = episode;
  const [cause, effects] = storyOf(episode);
  const deploy = deployBefore(episode);
  const anchor = link(
    href(`episodes/${id}`),
    severityBadge(severity),
    el(
      "div",
      el("p.cause", cause),
      effects && el("p.effects", effects),
      facts(
        lasted(episode),
        streams.length > MOST_STREAMS_NAMED
          ? counted(streams.length, "stream")
          : el("bdi", streams.join(", ")),
        incidents.length > 1 && counted(incidents.length, "incident"),
        deploy && el("b", `${duration(between(deploy.time, began))} after a deploy`),
      ),
    ),
    el(
      "div.aside",
      el("time", shortTime(began)),
      (state === "open" || ending === "no_longer_watched") && stateBadge(episode),
      answerBadges(episode),
    ),
  );
  return el("li", anchor, hitLinks(hits, typed));
}

/** @param {Episode[]} episodes */
export const episodeList = (episodes, typed = "") =>
  el(
    "ul.rows.episodes",
    episodes.map((episode) => row(episode, typed)),
  );
