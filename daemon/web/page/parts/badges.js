// How severity and a person's answers look, in every list and heading.

import { badge } from "../parts/dom.js";
import { shortTime } from "../parts/format.js";

/** @type {Record<Severity, string>} */
export const SEVERITY_NAMES = { critical: "Page", warning: "Ticket", info: "Info" };

/** @param {Severity} severity */
export const severityBadge = (severity) =>
  Object.assign(badge(SEVERITY_NAMES[severity], `severity.${severity}`), { title: `Severity ${severity}` });

/** @param {Given} given */
export function answerBadge({ answer, whole, until }) {
  const words = until ? `muted until ${shortTime(until)}` : `marked ${answer}`;
  return badge(whole ? words : `partly ${words}`, answer);
}

/** @param {{verdict: Verdict, until?: string}} mark */
export const markBadge = ({ verdict, until }) =>
  answerBadge({ answer: until ? "muted" : verdict, whole: true, until });

/** @param {{answers?: Given[], muted?: boolean}} item An episode or an incident. */
export const answerBadges = ({ answers = [], muted }) => [
  muted && badge("muted, not sent"),
  answers.map(answerBadge),
];
