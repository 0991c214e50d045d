// The requests of docs/api.md. Paths are relative, so a proxy may put the page under any prefix.

import { queryText } from "../app/route.js";
import { signOut, token } from "../data/session.js";
import { withLocalTimes } from "../parts/format.js";

const TIMEOUT_MS = 30_000;
const UNAUTHORIZED = 401;
const FROM_A_PROXY = [502, 504];

export class Unreachable extends Error {
  message = "the daemon does not answer";
}

export class Unauthorized extends Error {}

/** The request must name one of `streams`. */
export class Undecided extends Error {
  /** @type {string[]} */
  streams = [];
}

export const isReachable = () =>
  fetch("healthz", { signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
    ({ status }) => !FROM_A_PROXY.includes(status),
    () => false,
  );

/**
 * @param {string} method @param {string} path @param {object} [body] @param {string} secret
 * @returns {Promise<any>} The answer. A refusal is thrown, as a sentence for the user.
 */
async function call(method, path, body, secret = token()) {
  const response = await fetch(`api/v1/${path}`, {
    method,
    headers: { Authorization: `Bearer ${secret}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Unreachable();
  });
  if (response.ok) return JSON.parse(await response.text(), withLocalTimes);
  if (FROM_A_PROXY.includes(response.status)) throw new Unreachable();
  if (response.status === UNAUTHORIZED && secret === token()) signOut();
  const refusal = await response.json().catch(() => ({}));
  const message = refusal.error ?? `the answer was HTTP ${response.status}`;
  if (refusal.streams) throw Object.assign(new Undecided(message), { streams: refusal.streams });
  throw response.status === UNAUTHORIZED ? new Unauthorized(message) : new Error(message);
}

/** @type {Backend} */
export const daemon = {
  status: () => call("GET", "status"),
  activity: (query) => call("GET", `activity${queryText(query)}`),
  deploys: () => call("GET", "deploys"),
  episodes: (query) => call("GET", `episodes${queryText(query)}`),
  episode: (id) => call("GET", `episodes/${encodeURIComponent(id)}`),
  incidents: (query) => call("GET", `incidents${queryText(query)}`),
  incident: (id) => call("GET", `incidents/${encodeURIComponent(id)}`),
  similar: (id) => call("GET", `incidents/${encodeURIComponent(id)}/similar`),
  patterns: (query) => call("GET", `patterns${queryText(query)}`),
};

/** @type {(code: string) => Promise<{token: string}>} */
export const redeemCode = (code) => call("POST", "sign-in", {}, code);

/** @type {(candidate: string) => Promise<Status>} */
export const checkToken = (candidate) => call("GET", "status", undefined, candidate);

/** @type {(stream: string, text: string) => Promise<Explanation>} */
export const explain = (stream, text) => call("POST", "explain", { stream, text });

/** @type {(about: About, verdict: Verdict) => Promise<MarkPreview>} */
export const previewMark = (about, verdict) => call("POST", "marks", { ...about, verdict, dry_run: true });

/** @type {(about: About, verdict: Verdict) => Promise<unknown>} */
export const addMark = (about, verdict) => call("POST", "marks", { ...about, verdict });

/** @type {(id: string) => Promise<unknown>} */
export const removeMark = (id) => call("DELETE", `marks/${id}`);

/** @type {(stream?: string) => Promise<{marks: Mark[]}>} */
export const listMarks = (stream = "") => call("GET", `marks${queryText({ stream })}`);

/** @type {(id: string) => Promise<unknown>} */
export const removeDeploy = (id) => call("DELETE", `deploys/${id}`);

/** @type {(about: About, duration: string) => Promise<MarkPreview>} */
export const previewMute = (about, duration) => call("POST", "mute", { ...about, duration, dry_run: true });

/** With only a stream, it mutes all of that. @type {(about: About, duration: string) => Promise<unknown>} */
export const mute = (about, duration) => call("POST", "mute", { ...about, duration });
