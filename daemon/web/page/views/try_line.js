// Paste a line and see how it would be scored. The line stays out of the address, since it may hold a secret.

import { explain } from "../data/daemon.js";
import { badge, capitalised, card, el, fill, messageOf } from "../parts/dom.js";
import { contributions, routineCard } from "../parts/evidence.js";
import { Fields, busiest, streamChoices } from "../parts/fields.js";
import { wholeRecord } from "../parts/log_text.js";

const TYPING_PAUSE_MS = 200;

/** @param {Explanation} explanation */
function result(explanation) {
  const { anomalous, reason, label } = explanation;
  const tone = anomalous ? "critical" : "good";
  return [
    el(
      `section.card.hero.${tone}`,
      el(
        "div.title",
        badge(anomalous ? "would alert" : "would not alert", tone),
        el("b", capitalised(reason)),
        label && badge(`class ${label}`),
      ),
      wholeRecord(explanation),
    ),
    el(
      "div.columns.evidence",
      card("Its score", "The terms add up to the score", contributions(explanation)),
      routineCard(explanation),
    ),
  ];
}

/** @type {View} */
export async function tryLineView({ backend, query }) {
  const { streams } = await backend.status();
  query.stream ||= busiest(streams);
  const input = Object.assign(el("textarea.log"), {
    rows: 3,
    spellcheck: false,
    placeholder: "Paste a log line, with or without its header",
  });
  const output = Object.assign(el("div.stack"), { ariaLive: "polite" });
  let newest = 0;
  let timer = 0;

  async function update() {
    const turn = ++newest;
    const content =
      input.value.trim() &&
      (await explain(query.stream, input.value).then(result, (error) => el("p.problem", messageOf(error))));
    if (turn === newest) fill(output, content);
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  };
  setTimeout(() => input.focus());
  return el(
    "div.stack",
    el("header.heading", el("h1", "Try a line"), el("p.quiet", "Nothing is learned, stored or sent.")),
    el(
      "div.filters",
      el("label.wide", el("span", "Line"), input),
      new Fields(query, update).choice("Stream", "stream", streamChoices(streams)),
    ),
    output,
  );
}
