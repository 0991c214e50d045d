// Paste a line and see how it would be scored. The line stays out of the address, since it may hold a secret.

import { Undecided, explain } from "../data/daemon.js";
import { AnswerBar } from "../parts/answer.js";
import { badge, button, capitalised, card, el, fill, messageOf } from "../parts/dom.js";
import { contributions, meaningCard, routineCard } from "../parts/evidence.js";
import { whenBack } from "../parts/failure.js";
import { Fields, busiest, streamChoices } from "../parts/fields.js";
import { wholeRecord } from "../parts/log_text.js";

const TYPING_PAUSE_MS = 200;
/** @type {Record<Severity, string>} */
const OUTCOMES = {
  critical: "would be a page",
  warning: "would be a ticket",
  info: "would be noted as info",
};

/** @param {Explanation} explanation */
function verdictCard(explanation) {
  const { anomalous, reason, label, severity = "critical", stream, verdict } = explanation;
  const tone = anomalous ? severity : "good";
  const outcome = anomalous ? OUTCOMES[severity] : "would not alert";
  return el(
    `section.card.hero.${tone}`,
    el(
      "div.title",
      badge(outcome, tone),
      el("b", capitalised(reason)),
      label && badge(`class ${label}`),
      el("span.quiet", "in ", el("bdi", stream)),
    ),
    wholeRecord(explanation),
    anomalous && verdict && el("p.quiet", verdict),
  );
}

/** @param {Explanation} explanation */
function evidence(explanation) {
  const watched = explanation.watched.map((sentence) => el("li", sentence));
  return el(
    "div.columns.evidence",
    card("Its score", "The terms add up to the score", contributions(explanation)),
    el(
      "div.stack",
      card(
        "What is watched in it",
        "",
        watched.length > 0
          ? el("ul.watched", watched)
          : el("p.quiet", "No rate, value or id in such lines has a usual range yet."),
      ),
      meaningCard(explanation),
      routineCard(explanation),
    ),
  );
}

/** @type {View} */
export async function tryLineView({ backend, query, signal }) {
  const { streams } = await backend.status();
  query.stream ||= busiest(streams).split("/")[0]; // That sends a line on by its key.
  const input = Object.assign(el("textarea.log"), {
    rows: 3,
    spellcheck: false,
    placeholder: "Paste a log line, with or without its header",
  });
  const output = Object.assign(el("div.stack"), { ariaLive: "polite" });
  let newest = 0;
  let timer = 0;

  const answer = new AnswerBar(signal, update);

  async function update() {
    const turn = ++newest;
    const text = input.value;
    try {
      const explanation = text.trim() && (await explain(query.stream, text));
      if (turn !== newest) return;
      if (!explanation) return fill(output);
      // A key that no line has had yet has no stream to hold a mark.
      const exists = (await backend.status()).streams.some(({ name }) => name === explanation.stream);
      if (turn !== newest) return;
      if (exists) answer.show({ stream: explanation.stream, text });
      fill(output, verdictCard(explanation), exists && answer.element, evidence(explanation));
    } catch (error) {
      if (turn !== newest) return;
      if (error instanceof Undecided) return fill(output, question(error.streams));
      fill(output, el("p.problem", messageOf(error)));
      whenBack(error, signal, update);
    }
  }

  const streamField = new Fields(query, update).choice("Stream", "stream", streamChoices(streams));

  /** @param {string[]} names */
  function question(names) {
    /** @param {string} name */
    function choose(name) {
      query.stream = name;
      Object.assign(streamField.querySelector("select") ?? {}, { value: name });
      update();
    }
    return card(
      "Which stream would it come to?",
      "The line itself does not say",
      el(
        "div.title",
        names.map((name) => button(el("bdi", name), () => choose(name))),
      ),
    );
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  };
  setTimeout(() => input.focus());
  return el(
    "div.stack",
    el(
      "header.heading",
      el("h1", "Try a line"),
      el("p.quiet", "Nothing is learned, stored or sent, unless you mark it."),
    ),
    el("div.filters", el("label.wide", el("span", "Line"), input), streamField),
    output,
  );
}
