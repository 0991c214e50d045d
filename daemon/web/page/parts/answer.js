// Normal, anomaly or mute: each says beforehand what it will change, takes one key, and can be undone.

import { href } from "../app/route.js";
import { addMark, mute, previewMark, removeMark } from "../data/daemon.js";
import { button, capitalised, el, facts, fill, link, messageOf } from "../parts/dom.js";
import { select } from "../parts/fields.js";
import { counted, shortTime } from "../parts/format.js";
import { verdictBadge } from "../parts/incident_list.js";
import { bindKeys } from "../parts/keys.js";
import { Slot } from "../parts/live.js";
import { firstLine } from "../parts/log_text.js";

const MOST_LISTED = 20;

/** A mark on a surge or a silence may be about no line. @param {Mark} mark */
function effectOf({ verdict, texts }) {
  if (texts.length === 0) return "The answer is only recorded; alerts stay as they are.";
  const lines = texts.length > 1 ? `These ${texts.length} patterns` : "Lines like this";
  return `${lines} ${verdict === "normal" ? "stop alerting" : "always alert"}.`;
}

/** @param {string} label @param {string} key @param {() => unknown} action */
const keyButton = (label, key, action) =>
  Object.assign(button([label, Object.assign(el("kbd", key), { ariaHidden: "true" })], action), {
    ariaKeyShortcuts: key,
  });

/** @param {MarkPreview["covered"]} covered */
function coveredList(covered) {
  const rows = covered
    .slice(0, MOST_LISTED)
    .map(({ id, text, opened, whole, verdict }) =>
      el(
        "li",
        link(
          href(`incidents/${id}`),
          el(
            "div",
            el("div.log.summary", firstLine(text)),
            facts(shortTime(opened), !whole && "some of its lines", verdict && verdictBadge(verdict)),
          ),
        ),
      ),
    );
  return [
    el("ul.rows", rows),
    covered.length > rows.length && el("p.quiet", `And ${covered.length - rows.length} more.`),
  ];
}

