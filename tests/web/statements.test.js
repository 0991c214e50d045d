// What the page and the commands state about incidents and about the daemon is true.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { hasCount, openIncident, see, withBrowser, withShop } from "./fixture.js";
import { ODDLINE, eventually, makeFolder, run } from "./harness.js";
import { CAUSE, TimedLog, cardTitled, pointsIn, reportOf, jitter } from "./timed_log.js";

const FAILURE = "ERROR replica lost quorum, refusing writes";
const FRESH = { learned: false };
const folder = makeFolder();
after(() => rmSync(folder, { recursive: true }));
const deadReceiver = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
await once(deadReceiver, "listening");
after(() => deadReceiver.close());

const resolved = (daemon, kind) =>
  eventually(async () => (await daemon.api(`incidents?kind=${kind}&state=resolved`)).incidents[0]);

test(
  "a surge that grows reads its full rate, also in its headline, and shows no false neighbours",
  withShop(async ({ daemon, page }) => {
    const retry = () => "INFO fetched a thumbnail";
    const log = new TimedLog().routine(0, 3000).every(20, 0, 3000, retry);
    await daemon.send(String(log.every(1, 1800, 1920, retry).every(0.05, 1920, 2220, retry)));
    const { id, episode } = await resolved(daemon, "surge");
    assert.match((await daemon.api(`episodes/${episode}`)).headline, /came 120\d a minute; usually 3/);
    await page.goto(`${daemon.url}/#/incidents/${id}`);
    await page.locator(".hero", { hasText: /came 120\d a minute/ }).waitFor();
    await page.locator(".heading", { hasText: /09:(29:5\d|30:0\d) UTC.*lasted 7 min/ }).waitFor();
    const points = await pointsIn(cardTitled(page, /^Surge$/));
    assert.equal(points.find(({ x }) => x === Date.parse(log.time(1860))).y, 63);
    assert.equal(await page.locator(".context").count(), 0);
  }, FRESH),
);

test(
  "a report names its stream after the log, and its timeline covers all of that",
  withBrowser(async (browser) => {
    const log = new TimedLog().every(600, 0, 20 * 86400, () => "INFO served the front page");
    const report = await reportOf(browser, { "shop.log": log });
    await report.locator(".lane.stream", { hasText: "shop" }).locator("svg").waitFor();
    assert.match(await report.locator(".timeline").innerText(), /Mar \d\b.*Mar 2\d/s);
  }),
);

test(
  "a silence is dated at its start, and has its whole length and its last line",
  withShop(async ({ browser, daemon, page }) => {
    const served = (second) => `INFO served page ${1000 + 2 * second}`;
    const log = new TimedLog().every(0.5, 0, 1800.5, served).every(0.5, 2220, 3000, served);
    await daemon.send(String(log));
    await resolved(daemon, "silence");
    const report = await reportOf(browser, { "app.log": log });
    assert.match(report.printed, /silence in app +2026-03-04T09:30:00/);
    for (const each of [page, report]) {
      await each.locator(".episodes a", { hasText: /was silent for 7 min, and is back.*09:30/ }).click();
      await each.locator(".incidents a", { hasText: "09:30" }).click();
      await each
        .locator(".hero", { hasText: /for 7 min.*The last line that was heard.*page 4600$/ })
        .waitFor();
      await each.locator(".heading", { hasText: /09:30:00 UTC.*lasted 7 min/ }).waitFor();
    }
  }, FRESH),
);

test(
  "a heartbeat that stops over a restart is shown by its last line",
  withShop(async ({ daemon }) => {
    await daemon.send(
      String(
        new TimedLog()
          .routine(0, 1200)
          .every(10, 0, 1200, (second) => `INFO backup agent alive, round ${second}`),
      ),
    );
    await daemon.stop();
    await daemon.launch();
    await daemon.send(String(new TimedLog().routine(1200, 1400)));
    assert.match((await daemon.incidentWith("backup agent")).text, /round 1190$/);
  }, FRESH),
);

