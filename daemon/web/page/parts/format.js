// Numbers and times for reading. Times are in the browser's zone.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** @param {Intl.DateTimeFormatOptions} options @returns {(time: string | number) => string} */
function timeFormat(options) {
  const format = new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options });
  return (time) => format.format(new Date(time));
}

const DATE = /** @type {const} */ ({ month: "short", day: "numeric" });
const CLOCK = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit" });
const thisYear = timeFormat({ ...DATE, ...CLOCK });
const otherYear = timeFormat({ ...DATE, ...CLOCK, year: "numeric" });

export const day = timeFormat(DATE);
export const clock = timeFormat(CLOCK);
export const second = timeFormat({ ...CLOCK, second: "2-digit" });
export const exactTime = timeFormat({
  ...DATE,
  ...CLOCK,
  year: "numeric",
  second: "2-digit",
  timeZoneName: "short",
});

/** @param {string | number} time */
export const shortTime = (time) =>
  (new Date(time).getFullYear() === new Date().getFullYear() ? thisYear : otherYear)(time);

/**
 * For JSON.parse(). Puts the times in our own sentences, which are in UTC, into the zone of all other times:
 * the end of a mute, and the "since 13:07:19" of a finding that an earlier release stored.
 * @this {Record<string, unknown>} @param {string} key @param {unknown} value
 */
export function withLocalTimes(key, value) {
  if (typeof value !== "string" || (key !== "reason" && key !== "title")) return value;
  if (!this.pattern_kind) return value.replace(/(?<=muted until )\d{4}-[\d:.T-]+Z/, shortTime);
  if (this.pattern_kind === "unusual") return value;
  return value.replace(/(?<=since )\d\d:\d\d:\d\d(?!.*")/, second(String(this.since)));
}

/** For a request. @param {number} time */
export const iso = (time) => new Date(time).toISOString();

/** In milliseconds. @param {string} earlier @param {string} later */
export const between = (earlier, later) => Date.parse(later) - Date.parse(earlier);

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1.5 * MINUTE) return `${Math.round(ms / 1000)} s`;
  if (ms < 1.5 * HOUR) return `${Math.round(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Math.round(ms / HOUR)} h` : `${number(Math.round(ms / DAY))} days`;
}

/** @param {string} time @param {string} now */
export function ago(time, now) {
  const age = Date.parse(now) - Date.parse(time);
  if (Math.abs(age) < 1.5 * MINUTE) return "just now";
  return age > 0 ? `${duration(age)} ago` : `${duration(-age)} ahead of the clock`;
}

/** Reads "30m", "2h" or "7d". NaN for anything else. @param {string} age */
export function ageInMs(age) {
  const [, amount, unit] = /^(\d+)([mhd])$/.exec(age) ?? [];
  return Number(amount) * ({ m: MINUTE, h: HOUR, d: DAY }[unit] ?? NaN);
}

/** @param {number} value */
export const number = (value) =>
  value.toLocaleString(
    undefined,
    Math.abs(value) < 1
      ? { maximumSignificantDigits: 2 }
      : { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0 },
  );

/** @param {number} low @param {number} high */
export const range = (low, high) =>
  number(low) === number(high) ? number(low) : `${number(low)} to ${number(high)}`;

/** @param {Deploy} deploy */
export const deployLabel = ({ name }) => (name ? `Deploy ${name}` : "Deploy");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value */
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
