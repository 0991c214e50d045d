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
 * For JSON.parse(). Our own sentences give times of day in UTC; this puts them in the zone of all other times.
 * @this {Record<string, unknown>} @param {string} key @param {unknown} value
 */
export function withLocalTimes(key, value) {
  const near = Date.parse(String(this.since ?? this.began));
  if (!["title", "reason", "headline"].includes(key) || typeof value !== "string" || !near) return value;
  return value.replace(/\b(\d\d):(\d\d):(\d\d) UTC\b/g, (_, hours, minutes, seconds) => {
    const sameDay = new Date(near).setUTCHours(Number(hours), Number(minutes), Number(seconds));
    return second(sameDay - DAY * Math.round((sameDay - near) / DAY));
  });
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
