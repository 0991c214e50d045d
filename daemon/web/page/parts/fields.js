// Form fields that write into a query, and tell the view when they have.

import { el } from "../parts/dom.js";
import { MINUTE, deployLabel, shortTime } from "../parts/format.js";

const TYPING_PAUSE_MS = 200;
const PICK = "pick";

/** @param {[string, string][]} choices Values and their labels. @param {string} value */
export function select(choices, value) {
  const known = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value]];
  const options = known.map(([choice, label]) => Object.assign(el("option", label), { value: choice }));
  return Object.assign(el("select", options), { value });
}

/** @param {StreamStatus[]} streams @returns {[string, string][]} */
export const streamChoices = (streams) => streams.map(({ name }) => [name, name]);

/** The stream to show if none is named. @param {StreamStatus[]} streams */
export const busiest = (streams) => streams.toSorted((a, b) => b.records - a.records)[0]?.name ?? "";

export class Fields {
  /** @param {Query} query @param {() => void} onChange */
  constructor(query, onChange) {
    this.query = query;
    this.onChange = onChange;
  }

  /** @param {string} name @param {string} value */
  #set(name, value) {
    this.query[name] = value;
    this.onChange();
  }

  /** @param {string} label @param {string} name @param {[string, string][]} choices */
  choice(label, name, choices) {
    const control = Object.assign(select(choices, this.query[name] ?? ""), { ariaLabel: label });
    control.onchange = () => this.#set(name, control.value);
    return el("label", el("span", label), control);
  }

  /** @param {string} label @param {string} name @param {string} placeholder */
  search(label, name, placeholder) {
    const input = Object.assign(el("input"), { type: "search", value: this.query[name] ?? "", placeholder });
    let timer = 0;
    input.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => input.isConnected && this.#set(name, input.value), TYPING_PAUSE_MS);
    };
    return el("label.wide", el("span", label), input);
  }

  /**
   * An age such as "1h", or a picked time.
   * @param {string} label @param {string} name @param {string} unset What no value means.
   * @param {string} suffix What an age counts back from.
   * @param {{isEnd?: boolean, deploys?: Deploy[]}} more `isEnd` means a picked minute up to its last second.
   */
  time(label, name, unset, suffix, { isEnd = false, deploys = [] } = {}) {
    const value = this.query[name] ?? "";
    const picked =
      /^\d{4}-/.test(value) && !deploys.some(({ time }) => time === value) ? Date.parse(value) : NaN;
    /** @type {[string, string][]} */
    const ages = [
      ...deploys.map(
        (deploy) =>
          /** @type {[string, string]} */ ([
            deploy.time,
            `${deployLabel(deploy)}, ${shortTime(deploy.time)}`,
          ]),
      ),
      ["15m", `15 min ${suffix}`],
      ["1h", `1 h ${suffix}`],
      ["6h", `6 h ${suffix}`],
      ["1d", `1 day ${suffix}`],
      ["7d", `7 days ${suffix}`],
    ];
    const control = Object.assign(
      select([["", unset], ...ages, [PICK, "Pick a time…"]], picked ? PICK : value),
      { ariaLabel: label },
    );
    const input = Object.assign(el("input"), {
      type: "datetime-local",
      hidden: !picked,
      ariaLabel: `${label}: time`,
    });
    if (picked)
      input.value = new Date(picked - new Date(picked).getTimezoneOffset() * MINUTE)
        .toISOString()
        .slice(0, 16);
    input.max = "9999-12-31T23:59";
    control.onchange = input.onchange = () => {
      input.hidden = control.value !== PICK;
      const time = Date.parse(input.value) + (isEnd ? MINUTE - 1 : 0);
      this.#set(name, input.hidden ? control.value : input.value && new Date(time).toISOString());
    };
    return el("label", el("span", label), el("div.pair", control, input));
  }
}

/** @param {Backend} backend */
export const ageSuffix = (backend) => (backend.report ? "before the end" : "ago");
