// What a mark would do, in words, and the dialogs that list more of it.

import { markBadge } from "../parts/badges.js";
import { button, el, facts, link } from "../parts/dom.js";
import { select } from "../parts/fields.js";
import { findingHref } from "../parts/findings.js";
import { counted, number, shortTime } from "../parts/format.js";
import { firstLine } from "../parts/log_text.js";

const MOST_LISTED = 20;
// A mark is about the message, which on a phone would have no room after these.
const TIME_AND_SENDER = /^\[?(\d{4}-\d\d-\d\d[T ]|\w{3} +\d+ )\d\d:\d\d\S* (\S+ [\w./-]+(\[\d+\])?: )?/;

/**
 * A button that takes a double click as one. What lies under the second click may be another button by then.
 * @param {Content} label @param {() => unknown} action
 */
export function onceButton(label, action, className = "") {
  /** @type {HTMLButtonElement} */
  const control = button(label, action, className);
  control.onclick = (event) => event.detail > 1 || action();
  return control;
}

/** @param {string} label @param {string} key @param {() => unknown} action */
export const keyButton = (label, key, action) =>
  Object.assign(onceButton([label, Object.assign(el("kbd", key), { ariaHidden: "true" })], action), {
    ariaKeyShortcuts: key,
  });

/** It gives up the focus once it is set, or it would take the next key. @param {string} label @param {[string, string][]} choices @param {string} value */
export function keylessSelect(label, choices, value) {
  const control = Object.assign(select(choices, value), { ariaLabel: label });
  control.onchange = () => control.blur();
  return control;
}

export const muteLength = () =>
  keylessSelect(
    "Length of the mute",
    [
      ["15m", "15 min"],
      ["1h", "1 hour"],
      ["4h", "4 hours"],
      ["1d", "1 day"],
    ],
    "1h",
  );

/** @param {Content} content @param {string} [action] The label of a button that goes ahead. @returns {Promise<boolean>} */
export function ask(content, action) {
  const dialog = el("dialog", content);
  const close = Object.assign(
    onceButton(action ? "Cancel" : "Close", () => dialog.close()),
    { autofocus: true },
  );
  dialog.append(el("footer", close, action && onceButton(action, () => dialog.close("yes"), "danger")));
  document.querySelector("main")?.firstElementChild?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** The lines and findings that it is about. @param {Mark} mark */
export const itemsOf = ({ texts, subjects }) => [
  ...texts.map(firstLine),
  ...subjects.map(({ title }) => title),
];

/** @param {string[]} texts */
export const quoted = (texts) =>
  texts.map((text) => el("p.log.summary.quoted", firstLine(text).replace(TIME_AND_SENDER, "")));

/** @param {MarkPreview["covered"]} covered */
function coveredList(covered) {
  const rows = covered
    .slice(0, MOST_LISTED)
    .map(({ id, subject, text, opened, whole, verdict }) =>
      el(
        "li",
        link(
          findingHref(id, subject),
          el(
            "div",
            el("div.log.summary", firstLine(text)),
            facts(shortTime(opened), !whole && "some of its findings", verdict && markBadge({ verdict })),
          ),
        ),
      ),
    );
  return [
    el("ul.rows", rows),
    covered.length > rows.length && el("p.quiet", `And ${covered.length - rows.length} more.`),
  ];
}

/** @param {MarkPreview} preview */
export function trafficOf({ mark, traffic: { records, share } }) {
  if (mark.texts.length === 0) return "Its line is not marked. ";
  if (records === 0) return "No record so far is like it. ";
  return `It matches ${counted(records, "record")} so far, ${number(100 * share)}% of the stream. `;
}

/** @param {MarkPreview} preview */
export function coverage({ mark, covered, warning }) {
  const others = covered.filter(({ id, episode }) => id !== mark.incident && episode !== mark.episode);
  const noun = mark.incident || mark.episode ? "other incident" : "stored incident";
  const list = () =>
    ask([
      el("h2", `${mark.until ? "The mute" : `Marking as ${mark.verdict}`} also covers`),
      coveredList(others),
    ]);
  return [
    others.length > 0
      ? ["It also covers ", button(counted(others.length, noun), list, "plain"), ". "]
      : `It covers no ${noun}. `,
    warning && el("b.caution", warning),
  ];
}

/** The other kinds of line that it would decide. @param {MarkPreview} preview */
export const otherLines = ({ other_lines: lines }) =>
  lines.length > 0 && [
    el("p", el("b", `It also covers ${counted(lines.length, "other kind")} of line:`)),
    quoted(lines.map(({ text }) => text)),
  ];

/** All of a preview, as the question whether to go ahead. @param {string} question @param {MarkPreview} preview @param {string} action */
export const askAbout = (question, preview, action) =>
  ask(
    [
      el("h2", question),
      el("p", preview.mark.effect),
      el("div.listed", quoted(itemsOf(preview.mark)), otherLines(preview)),
      el("p.quiet", trafficOf(preview), coverage(preview)),
    ],
    action,
  );

/** Makes one change at a time, so that a key pressed twice makes one mark, and says why one failed. */
export class Changes {
  busy = false;
  #failure;
  #settle;

  /** @param {import("../parts/failure.js").Failure} failure @param {() => Promise<unknown>} settle Shows the outcome. */
  constructor(failure, settle) {
    this.#failure = failure;
    this.#settle = settle;
  }

  /** @param {HTMLElement} place It is marked as busy meanwhile. @param {() => Promise<unknown>} work */
  async make(place, work) {
    if (this.busy || !place.isConnected) return;
    this.busy = true;
    place.ariaBusy = "true";
    this.#failure.clear();
    await work().catch((error) => this.#failure.show(error));
    await this.#settle();
    this.busy = false;
    place.ariaBusy = "false";
  }
}
