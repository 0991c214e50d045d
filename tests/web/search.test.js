// Searching, going back, and signing in.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { hasCount, see, withBrowser, withShop } from "./fixture.js";
import { ODDLINE, eventually, makeFolder, newPage, run } from "./harness.js";
import { BY_PROGRAM, EFFECT, TimedLog, bothRoutine, outage, reportOf } from "./timed_log.js";

const TRANSFER = "ERROR Überweisung an die Bank fehlgeschlagen";
const OTHER = "FATAL ledger checksum mismatch, halting settlement";

/** A word of letters alone, which differs for each number. */
const wordOf = (number) => [...String(number * 7919 + 100_003)].map((digit) => "bakelimonu"[digit]).join("");

test(
  "a search takes words in any order and case, counts its matches, and includes the last minute",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.pass(270) + log.later(TRANSFER) + log.later(OTHER));
    await daemon.incidentWith(OTHER);
    const search = async (view, words) => {
      await page.goto(`${daemon.url}/#/${view}?q=nothing+like+it`);
      await see(page, /No \w+ matches/);
      await page.getByLabel("Search").fill(words);
      await page.locator(`.${view} li`, { hasText: "Bank" }).waitFor();
    };
    for (const words of ["bank überweisung", "level=error bank"]) {
      await search("patterns", words);
      await search("incidents", words);
      await see(page, /^1 of \d+ incidents matches$/);
    }
    await page.getByLabel("To", { exact: true }).selectOption("pick");
    await page.getByLabel("To: time").fill("2026-03-04T12:03");
    await see(page, "No incident matches");
    await page.getByLabel("To: time").fill("2026-03-04T12:04");
    await see(page, "Bank");
  }),
);

test(
  "going back keeps the place in a list, and a phone shows a picked time whole",
  withShop(
    async ({ daemon, log, page }) => {
      const lines = Array.from(
        { length: 16 },
        (_, i) => log.now(`FATAL ${wordOf(i)} ${wordOf(i + 50)}`) + log.pass(300),
      );
      await daemon.send(lines.join(""));
      await daemon.incidentWith(wordOf(15));
      await page.goto(`${daemon.url}/#/incidents?since=2026-03-01T00:00:00Z&until=2026-03-09T00:00:00Z`);
      for (const label of ["From: time", "To: time"]) {
        const [shown, needed] = await page.getByLabel(label).evaluate((input) => {
          const width = input.offsetWidth;
          Object.assign(input.style, { flex: "none", width: "max-content" });
          return [width, input.offsetWidth];
        });
        assert.ok(shown >= needed, `${label} has ${shown} of ${needed} pixels`);
      }
      const row = page.locator(".incidents a").nth(12);
      await row.scrollIntoViewIfNeeded();
      const position = () => page.evaluate(() => window.scrollY);
      const before = await position();
      assert.ok(before > 500);
      await row.click();
      await page.locator(".hero").waitFor();
      assert.equal(await position(), 0);
      await page.goBack();
      await eventually(async () => (await position()) === before);
    },
    { view: { viewport: { width: 320, height: 640 } } },
  ),
);

test(
  "patterns show what is new in the parts of a keyed stream, and say that its times are off the clock",
  withShop(
    async ({ daemon, log, page }) => {
      await daemon.send(log.later(OTHER));
      for (const stream of ["", "shop"]) {
        await page.goto(`${daemon.url}/#/patterns?new_since=2026-03-04T11:59:00Z&stream=${stream}`);
        await page.locator(".patterns li", { hasText: OTHER }).getByText("shop/checkout").waitFor();
      }
      await see(page, /The times in shop\S* are .* the clock/);
    },
    { config: { streams: { shop: { key: "program" } } } },
  ),
);

test(
  "a keyed report keeps the rare patterns of a large stream among many small ones",
  withBrowser(async (browser) => {
    const folder = makeFolder();
    const line = (program, message) => `2026-03-04T12:00:00Z web1 ${program}[1]: ${message}\n`;
    const small = Array.from({ length: 50 }, (_, i) => line(wordOf(i), "started"));
    const large = Array.from({ length: 400 }, (_, i) =>
      line("api", [0, 1000, 2000].map((n) => wordOf(i + n)).join(" ")).repeat(2),
    );
    writeFileSync(
      join(folder, "log"),
      [...small, ...large, line("api", "Überweisung wurde vorgemerkt")].join(""),
    );
    run(ODDLINE, "scan", "--key", "program", "--html", join(folder, "report.html"), join(folder, "log"));
    const page = await newPage(browser);
    await page.goto(`${pathToFileURL(join(folder, "report.html")).href}#/patterns?q=vorgemerkt+überweisung`);
    await hasCount(page.locator(".patterns li"), 1);
    rmSync(folder, { recursive: true });
  }),
);

