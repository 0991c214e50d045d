// What the views need to know of an incident's findings.

import { href } from "../app/route.js";

/** @param {Incident} incident @returns {Finding[]} Strongest first. */
export const findingsOf = (incident) => [incident, ...incident.others];

/** Without the new lines that merely came during it. @param {Incident} incident */
export const troubleOf = (incident) =>
  findingsOf(incident).filter(
    (finding) => finding.pattern_severity !== "info" || incident.severity === "info",
  );

/** When its trouble began, which may be long before it was noticed. @param {Incident} incident */
export const beganOf = (incident) =>
  troubleOf(incident)
    .map(({ since }) => since)
    .sort()[0] ?? incident.opened;

/** @param {string} incident Its id. @param {string | undefined} subject */
export const findingHref = (incident, subject = "") => href(`incidents/${incident}`, { finding: subject });

/** Whether a count, a number or a session is the news, and the line only shows what was counted. @param {Scored} scored */
export const isMeasured = ({ rate, value, session }) => Boolean(rate ?? value ?? session);
