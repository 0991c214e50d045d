// The daemon's search, for a report, and what a list shows of a search's hits.

import { el } from "../parts/dom.js";
import { findingsOf } from "../parts/findings.js";

const LEAD_IN = 40; // Characters that a hit keeps before the first word that was found.

/** @param {string} text */
const folded = (text) => text.toUpperCase().toLowerCase();

/** Words in double quotes are one. @param {string} typed */
const wordsOf = (typed) =>
  [...typed.matchAll(/"([^"]+)"(?:\s|$)|(\S+)/g)].map(([, phrase, word]) => phrase ?? word);

/** @param {string[]} words @param {(string | undefined)[]} texts */
function missingFrom(words, texts) {
  const all = folded(texts.join("\n"));
  return words.filter((word) => !all.includes(folded(word)));
}

/**
 * Whether every word of `typed` is in one of the texts, or starts one of the ids.
 * @param {string | undefined} typed @param {(string | undefined)[]} texts @param {string[]} ids
 */
export const matchesSearch = (typed, texts, ids = []) =>
  !typed || missingFrom(wordsOf(typed), texts).every((word) => ids.some((id) => id.startsWith(folded(word))));

/** @param {Finding} finding */
const textsOf = ({ text, title, reason, level, program, host }) => [
  text,
  title,
  reason,
  level && `level=${level}`,
  program && `program=${program}`,
  host && `host=${host}`,
];

/** @param {Incident} incident */
export const searchedTexts = (incident) => [incident.stream, ...findingsOf(incident).flatMap(textsOf)];

/** The fewest findings, more or less, that show the words. @param {Incident[]} incidents @returns {Hit[]} */
export function hitsIn(incidents, typed = "") {
  const hits = [];
  for (let missing = wordsOf(typed); missing.length > 0;) {
    const words = missing;
    const [best] = incidents
      .flatMap((incident) =>
        findingsOf(incident).map((finding) => ({
          hit: { ...finding, incident: incident.id, stream: incident.stream },
          left: missingFrom(words, textsOf(finding)),
        })),
      )
      .sort((a, b) => a.left.length - b.left.length);
    if (best.left.length === missing.length) break;
    hits.push(best.hit);
    missing = best.left;
  }
  return hits;
}

/** The line of a hit that has most of the words, with those marked. @param {Hit} hit @param {string} typed */
export function hitLine({ title, text }, typed) {
  const words = wordsOf(typed);
  const [line] = [title, ...text.split("\n")].sort(
    (a, b) => missingFrom(words, [a]).length - missingFrom(words, [b]).length,
  );
  const anyWord = words.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|");
  const [start, ...rest] = line.split(new RegExp(`(${anyWord})`, "i"));
  return el(
    "div.log.summary",
    rest.length > 0 && start.length > LEAD_IN ? `… ${start.slice(-LEAD_IN)}` : start,
    rest.map((piece, i) => (i % 2 === 0 ? el("mark", piece) : piece)),
  );
}
