// Every series is drawn alike, and what is said of it is true once it is over.

import assert from "node:assert/strict";
import { test } from "node:test";
import { hasCount, see, withShop } from "./fixture.js";
import { eventually } from "./harness.js";
import { TimedLog, cardTitled, pointsIn, jitter } from "./timed_log.js";

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Redraws a chart, and gives the boxes of its deploys' labels and the top of its plot. */
function labelsOf(canvas) {
  const chart = window.Chart.getChart(canvas);
  const labels = [];
  chart.ctx.fillText = function (text, x, y) {
    const { width } = this.measureText(text);
    const left = this.textAlign === "right" ? x - width : x;
    if (text.startsWith("Deploy")) labels.push({ left, right: left + width, top: y - 10, bottom: y + 2 });
  };
  chart.draw();
  return { labels, plot: chart.chartArea.top };
}

test(
  "a value's chart has its usual band, the times before, during and after, and deploys that cover nothing",
  withShop(
    async ({ daemon, page }) => {
      const took = (second) => (second >= 1800 && second < 1980 ? 3000 : 20) + jitter(second);
      const log = new TimedLog().every(
        0.5,
        0,
        2700,
        (second) => `INFO rendered the basket took=${took(second)}ms`,
      );
      await daemon.api("deploys", { name: "basket 2.4.1", at: log.time(1770) });
      await daemon.api("deploys", { name: "rollback to 2.4.0", at: log.time(1950) });
      await daemon.send(String(log));
      const { id } = await eventually(async () => (await daemon.episodes("q=median&state=resolved"))[0]);
      await page.goto(`${daemon.url}/#/episodes/${id}`);
      const chart = cardTitled(page, /median/);
      // The browser is five and a half hours ahead of the log.
      await chart.getByText(/^Usually \d+ to \d+ ms. Shaded: (14:59:5|15:00:0)\d to 15:0/).waitFor();
      assert.doesNotMatch(
        await page.locator(".story h1, .measures, .order").allTextContents().then(String),
        /09:\d\d/,
      );
      const points = await pointsIn(chart);
      const isHigh = (second) => points.find(({ x }) => x === Date.parse(log.time(second))).y > 1000;
      assert.deepEqual([1500, 1860, 1980].map(isHigh), [false, true, false]);

      for (const width of [1200, 360]) {
        await page.setViewportSize({ width, height: 800 });
        await eventually(
          async () => (await page.evaluate(() => document.documentElement.scrollWidth)) === width,
        );
        const { labels, plot } = await chart.locator("canvas").evaluate(labelsOf);
        assert.ok(labels.length === 2 && !overlap(...labels) && labels.every(({ bottom }) => bottom <= plot));
        const [first, second] = await page
          .locator(".deploys i")
          .evaluateAll((lines) =>
            lines.map((line) => [line, line.firstChild].map((part) => part.getBoundingClientRect().toJSON())),
          );
        for (const box of first)
          assert.ok(
            second.every((other) => !overlap(box, other)),
            JSON.stringify([first, second]),
          );
      }

      const { until } = (await daemon.api("mute", { text: "ERROR toner is low", duration: "1h" })).mark;
      await page.goto(`${daemon.url}/#/try`);
      await page.getByLabel("Line", { exact: true }).fill("ERROR toner is low");
      const local = new Date(Date.parse(until) + 5.5 * 3_600_000).toISOString().slice(11, 16);
      await page.locator(".hero", { hasText: new RegExp(`Muted until \\w+ \\d+.* ${local}`) }).waitFor();
    },
    { learned: false, view: { timezoneId: "Asia/Kolkata" } },
  ),
);

test(
  "the time of day in a finding that an earlier release stored is shown in the browser's zone",
  withShop(
    async ({ daemon, page }) => {
      const line = (second) =>
        `INFO rendered the basket took=${(second >= 1800 ? 3000 : 20) + jitter(second)}ms`;
      await daemon.send(String(new TimedLog().every(0.5, 0, 1980, line)));
      const [stored] = (await daemon.api("incidents?kind=value")).incidents;
      // Release 0.2.0 ended both sentences with the start in UTC.
      const [title, reason] = [stored.title, stored.reason].map((text) => `${text}, since 09:30:00`);
      const json = { ...stored, title, reason, since: "2026-03-04T09:30:00.000Z" };
      await page.route(`**/api/v1/incidents/${stored.id}`, (route) => route.fulfill({ json }));
      await page.goto(`${daemon.url}/#/incidents/${stored.id}`);
      await page.locator(".hero .reason", { hasText: /median.*, since 15:00:00$/ }).waitFor();
      assert.doesNotMatch(await page.locator("main").textContent(), /since 09:30/);
    },
    { learned: false, view: { timezoneId: "Asia/Kolkata" } },
  ),
);

test(
  "a stream is watched only once its series are ready",
  withShop(
    async ({ daemon, page }) => {
      const badge = page.locator(".lane .badge");
      await daemon.send(String(new TimedLog().every(0.1, 0, 60, () => "INFO served the front page")));
      await see(page, /^still learning \w/);
      await hasCount(badge.and(page.locator(".good")), 0);
      await hasCount(page.locator(".heading .dot.good"), 0);
      await daemon.send(String(new TimedLog().every(0.1, 60, 1500, () => "INFO served the front page")));
      await page.locator(".lane .badge.good", { hasText: "watching" }).waitFor();
    },
    { learned: false },
  ),
);