test(
  "a sign-in link that is opened in an alert's tab leads to its incident",
  withShop(async ({ browser, daemon, log }) => {
    await daemon.send(log.later(OTHER));
    const { id } = await daemon.incidentWith(OTHER);
    const tab = await newPage(browser);
    await tab.goto(`${daemon.url}/#/incidents/${id}`);
    await see(tab, "oddline ui");
    await tab.goto(daemon.signInLink());
    await tab.locator(".hero", { hasText: OTHER }).waitFor();
  }),
);

test(
  "while the daemon is down a token is not called wrong, and no view says so once it is back",
  withShop(async ({ browser, daemon, page }) => {
    const stranger = await newPage(browser);
    await stranger.goto(daemon.url);
    await stranger.getByLabel("Link or token").fill(daemon.token);
    await daemon.stop();
    await stranger.getByRole("button", { name: "Sign in" }).click();
    await page.getByRole("link", { name: "Patterns", exact: true }).click();
    await see(page, "This cannot be shown");
    await see(stranger, "does not answer");

    await daemon.launch();
    await page.locator(".patterns li").first().waitFor();
    for (const tab of [page, stranger]) await hasCount(tab.getByText("does not answer"), 0);
    await stranger.getByRole("button", { name: "Sign in" }).click();
    await stranger.getByRole("button", { name: "Sign out" }).waitFor();
  }),
);

test(
  "a search finds words in different incidents of an episode, and shows and opens each hit",
  withShop(async ({ browser, daemon, page }) => {
    const log = `${bothRoutine(0, 1200)}${outage(1200)}`;
    await daemon.send(log);
    await daemon.incidentWith(EFFECT);
    const report = await reportOf(browser, { "app.log": log }, "--key", "program");
    for (const each of [page, report]) {
      await each.getByRole("link", { name: "Episodes", exact: true }).click();
      await each.getByLabel("Search").fill("program=db program=app refused journal");
      await hasCount(each.locator(".episodes .hit mark"), 2);
      await each.locator(".hit", { hasText: "refused" }).click();
      await each.locator(".hero", { hasText: EFFECT }).waitFor();
    }
  }, BY_PROGRAM),
);

test(
  "lists are ordered and filtered by when the trouble began, whenever it was noticed or read",
  withShop(async ({ daemon, page }) => {
    await daemon.send(String(new TimedLog().routine(0, 3000, "db").at(2400, OTHER, "db")));
    await daemon.incidentWith(OTHER);
    await daemon.send(String(new TimedLog().routine(0, 1795).routine(2300, 2400)));
    const silence = await eventually(async () => (await daemon.api("incidents?kind=silence")).incidents[0]);
    assert.ok(silence.opened > "2026-03-04T09:30", silence.opened);
    for (const view of ["episodes", "incidents"]) {
      await page.goto(`${daemon.url}/#/${view}`);
      const times = page.locator(`.${view} time`);
      await eventually(async () => /09:40,.*09:29$/.test(await times.allTextContents()));
    }
    await page.getByLabel("To", { exact: true }).selectOption("pick");
    await page.getByLabel("To: time").fill("2026-03-04T09:29");
    await see(page, /^1 of \d+ incidents matches$/);
  }, BY_PROGRAM),
);

test(
  "a pattern is found by more than its first line",
  withShop(
    async ({ daemon, page }) => {
      const log = new TimedLog().every(
        5,
        0,
        1200,
        (second) => `INFO shipped parcel ${70_000 + second} to the depot`,
      );
      await daemon.send(String(log));
      for (const [words, example] of [
        ["71195", "71195"],
        ["parcel 70500 to", "70000"],
      ]) {
        await page.goto(`${daemon.url}/#/patterns?q=${words}`);
        await page.locator(".patterns .example", { hasText: example }).waitFor();
      }
      await see(page, "the first and a recent line of each");
      await page.getByLabel("Search").fill("70500");
      await page.locator(".empty", { hasText: /No pattern matches.*give the words around/ }).waitFor();
    },
    { learned: false },
  ),
);
