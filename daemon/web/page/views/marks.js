// Every answer that is in force, so that none hides alerts unnoticed.

import { href } from "../app/route.js";
import { listMarks, mute, removeMark } from "../data/daemon.js";
import { badge, button, el, emptyState, facts, fill, link, messageOf } from "../parts/dom.js";
import { counted, number, shortTime } from "../parts/format.js";
import { verdictBadge } from "../parts/incident_list.js";
import { Slot, keepFresh } from "../parts/live.js";
import { firstLine } from "../parts/log_text.js";

const MOST_SHOWN = 500;

/** @type {View} */
export async function marksView(context) {
  const list = new Slot();
  const failure = Object.assign(el("p.problem"), { role: "alert" });

  /** @param {string} label @param {() => Promise<unknown>} change */
  const action = (label, change) =>
    button(label, async () => {
      fill(failure);
      await change().catch((error) => fill(failure, messageOf(error)));
      await refresh();
    });

  /** @param {Mark} mark */
  const markRow = ({ id, texts, verdict, stream, made, incident }) =>
    el(
      "li",
      el(
        "div",
        el("div.log.summary", firstLine(texts[0] ?? "(a rate)")),
        facts(
          verdictBadge(verdict),
          stream,
          shortTime(made),
          texts.length > 1 && counted(texts.length, "pattern"),
          incident && link(href(`incidents/${incident}`), "incident"),
        ),
      ),
      action("Undo", () => removeMark(id)),
    );

  /** @param {string[]} muted A stream and the end of its mute. */
  const muteRow = ([stream, until]) =>
    el(
      "li",
      el("div", el("bdi", stream), facts(badge("muted", "warning"), `until ${shortTime(until)}`)),
      action("Unmute", () => mute(stream, "0s")),
    );

  /** @param {Mark[]} marks @param {string[][]} mutes */
  function results(marks, mutes) {
    if (marks.length + mutes.length === 0)
      return emptyState(
        "No marks or mutes",
        "Answer an incident with Normal, Anomaly or Mute, and it is listed here.",
      );
    return [
      el("section.card.flush", el("ul.marks", mutes.map(muteRow), marks.slice(0, MOST_SHOWN).map(markRow))),
      marks.length > MOST_SHOWN &&
        facts(`The newest ${MOST_SHOWN} of ${number(marks.length)}; “oddline mark list” shows all.`),
    ];
  }

  const load = () => Promise.all([listMarks(), context.backend.status()]);
  const refresh = await keepFresh(context, load, ([{ marks }, { streams }]) => {
    list.show(
      results,
      marks,
      streams.flatMap(({ name, muted_until: until }) => (until ? [[name, until]] : [])),
    );
  });
  return el("div.stack", el("h1", "Marks and mutes"), failure, list.element);
}
