// Normal, anomaly or mute, for one finding, pattern or line: each says beforehand what it will change, takes
// one key, and can be undone.

import { href } from "../app/route.js";
import { addMark, listMarks, mute, previewMark, removeMark } from "../data/daemon.js";
import { capitalised, el, link } from "../parts/dom.js";
import { Failure } from "../parts/failure.js";
import { findingHref } from "../parts/findings.js";
import { counted, shortTime } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { Slot, remembered } from "../parts/live.js";
import {
  Changes,
  ask,
  askAbout,
  coverage,
  itemsOf,
  keyButton,
  keylessSelect,
  muteLength,
  onceButton,
  otherLines,
  quoted,
  trafficOf,
} from "../parts/mark_preview.js";

const WHOLE_STREAM = "stream";

/** @param {Incident} incident @param {Finding[]} findings @returns {About} */
const aboutFindings = ({ id, stream }, findings) => ({
  stream,
  incident: id,
  findings: findings.map(({ subject }) => subject).join(),
});

/** Whether it was made on just that finding. @param {Mark} mark @param {About} about */
const isOwn = ({ incident, findings }, about) =>
  Boolean(incident) && incident === about.incident && findings.join() === about.findings;

/** @param {Mark} mark @param {About} about */
function originOf(mark, about) {
  if (isOwn(mark, about)) return undefined;
  const items = itemsOf(mark);
  return el(
    "span.preview.quiet",
    `From ${shortTime(mark.made)}, `,
    mark.incident &&
      mark.incident !== about.incident && [
        "in ",
        link(findingHref(mark.incident, mark.findings[0]), "another incident"),
        ", ",
      ],
    mark.episode && ["for ", link(href(`episodes/${mark.episode}`), "a whole episode"), ", "],
    items.length > 1
      ? `on ${items.length} findings, which are undone together.`
      : ["on ", el("bdi.log", items[0])],
  );
}

/** @param {MarkPreview} preview */
const othersNote = (preview) =>
  preview.other_lines.length > 0 &&
  onceButton(
    `And ${counted(preview.other_lines.length, "other kind")} of line.`,
    () => ask(otherLines(preview)),
    "plain",
  );