/** @param {Content} content @param {string} [action] The label of a button that goes ahead. @returns {Promise<boolean>} */
function ask(content, action) {
  const dialog = el("dialog", content);
  const close = Object.assign(
    button(action ? "Cancel" : "Close", () => dialog.close()),
    { autofocus: true },
  );
  dialog.append(el("footer", close, action && button(action, () => dialog.close("yes"), "danger")));
  document.querySelector("main")?.firstElementChild?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** @param {string} id @param {Verdict} verdict @param {MarkPreview} preview */
function coverage(id, verdict, { covered, warning }) {
  const others = covered.filter((other) => other.id !== id);
  if (others.length === 0) return warning ? el("b.caution", warning) : "It covers no other incident.";
  const list = () => ask([el("h2", `Marking as ${verdict} also covers`), coveredList(others)]);
  return [
    "It also covers ",
    button(counted(others.length, "other incident"), list, "plain"),
    ". ",
    warning && el("b.caution", warning),
  ];
}

export class AnswerBar {
  #verdicts = new Slot();
  #muting = new Slot();
  #failure = Object.assign(el("p.failure"), { role: "alert" });
  element = Object.assign(el("section.answer", this.#verdicts.element, this.#muting.element, this.#failure), {
    ariaLabel: "Answer",
  });

  #length = Object.assign(
    select(
      [
        ["15m", "15 min"],
        ["1h", "1 hour"],
        ["4h", "4 hours"],
        ["1d", "1 day"],
      ],
      "1h",
    ),
    { ariaLabel: "Length of the mute" },
  );
  #busy = false;
  #mutedLast = false;
  /** @type {Incident} */ #incident;
  /** @type {string | undefined} */ #mutedUntil;
  #refresh;

  /** @param {Incident} incident @param {AbortSignal} signal @param {() => Promise<void>} refresh */
  constructor(incident, signal, refresh) {
    this.#incident = incident;
    this.#refresh = refresh;
    this.#length.onchange = () => this.#length.blur(); // Or it would take the next key.
    bindKeys(signal, {
      n: () => this.#mark("normal"),
      a: () => this.#mark("anomaly"),
      m: () => this.#setMute(!this.#mutedUntil),
      u: () => (this.#mutedLast && this.#mutedUntil ? this.#setMute(false) : this.#unmark()),
    });
  }

  /** @param {Incident} incident @param {string | undefined} mutedUntil */
  show(incident, mutedUntil) {
    this.#incident = incident;
    this.#mutedUntil = mutedUntil;
    this.#verdicts.showFor([incident.verdict, incident.others.length], () => this.#verdictChoices());
    this.#muting.show((until) => this.#muteOffer(until), mutedUntil);
  }

  #verdictChoices() {
    const { verdict } = this.#incident;
    return verdict ? this.#given(verdict) : [this.#offer("normal"), this.#offer("anomaly")];
  }

  /** A text that waits for the preview. @param {Verdict} verdict @param {(preview: MarkPreview) => Content} say */
  #previewed(verdict, say) {
    const text = el("span", "…");
    previewMark(this.#incident.id, verdict)
      .then(say, messageOf)
      .then((content) => fill(text, content));
    return text;
  }

  /** @param {Verdict} verdict */
  #offer(verdict) {
    const text = this.#previewed(verdict, (preview) => [
      effectOf(preview.mark),
      preview.mark.texts.length > 0 && el("span.preview", coverage(this.#incident.id, verdict, preview)),
    ]);
    return el(
      `div.choice.${verdict}`,
      keyButton(capitalised(verdict), verdict[0], () => this.#mark(verdict)),
      el("p", text),
    );
  }

  /** @param {Verdict} verdict */
  #given(verdict) {
    const text = el(
      "p",
      el("b", `Marked as ${verdict}. `),
      this.#previewed(verdict, ({ mark }) => effectOf(mark)),
    );
    return el(
      `div.choice.given.${verdict}`,
      keyButton("Undo", "u", () => this.#unmark()),
      Object.assign(text, { role: "status" }),
    );
  }

  /** @param {string | undefined} until */
  #muteOffer(until) {
    const stream = el("bdi", this.#incident.stream);
    if (!until) {
      return el(
        "div.choice",
        keyButton("Mute", "m", () => this.#setMute(true)),
        el("p", "No alerts from ", stream, " for ", this.#length),
      );
    }
    return el(
      "div.choice.muted",
      keyButton("Unmute", "m", () => this.#setMute(false)),
      el("p", el("b", stream, " is muted"), ` until ${shortTime(until)}.`),
    );
  }

  /** @param {Verdict} verdict */
  #mark(verdict) {
    const { id, mark } = this.#incident;
    if (mark) return;
    this.#change(async () => {
      const { warning, conflicts } = await previewMark(id, verdict);
      const lines = conflicts
        .slice(0, MOST_LISTED)
        .map(({ texts }) => el("p.log", firstLine(texts[0] ?? "")));
      if (warning && !(await ask([el("h2", warning), lines], `Mark as ${verdict}`))) return;
      await addMark(id, verdict);
      this.#mutedLast = false;
    });
  }

  #unmark() {
    const { mark } = this.#incident;
    if (mark) this.#change(() => removeMark(mark));
  }

  /** @param {boolean} on */
  #setMute(on) {
    this.#change(async () => {
      await mute(this.#incident.stream, on ? this.#length.value : "0s");
      this.#mutedLast = on;
    });
  }

  /** One at a time, so that a key pressed twice makes one mark. @param {() => Promise<unknown>} work */
  async #change(work) {
    if (this.#busy) return;
    this.#busy = true;
    this.element.ariaBusy = "true";
    fill(this.#failure);
    await work().catch((error) => fill(this.#failure, messageOf(error)));
    await this.#refresh();
    this.#busy = false;
    this.element.ariaBusy = "false";
  }
}
