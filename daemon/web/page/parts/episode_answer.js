// "False alarm" and a mute for a whole episode. Each shows all that it will cover first, and has one undo.

import { addMark, mute, previewMark, previewMute, removeMark } from "../data/daemon.js";
import { el } from "../parts/dom.js";
import { Failure } from "../parts/failure.js";
import { findingsOf, isMeasured } from "../parts/findings.js";
import { shortTime } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { Slot } from "../parts/live.js";
import { Changes, askAbout, keyButton, muteLength } from "../parts/mark_preview.js";

/** All but the new lines that merely came during it. @param {WholeEpisode} episode */
const subjectsOf = ({ incidents }) =>
  incidents
    .flatMap(findingsOf)
    .filter((finding) => finding.pattern_severity !== "info" || isMeasured(finding))
    .map(({ subject }) => subject);

export class EpisodeAnswer {
  #standing = new Slot();
  #offers = new Slot();
  #length = muteLength();
  /** @type {About} It names the findings on the screen, so one that joins meanwhile is not answered unseen. */
  #about = { stream: "" };
  /** @type {Mark[]} Its own, newest first. */ #marks = [];
  #isDismissed = false;
  #changes;

  /** @param {AbortSignal} signal @param {() => Promise<unknown>} refresh Calls show(). */
  constructor(signal, refresh) {
    const failure = new Failure(signal);
    this.#changes = new Changes(failure, refresh);
    this.element = Object.assign(
      el("section.answer.whole", this.#standing.element, this.#offers.element, failure.element),
      {
        ariaLabel: "Answer",
      },
    );
    bindKeys(signal, {
      n: () => this.#dismiss(),
      m: () => this.#mute(),
      u: () => this.#undo(this.#marks[0]),
    });
  }

  /** @param {WholeEpisode} episode @param {Mark[]} marks Of all streams. */
  show(episode, marks) {
    this.#about = { stream: "", episode: episode.id, findings: subjectsOf(episode).join() };
    this.#marks = marks.filter((mark) => mark.episode === episode.id);
    this.#isDismissed = Boolean(episode.answers?.some(({ answer, whole }) => answer === "normal" && whole));
    this.#standing.showFor(this.#marks, () => this.#marks.map((mark) => this.#given(mark)));
    this.#offers.showFor(
      this.#isDismissed,
      () =>
        !this.#isDismissed && [
          el(
            "div.choice.normal",
            keyButton("False alarm", "n", () => this.#dismiss()),
            el("p", "This is normal, at this size."),
          ),
          el(
            "div.choice",
            keyButton("Mute", "m", () => this.#mute()),
            el("p", "Quiet it for ", this.#length),
          ),
        ],
    );
  }

  /** @param {Mark} mark */
  #given(mark) {
    const { until, verdict, effect } = mark;
    const standing = until
      ? `Muted until ${shortTime(until)}. `
      : verdict === "normal"
        ? "Marked as a false alarm. "
        : "Marked as an anomaly. ";
    return el(
      `div.choice.given.${until ? "muted" : verdict}`,
      keyButton(until ? "Unmute" : "Undo", "u", () => this.#undo(mark)),
      Object.assign(el("p", el("b", standing), effect), { role: "status" }),
    );
  }

  #dismiss() {
    const about = this.#about;
    if (this.#isDismissed) return;
    this.#changes.make(this.element, async () => {
      if (
        await askAbout("Was this a false alarm?", await previewMark(about, "normal"), "Mark as a false alarm")
      )
        await addMark(about, "normal");
    });
  }

  #mute() {
    const about = this.#about;
    const { value, selectedOptions } = this.#length;
    if (this.#isDismissed) return;
    this.#changes.make(this.element, async () => {
      if (
        await askAbout(
          "Mute this episode?",
          await previewMute(about, value),
          `Mute for ${selectedOptions[0].text}`,
        )
      )
        await mute(about, value);
    });
  }

  /** @param {Mark | undefined} mark */
  #undo(mark) {
    if (mark) this.#changes.make(this.element, () => removeMark(mark.id));
  }
}
