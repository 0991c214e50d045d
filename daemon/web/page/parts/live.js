// Keeps a view up to date without disturbing its reader.

import { el, fill, messageOf } from "../parts/dom.js";

const POLL_MS = 3000;

/** Says so while the newest attempt to update has failed. */
export const staleNotice = Object.assign(el("div.stale"), { role: "alert" });

/**
 * Draws what `load` gives: at once, and then every few seconds while the view is in sight. Of loads that
 * overlap, only the newest is drawn.
 * @template Data
 * @param {ViewContext} context @param {() => Promise<Data>} load @param {(data: Data) => void} draw
 * @returns {Promise<() => Promise<void>>} A function that updates now.
 */
export async function keepFresh({ backend, signal }, load, draw) {
  let newest = 0;
  let pending = 0;

  async function refresh() {
    const turn = ++newest;
    const isWanted = () => turn === newest && !signal.aborted;
    ++pending;
    try {
      const data = await load();
      if (!isWanted()) return;
      draw(data);
      fill(staleNotice);
    } catch (error) {
      if (isWanted()) fill(staleNotice, `${messageOf(error)} What you see may be out of date.`);
    } finally {
      --pending;
    }
  }

  draw(await load());
  if (backend.report || signal.aborted) return refresh;
  const poll = () => document.hidden || pending > 0 || refresh();
  const timer = setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    fill(staleNotice);
  });
  return refresh;
}

/** A place that is rebuilt only when its inputs change, so that a selection or an open list in it stays. */
export class Slot {
  element = el("div.slot");
  #shown = "";

  /**
   * @template {unknown[]} Inputs
   * @param {(...inputs: Inputs) => Content} build @param {Inputs} inputs
   */
  show(build, ...inputs) {
    this.showFor(inputs, () => build(...inputs));
  }

  /** @param {unknown} key Stands for all that `build` reads. @param {() => Content} build */
  showFor(key, build) {
    const shown = JSON.stringify(key);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const focused = this.element.querySelector("a:focus")?.getAttribute("href");
    fill(this.element, build());
    [...this.element.querySelectorAll("a")]
      .find((anchor) => anchor.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
  }
}

/**
 * For a costly question: asks again only when the key changes, or the last attempt failed.
 * @template Answer
 * @returns {(key: unknown, ask: () => Promise<Answer>) => Promise<Answer>}
 */
export function remembered() {
  /** @type {{key: string, answer: Answer} | undefined} */
  let last;
  return async (key, ask) => {
    if (last?.key !== JSON.stringify(key)) last = { key: JSON.stringify(key), answer: await ask() };
    return last.answer;
  };
}