test(
  "a stream that is silent after a restart is shown by its last line",
  withShop(async ({ daemon }) => {
    await daemon.send(
      String(new TimedLog().every(0.5, 0, 1200, (second) => `INFO served page ${2 * second}`)),
    );
    await daemon.stop();
    await daemon.launch({ clockRuns: true });
    const silence = await eventually(async () => (await daemon.api("incidents?kind=silence")).incidents[0]);
    assert.match(silence.text, /page 2399$/);
  }, FRESH),
);

test(
  "the command line shows a line's neighbours",
  withShop(async ({ daemon }) => {
    await daemon.send(
      String(new TimedLog().every(1, 0, 1300, (second) => `INFO served page ${second}`).at(1200.5, FAILURE)),
    );
    const { id } = await daemon.incidentWith(FAILURE);
    assert.match(
      run(ODDLINE, "incidents", id, "--config", daemon.config),
      /page 1199\n.*page 1200\n +> .*quorum.*\n.*page 1201\n/,
    );
  }, FRESH),
);

test(
  "a sink is vouched for only once it has been reached, and not after a failed test",
  withShop(
    async ({ daemon, page }) => {
      const row = (name) => page.locator(".plumbing li", { hasText: name });
      for (const name of ["full", "file"]) await row(name).getByText("not reached yet").waitFor();
      assert.equal(spawnSync(ODDLINE, ["test-alert", "--config", daemon.config]).status, 2);
      await row("full").getByText("failing").waitFor();
      await row("file").locator(".badge.good").waitFor();
      await page.locator(".problem", { hasText: "Sink full: test-alert failed" }).waitFor();
      await assert.rejects(daemon.api("sink-tests", { sink: "nobody" }), /no such sink/);
    },
    { learned: false, config: { sinks: [{ name: "full", type: "file", path: "/dev/full" }] } },
  ),
);

test(
  "the overview is not green while some streams are still learning",
  withShop(
    async ({ daemon, page }) => {
      await daemon.send(
        String(new TimedLog().routine(0, 600).routine(590, 600, "mail").routine(590, 600, "cron")),
      );
      await page
        .locator(".heading", { hasText: "still learning 2 of 3 streams" })
        .locator(".dot.neutral")
        .waitFor();
    },
    { learned: false, config: { streams: { shop: { key: "program" } } } },
  ),
);

const [gone, loop] = ["gone.log", "loop.log"].map((name) => join(folder, "logs", name));
mkdirSync(join(folder, "logs"));
writeFileSync(gone, String(new TimedLog().routine(0, 600)));
test(
  "a stream whose file is gone is not watching, and one problem of a source hides no other",
  withShop(
    async ({ daemon, page }) => {
      const lane = page.locator(".lane", { hasText: "disk" });
      await lane.getByText("watching").waitFor();
      rmSync(gone);
      await lane.getByText("source failing").waitFor();
      assert.match(run(ODDLINE, "status", "--config", daemon.config), /^disk +source failing/m);
      symlinkSync(loop, loop);
      await page
        .locator(".problem", { hasText: /cannot read .*loop\.log.*no plain log file matches .*gone\.log/ })
        .waitFor();
    },
    {
      learned: false,
      config: { sources: [{ type: "file", paths: [gone, join(folder, "logs/*.log")], stream: "disk" }] },
    },
  ),
);

mkdirSync(join(folder, "many"));
const many = Array.from({ length: 14 }, (_, i) => join(folder, "many", `${"abcdefghijklmn"[i]}.log`));
many.forEach((file, i) =>
  writeFileSync(file, String(new TimedLog().routine(0, 600 - i, `job${"abcdefghijklmn"[i]}`))),
);
test(
  "one unreadable file fails no other stream, and a restart makes no dead sink well and no source unread",
  withShop(
    async ({ daemon, page }) => {
      await see(page, /^Show all/);
      symlinkSync(join(folder, "many/loop.log"), join(folder, "many/loop.log"));
      appendFileSync(many.at(-1), String(new TimedLog().at(587, CAUSE, "jobn")));
      await page.locator(".problem", { hasText: "loop.log" }).waitFor();
      await page.locator(".lane.stream").first().getByText("disk/jobn").waitFor();
      await hasCount(page.locator(".lane", { hasText: "disk/" }).getByText("source failing"), 0);

      const row = (name) => page.locator(".plumbing li", { hasText: name });
      await daemon.send(String(new TimedLog().routine(0, 10)));
      await row("webhook").getByText("failing").waitFor();
      await daemon.stop();
      await daemon.launch();
      await page.reload();
      await row("tcp").locator(".badge", { hasText: "nothing new since the start" }).waitFor();
      assert.equal(await row("webhook").locator(".badge").textContent(), "failing");
    },
    {
      learned: false,
      config: {
        sources: [{ type: "file", paths: [join(folder, "many/*.log")], stream: "disk" }],
        streams: { disk: { key: "program" } },
        sinks: [{ type: "webhook", url: `http://127.0.0.1:${deadReceiver.address().port}/` }],
      },
    },
  ),
);

