// Every string reaches the document through el(), as a text node.

// Control characters but tab and newline, line separators, and the marks that reorder text.
const HIDDEN = /(?![\t\n])[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Spells out the characters that could hide or disguise text. @param {string} text */
export function visible(text) {
  return text.replace(HIDDEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** @param {Content} content @returns {(Node | string)[]} */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  if (!content) return [];
  return [typeof content === "string" ? visible(content) : content];
}

/**
 * @template {string} Selector
 * @typedef {Selector extends `${infer Tag}.${string}` ? Tag : Selector} TagOf
 */

/**
 * @template {keyof HTMLElementTagNameMap | `${keyof HTMLElementTagNameMap}.${string}`} Selector
 * @param {Selector} selector A tag and its classes, such as "p.quiet.small".
 * @param {...Content} children
 * @returns {HTMLElementTagNameMap[TagOf<Selector> & keyof HTMLElementTagNameMap]}
 */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  element.append(...nodesOf(children));
  return /** @type {any} */ (element);
}

/** @param {Element} element @param {...Content} children */
export function fill(element, ...children) {
  element.replaceChildren(...nodesOf(children));
}

/** @param {string} href @param {...Content} children */
export function link(href, ...children) {
  return Object.assign(el("a", children), { href });
}

/** @param {Content} label @param {() => unknown} onclick */
export function button(label, onclick, className = "") {
  return Object.assign(el("button", label), { type: "button", onclick, className });
}

/** @param {string} label @param {string} tone One of the tones in common.css, perhaps after another class and a dot. */
export function badge(label, tone = "neutral") {
  return el(`span.badge.${tone}`, label);
}

/** @param {Content} title @param {Content} note @param {...Content} children */
export function card(title, note, ...children) {
  return el("section.card", el("header", el("h2", title), note && el("p.quiet", note)), children);
}

/** @param {string} title @param {...Content} paragraphs */
export function emptyState(title, ...paragraphs) {
  return el(
    "div.empty",
    el("h2", title),
    paragraphs.map((paragraph) => el("p.quiet", paragraph)),
  );
}

/** Short facts in a row. @param {...Content} items */
export function facts(...items) {
  return el(
    "div.facts",
    items.filter(Boolean).map((item) => el("span", item)),
  );
}

/** @param {string} title */
export function setTitle(title) {
  document.title = title ? `${visible(title)} · oddline` : "oddline";
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {unknown} error */
export const messageOf = (error) => `${capitalised(error instanceof Error ? error.message : String(error))}.`;