export class AnswerBar {
  #standing = new Slot();
  #verdicts = new Slot();
  #muting = new Slot();
  #several = new Slot();
  #length = muteLength();
  #scope = keylessSelect(
    "What to mute",
    [
      ["", "only this"],
      [WHOLE_STREAM, "the whole stream"],
    ],
    "",
  );

  /** @type {About} */ #about = { stream: "" };
  /** @type {Incident | undefined} */ #incident;
  /** @type {string | undefined} */ #streamMutedUntil;
  /** @type {Record<Verdict, MarkPreview> | undefined} Of #about. */ #previews;
  /** @type {ReturnType<typeof remembered<MarkPreview[]>>} */ #preview = remembered();
  #newest = 0;
  #mutedStreamLast = false;
  #failure;
  #changes;

  /** @param {AbortSignal} signal @param {() => Promise<unknown>} refresh Updates the view around it. */
  constructor(signal, refresh) {
    this.#failure = new Failure(signal);
    this.#changes = new Changes(this.#failure, () => refresh().then(() => this.show(this.#about)));
    const parts = [this.#standing, this.#verdicts, this.#muting, this.#several, this.#failure];
    this.element = Object.assign(
      el(
        "section.answer",
        parts.map(({ element }) => element),
      ),
      { ariaLabel: "Answer" },
    );
    bindKeys(signal, {
      n: () => this.#mark("normal"),
      a: () => this.#mark("anomaly"),
      m: () => this.#mute(),
      u: () =>
        this.#mutedStreamLast && this.#streamMutedUntil ? this.#unmuteStream() : this.#undo(this.#inForce[0]),
    });
  }

  /** @param {Incident} incident @param {Finding} finding @param {string | undefined} streamMutedUntil */
  showFinding(incident, finding, streamMutedUntil) {
    this.#incident = incident;
    this.#streamMutedUntil = streamMutedUntil;
    return this.show(aboutFindings(incident, [finding]));
  }

  /** @param {About} about */
  async show(about) {
    if (JSON.stringify(about) !== JSON.stringify(this.#about)) {
      this.#previews = undefined;
      this.#failure.clear();
    }
    this.#about = about;
    this.#draw();
    const turn = ++this.#newest;
    try {
      // A preview is costly, and changes with the marks and with which of them cover the findings.
      const { marks } = await listMarks(about.stream);
      const covering = this.#findings.map((finding) => finding.in_force?.id);
      const [normal, anomaly] = await this.#preview([about, marks.map(({ id }) => id), covering], () =>
        Promise.all([previewMark(about, "normal"), previewMark(about, "anomaly")]),
      );
      if (turn !== this.#newest) return;
      this.#previews = { normal, anomaly };
      this.#draw();
    } catch (error) {
      if (turn === this.#newest && !this.#previews) this.#failure.show(error);
    }
  }

  get #findings() {
    return this.#incident ? [this.#incident, ...this.#incident.others] : [];
  }

  get #inForce() {
    return this.#previews?.normal.in_force ?? [];
  }

  /** @param {Verdict} verdict */
  #isGiven(verdict) {
    return this.#inForce.some((mark) => mark.verdict === verdict && !mark.until);
  }

  #draw() {
    const key = [this.#about, this.#previews];
    const until = this.#streamMutedUntil;
    const isMuted = this.#inForce.some((mark) => mark.until);
    this.element.ariaBusy = String(this.#changes.busy || !this.#previews);
    this.#standing.showFor([key, until], () => [
      this.#inForce.map((mark) => this.#given(mark)),
      this.#alwaysNote(isMuted),
      until && this.#streamMute(until),
    ]);
    this.#verdicts.showFor(key, () => [this.#offer("normal"), this.#offer("anomaly")]);
    this.#muting.showFor([isMuted, Boolean(this.#incident)], () => this.#muteOffer(isMuted));
    const isAllNormal = this.#findings.every(
      ({ in_force: mark }) => mark?.verdict === "normal" && !mark.until,
    );
    this.#several.showFor(
      [this.#findings.length, isAllNormal],
      () => this.#findings.length > 1 && !isAllNormal && this.#offerForAll(),
    );
  }

  /** @param {Mark} mark */
  #given(mark) {
    const { until, verdict, effect } = mark;
    const overruled = !until && verdict === "normal" && this.#previews?.normal.always;
    const text = el(
      "p",
      el("b", until ? `Muted until ${shortTime(until)}. ` : `Marked as ${verdict}. `),
      overruled ? "It has no effect here. " : effect,
      originOf(mark, this.#about),
    );
    return el(
      `div.choice.given.${until ? "muted" : verdict}`,
      keyButton(until ? "Unmute" : "Undo", "u", () => this.#undo(mark)),
      Object.assign(text, { role: "status" }),
    );
  }

  /** @param {boolean} isMuted */
  #alwaysNote(isMuted) {
    const rule = this.#previews?.normal.always;
    return (
      rule &&
      !isMuted &&
      el(
        "p.note",
        "The always rule ",
        el("bdi.log", rule),
        " makes this line alert whatever is marked. Only a mute quiets it.",
      )
    );
  }

  /** @param {string} until */
  #streamMute(until) {
    return el(
      "div.choice.given.muted",
      onceButton("Unmute", () => this.#unmuteStream()),
      el("p", el("b", "All of ", el("bdi", this.#about.stream), " is muted"), ` until ${shortTime(until)}.`),
    );
  }

  /** @param {Verdict} verdict */
  #offer(verdict) {
    const isAnswered = this.#inForce.some((mark) => !mark.until && isOwn(mark, this.#about));
    if (isAnswered || this.#isGiven(verdict)) return undefined;
    const preview = this.#previews?.[verdict];
    const effect =
      verdict === "normal" && preview?.always ? "Lines like this would still alert." : preview?.mark.effect;
    return el(
      `div.choice.${verdict}`,
      keyButton(capitalised(verdict), verdict[0], () => this.#mark(verdict)),
      el(
        "p",
        preview
          ? [effect, el("span.preview", trafficOf(preview), coverage(preview), othersNote(preview))]
          : "…",
      ),
    );
  }

  /** @param {boolean} isMuted */
  #muteOffer(isMuted) {
    return el(
      "div.choice",
      keyButton("Mute", "m", () => this.#mute()),
      el(
        "p",
        "Quiet ",
        this.#incident ? this.#scope : "lines like this",
        isMuted ? " anew for " : " for ",
        this.#length,
      ),
    );
  }

  #offerForAll() {
    const markAll = () => this.#incident && this.#markAll(aboutFindings(this.#incident, this.#findings));
    return el(
      "p.several.quiet",
      "These answer only the finding shown above. ",
      onceButton(`Mark all ${this.#findings.length} as normal…`, markAll, "plain"),
    );
  }

  /** `about` is fixed before the question, so a finding that joins meanwhile is not marked. @param {About} about */
  #markAll(about) {
    this.#change(async () => {
      if (
        await askAbout("Mark all of these as normal?", await previewMark(about, "normal"), "Mark as normal")
      )
        await addMark(about, "normal");
    });
  }

  /** @param {Verdict} verdict */
  #mark(verdict) {
    const about = this.#about;
    if (this.#isGiven(verdict)) return;
    this.#change(async () => {
      if (await confirmed(await previewMark(about, verdict), `Mark as ${verdict}`))
        await addMark(about, verdict);
    });
  }

  /** @param {Mark | undefined} mark */
  #undo(mark) {
    if (mark) this.#change(() => removeMark(mark.id));
  }

  #mute() {
    const isWhole = this.#scope.value === WHOLE_STREAM;
    const about = isWhole ? { stream: this.#about.stream } : this.#about;
    this.#change(async () => {
      await mute(about, this.#length.value);
      this.#mutedStreamLast = isWhole;
    });
  }

  #unmuteStream() {
    this.#change(() => mute({ stream: this.#about.stream }, "0s"));
  }

  /** @param {() => Promise<unknown>} work */
  #change(work) {
    this.#changes.make(this.element, () => {
      this.#mutedStreamLast = false;
      return work();
    });
  }
}

/** Asks first only if it has a warning, or covers other lines. @param {MarkPreview} preview @param {string} action */
async function confirmed(preview, action) {
  const { warning, conflicts } = preview;
  if (warning) return ask([el("h2", warning), quoted(conflicts.map(({ text }) => text))], action);
  return preview.other_lines.length === 0 || askAbout(`${action}?`, preview, action);
}