test(
  "an incident that holds the same line is similar, whether it came earlier or later",
  withShop(async ({ browser, daemon, page }) => {
    const log = new TimedLog().routine(0, 3000).at(1200, FAILURE);
    log.routine(3000, 3010).at(3001, "FATAL ledger checksum mismatch, halting settlement").at(3002, FAILURE);
    await daemon.api("marks", { text: `${log.time(0)} web1 app[7]: ${FAILURE}`, verdict: "anomaly" });
    const [early, late] = String(log).split(new RegExp(`(?=${log.time(2900)})`));
    await daemon.send(early);
    await openIncident(page, daemon, FAILURE);
    await see(page, "No other incident of this stream is like this one");
    await daemon.send(late);
    await cardTitled(page, "Similar incidents").getByText("100% alike").waitFor();

    const days = new TimedLog().every(5, 0, 200_000, () => "INFO served the front page").at(1200, FAILURE);
    days.at(190_001, "FATAL ledger checksum mismatch, halting settlement").at(190_002, FAILURE);
    const report = await reportOf(browser, { "app.log": days });
    await report.getByRole("link", { name: "Incidents", exact: true }).click();
    await hasCount(report.locator(".incidents li"), 2);
    for (const index of [0, 1]) {
      await report.locator(".card.flush .incidents a").nth(index).click();
      await cardTitled(report, "Similar incidents").getByText("100% alike").waitFor();
      await report.goBack();
    }
  }, FRESH),
);

test(
  "two different troubles of one routine line are not alike",
  withBrowser(async (browser) => {
    const line = (second) =>
      `INFO rendered the basket took=${(second >= 1800 && second < 1900 ? 900 : 20) + jitter(second)}ms`;
    const page = await reportOf(browser, {
      "app.log": new TimedLog().every(0.5, 0, 3000, line).every(0.5, 3300, 3600, line),
    });
    await hasCount(page.locator(".episodes li"), 2);
    await page.locator(".episodes a", { hasText: "took" }).click();
    await page.locator(".incidents a").click();
    await see(page, "No other incident of this stream is like this one");
  }),
);

test(
  "a report names its baseline, and charts only the times of the log that was judged",
  withBrowser(async (browser) => {
    const today = new TimedLog("2026-03-04T09:10:00Z").routine(0, 900).at(300, FAILURE);
    const logs = { "good.log": new TimedLog("2026-03-09T09:00:00Z").routine(0, 7200), "today.log": today };
    const page = await reportOf(browser, logs, "--baseline", "good.log");
    await see(page, /judged against the baseline .*good\.log/);
    const ticks = await page.locator(".axis span").allTextContents();
    assert.ok(ticks.length > 1 && ticks.every((tick) => tick >= "09:10" && tick <= "09:25"), String(ticks));
    await page.locator(".episodes a").click();
    await page.locator(".incidents a").click();
    const [{ x: firstMinute }] = await pointsIn(cardTitled(page, "The stream's volume"));
    assert.ok(firstMinute <= today.start && today.start < firstMinute + 60_000);
  }),
);

test(
  "an incident of a removed stream says why it has no chart",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    const { id } = await daemon.incidentWith(FAILURE);
    await daemon.stop();
    writeFileSync(daemon.config, readFileSync(daemon.config, "utf8").replace('"shop"', '"other"'));
    await daemon.launch();
    for (const view of ["incidents", "episodes"]) {
      await page.goto(`${daemon.url}/#/${view}/${id}`);
      await page.reload();
      await see(page, "No stream of this name is watched here now");
    }
  }),
);
