// Every answer that is in force, so that none hides alerts unnoticed.

import { href } from "../app/route.js";
import { listMarks, mute, removeDeploy, removeMark } from "../data/daemon.js";
import { markBadge } from "../parts/badges.js";
import { card, el, emptyState, facts, link } from "../parts/dom.js";
import { Failure } from "../parts/failure.js";
import { findingHref } from "../parts/findings.js";
import { counted, deployLabel, number, shortTime } from "../parts/format.js";
import { Slot, keepFresh } from "../parts/live.js";
import { itemsOf, onceButton, quoted } from "../parts/mark_preview.js";

const MOST_SHOWN = 500;
const MOST_DEPLOYS = 20;
const MOST_ITEMS = 5;

/** @type {View} */
export async function marksView(context) {
  const list = new Slot();
  const releases = new Slot();
  const failure = new Failure(context.signal);

  /** @param {string} label @param {() => Promise<unknown>} change */
  const action = (label, change) =>
    onceButton(label, async () => {
      failure.clear();
      await change().catch((error) => failure.show(error));
      await refresh();
    });

  /** @param {Mark} mark */
  function markRow(mark) {
    const { id, stream, streams = [stream], made, episode, incident, findings, until, effect } = mark;
    const items = itemsOf(mark);
    return el(
      "li",
      el(
        "div",
        quoted(items.slice(0, MOST_ITEMS)),
        facts(
          markBadge(mark),
          items.length > MOST_ITEMS && `and ${items.length - MOST_ITEMS} more`,
          streams.length > 1 ? counted(streams.length, "stream") : el("bdi", stream),
          shortTime(made),
          episode && link(href(`episodes/${episode}`), "episode"),
          incident && link(findingHref(incident, findings[0]), "incident"),
          effect,
        ),
      ),
      action(until ? "Unmute" : "Undo", () => removeMark(id)),
    );
  }

  /** @param {string[]} muted A stream and the end of its mute. */
  const muteRow = ([stream, until]) =>
    el(
      "li",
      el("div", "All of ", el("bdi", stream), facts(markBadge({ verdict: "normal", until }))),
      action("Unmute", () => mute({ stream }, "0s")),
    );

  /** @param {Mark[]} marks @param {string[][]} mutes */
  function results(marks, mutes) {
    if (marks.length + mutes.length === 0)
      return emptyState(
        "No marks or mutes",
        "Answer an episode, a finding, a pattern or a line, and it is listed here.",
      );
    return [
      el("section.card.flush", el("ul.marks", mutes.map(muteRow), marks.slice(0, MOST_SHOWN).map(markRow))),
      marks.length > MOST_SHOWN &&
        facts(`The newest ${MOST_SHOWN} of ${number(marks.length)}; “oddline mark list” shows all.`),
    ];
  }

  /** @param {Deploy} deploy */
  const deployRow = (deploy) =>
    el(
      "li",
      el(
        "div",
        el("bdi", deployLabel(deploy)),
        facts(
          shortTime(deploy.time),
          el("bdi", deploy.stream ?? "all streams"),
          link(
            href("patterns", { new_since: deploy.time, stream: deploy.stream ?? "" }),
            "Patterns since this deploy",
          ),
        ),
      ),
      action("Remove", () => removeDeploy(deploy.id)),
    );

  /** @param {Deploy[]} deploys */
  const deploysCard = (deploys) =>
    deploys.length > 0 &&
    card(
      "Deploys",
      deploys.length > MOST_DEPLOYS && `The newest ${MOST_DEPLOYS}; “oddline deploy --list” shows all.`,
      el("ul.releases", deploys.slice(0, MOST_DEPLOYS).map(deployRow)),
    );

  const load = () => Promise.all([listMarks(), context.backend.status(), context.backend.deploys()]);
  const refresh = await keepFresh(context, load, ([{ marks }, { streams }, { deploys }]) => {
    releases.show(deploysCard, deploys);
    list.show(
      results,
      marks,
      streams.flatMap(({ name, muted_until: until }) => (until ? [[name, until]] : [])),
    );
  });
  return el("div.stack", el("h1", "Marks and mutes"), failure.element, list.element, releases.element);
}
