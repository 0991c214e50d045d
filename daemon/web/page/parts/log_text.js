// Log lines, with the words that matter marked.

import { el } from "../parts/dom.js";

const LONGEST_HEADER = 160;
const LONG_MESSAGE = 200;
const LEAD_IN = 48; // Characters that a one-line summary keeps before its first marked word.

/** The header ends after "program[pid]: ". 0 if there is none. @param {Scored} scored */
function headerLength({ text, program }) {
  const at = program ? text.indexOf(` ${program}`) : -1;
  if (!program || at < 0 || at > LONGEST_HEADER) return 0;
  const end = at + 1 + program.length;
  const tail = /^(\[\d+\])?: /.exec(text.slice(end));
  return tail ? end + tail[0].length : 0;
}

/**
 * For each UTF-16 unit, whether it is in a term that gave a fair part of the score. In a surge or a silence
 * the words are not what is odd.
 * @param {Scored} scored
 */
function explainingUnits({ text, terms, rate }) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const strongest = Math.max(0, ...terms.map((term) => term.contribution));
  /** @type {boolean[]} */
  const explaining = Array(text.length).fill(false);
  for (const { span, contribution } of rate ? [] : terms) {
    if (!span || contribution <= 0 || contribution < strongest / 4) continue;
    const [begin, end] = span.map((offset) => decoder.decode(bytes.subarray(0, offset)).length);
    explaining.fill(true, begin, end);
  }
  for (let i = 1; i + 1 < text.length; ++i) {
    if (text[i] === " " && explaining[i - 1] && explaining[i + 1]) explaining[i] = true;
  }
  return explaining;
}

/** @param {string} text @param {boolean[]} explaining @param {number} begin @param {number} end */
function marked(text, explaining, begin, end) {
  const pieces = [];
  for (let from = begin, to = begin; from < end; from = to) {
    while (to < end && explaining[to] === explaining[from]) ++to;
    pieces.push(explaining[from] ? el("mark", text.slice(from, to)) : text.slice(from, to));
  }
  return pieces;
}

/** @param {string} text */
export const firstLine = (text) => text.split("\n", 1)[0];

/** The whole record: its header, its message in large, and any further lines. @param {Scored} scored */
export function wholeRecord(scored) {
  const { text } = scored;
  const explaining = explainingUnits(scored);
  const lineEnd = firstLine(text).length;
  const headerEnd = Math.min(headerLength(scored), lineEnd);
  return el(
    "div.log.record",
    el("div.header", marked(text, explaining, 0, headerEnd)),
    el(
      lineEnd - headerEnd > LONG_MESSAGE ? "div.message.long" : "div.message",
      marked(text, explaining, headerEnd, lineEnd),
    ),
    el("div.continuation", marked(text, explaining, lineEnd + 1, text.length)),
  );
}

/** The telling part of the record's first line. @param {Scored} scored */
export function recordSummary(scored) {
  const { text } = scored;
  const explaining = explainingUnits(scored);
  const end = firstLine(text).length;
  const headerEnd = headerLength(scored);
  const firstMark = explaining.slice(0, end).indexOf(true);
  const begin = Math.max(headerEnd, text.lastIndexOf(" ", Math.max(0, firstMark - LEAD_IN)) + 1);
  return el("div.log.summary", begin > headerEnd && "… ", marked(text, explaining, begin, end));
}

/**
 * The first line of `text`, with the words that `other` lacks marked. Those with digits differ as a rule, so
 * they do not count.
 * @param {string} text @param {string} other @param {"ins" | "del"} tag
 */
export function difference(text, other, tag) {
  const WORD = /([\p{L}\p{M}\p{N}_]+)/u;
  const shared = new Set(firstLine(other).split(WORD));
  const pieces = firstLine(text).split(WORD);
  return el(
    "div.log",
    pieces.map((piece, i) =>
      i % 2 === 1 && !shared.has(piece) && !/\d/.test(piece) ? el(tag, piece) : piece,
    ),
  );
}
