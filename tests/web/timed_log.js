import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ODDLINE, makeFolder, newPage, run } from "./harness.js";

/** A log whose lines are placed by the second, so that a test knows every rate and time in it. */
export class TimedLog {
  #lines = [];

  constructor(start = "2026-03-04T09:00:00Z") {
    this.start = new Date(start).getTime();
  }

  time(second) {
    return new Date(this.start + Math.round(second * 1000)).toISOString();
  }

  at(second, message, program = "app") {
    this.#lines.push(`${this.time(second)} web1 ${program}[7]: ${message}\n`);
    return this;
  }

  /** `message` takes the line's second. */
  every(interval, from, to, message, program = "app") {
    for (let i = 0; from + i * interval < to; ++i)
      this.at(from + i * interval, message(from + i * interval), program);
    return this;
  }

  /** Two lines a second. */
  routine(from, to, program = "app") {
    return this.every(0.5, from, to, () => "INFO served the front page", program);
  }

  toString() {
    return this.#lines.toSorted().join("");
  }
}

/** Scans the logs, which are named by their keys, and opens the report. A name in `options` stands for its file. */
export async function reportOf(browser, logs, ...options) {
  const folder = makeFolder();
  for (const [name, log] of Object.entries(logs)) writeFileSync(join(folder, name), String(log));
  const words = [...options, ...Object.keys(logs).filter((name) => !options.includes(name))];
  const report = join(folder, "report.html");
  const printed = run(
    ODDLINE,
    "scan",
    "--html",
    report,
    ...words.map((word) => (word in logs ? join(folder, word) : word)),
  );
  const page = await newPage(browser, { offline: true });
  page.on("close", () => rmSync(folder, { recursive: true }));
  await page.goto(pathToFileURL(report).href);
  await page.locator(".heading").waitFor();
  return Object.assign(page, { printed });
}

/** The points of the chart in this card. */
export const pointsIn = (card) =>
  card.locator("canvas").evaluate((canvas) => window.Chart.getChart(canvas).data.datasets[0].data);

export const cardTitled = (page, title) =>
  page.locator(".card", { has: page.getByRole("heading", { name: title }) });

export const CAUSE = "FATAL could not write to the journal: No space left on device";
export const EFFECT = "ERROR connection to the database was refused";
export const BY_PROGRAM = { learned: false, config: { streams: { shop: { key: "program" } } } };

export const bothRoutine = (from, to) => new TimedLog().routine(from, to, "db").routine(from, to, "app");

/** The database fails, and then the application. */
export const outage = (at, length = 60) =>
  bothRoutine(at, at + length)
    .every(2, at, at + length, () => CAUSE, "db")
    .every(2, at + 7, at + length, () => EFFECT, "app");

/** A title leaves out the level. */
export const titleOf = (message) => message.replace(/^[A-Z]+ /, "");

/** From 0 to 8, with no rhythm. */
export const jitter = (second) => Math.floor(Math.abs(Math.sin(second * second) * 1e4)) % 9;
