import assert from "node:assert/strict";
import { test } from "node:test";
import { hasCount, openIncident, see, withShop } from "./fixture.js";
import { titleOf } from "./timed_log.js";

const FAILURE = "ERROR replica lost quorum, refusing writes";
const OTHER = "FATAL ledger checksum mismatch, halting settlement";

test(
  "the overview follows the daemon live, and a band leads to its episode",
  withShop(
    async ({ daemon, log, page }) => {
      await see(page, "No lines yet.");
      await daemon.send(log.start());
      await see(page, "watching");
      await daemon.send(log.later(FAILURE));
      await page.locator(".episodes li", { hasText: titleOf(FAILURE) }).waitFor();
      await page.locator(".problem", { hasText: "Sink broken" }).waitFor();

      await see(page, /up to \d{2,3} a minute/);
      await page
        .locator(".timeline")
        .getByRole("link", { name: titleOf(FAILURE) })
        .click();
      await page.locator(".hero", { hasText: FAILURE }).waitFor();
    },
    { learned: false, config: { sinks: [{ name: "broken", type: "file", path: "/dev/full" }] } },
  ),
);

test(
  "an incident shows its evidence, with terms marked by their bytes",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(
      log.now("ERROR 😀 größe 磁盘 payment for order 17 was garbled irrecoverably") + log.later(OTHER),
    );
    await daemon.incidentWith("ledger"); // Until then, the newest incident is that of the shop's start.
    const incident = await openIncident(page, daemon, "checkout");
    await page.locator(".findings button", { hasText: "garbled" }).click();
    await page.locator(".hero", { hasText: "garbled" }).waitFor();
    await page.reload();
    await page.locator(".hero", { hasText: "garbled" }).waitFor();

    const finding = [incident, ...incident.others].find(({ text }) => text.includes("garbled"));
    const marked = await page.locator(".hero mark").allTextContents();
    assert.ok(
      marked.some((text) => /\bgarbled\b/.test(text)) && marked.at(-1).endsWith("irrecoverably"),
      String(marked),
    );
    assert.ok(
      marked.every((text) => text === text.trim()),
      String(marked),
    );
    const amounts = (await page.locator("tbody .amount").allTextContents()).map((text) =>
      Number(text.replace("−", "-")),
    );
    assert.ok(Math.abs(amounts.reduce((a, b) => a + b) - finding.score) < 0.06);
    await page.locator(".comparison ins", { hasText: "garbled" }).waitFor();
    await page.locator(".context .own", { hasText: "garbled" }).waitFor();
    await see(page, /Records a minute; usually \d+ to \d+/);
  }),
);

test(
  "the list keeps its filter in the address",
  withShop(async ({ daemon, log, page }) => {
    const whileLearning = (await daemon.api("incidents?kind=unusual")).incidents.length;
    await daemon.send(log.later(FAILURE) + log.later(OTHER));
    await daemon.incidentWith(OTHER);
    const rows = page.locator(".incidents li");
    await page.getByRole("link", { name: "Incidents", exact: true }).click();
    await page.getByLabel("Kind").selectOption("unusual");
    await hasCount(rows, whileLearning + 2);
    await page.getByLabel("Search").fill("QUORUM");
    await hasCount(rows, 1);
    assert.match(page.url(), /#\/incidents\?kind=unusual&q=QUORUM$/);
    await page.reload();
    await hasCount(rows, 1);
    assert.equal(await page.getByLabel("Search").inputValue(), "QUORUM");

    await page.getByLabel("From", { exact: true }).selectOption("pick");
    await page.getByLabel("From: time").fill("2026-03-04T12:20");
    await see(page, "No incident matches");
    await page.getByRole("link", { name: "Clear the filter" }).click();
    await rows.first().waitFor();
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.locator(".hero", { hasText: OTHER }).waitFor();

    await page.goto(`${daemon.url}/#/incidents/ffffffffffffffff`);
    await see(page, "There is no incident");
  }),
);

test(
  "patterns can be narrowed to the new ones, and a line can be tried",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await page.goto(`${daemon.url}/#/patterns`);
    await page.locator(".patterns li", { hasText: "signed in from" }).locator("svg").waitFor();
    await page.goto(`${daemon.url}/#/patterns?new_since=2026-03-04T11:59:00Z`);
    await hasCount(page.locator(".patterns li"), 1);
    await see(page, FAILURE);

    await page.getByRole("link", { name: "Try a line" }).click();
    await page.getByLabel("Line").fill(OTHER);
    await see(page, "would be a");
    await page.getByLabel("Line").fill(log.now("INFO expired 7 abandoned carts"));
    await see(page, "would not alert");
    assert.deepEqual((await daemon.api("patterns?q=ledger")).patterns, []);
  }),
);

test(
  "nothing is wider than a phone",
  withShop(
    async ({ daemon, log, page }) => {
      await daemon.send(log.later(`${FAILURE} ${"x".repeat(900)}`));
      const { id } = await daemon.incidentWith(FAILURE);
      for (const view of [
        "",
        "episodes",
        `episodes/${id}`,
        "incidents",
        `incidents/${id}`,
        "patterns",
        "try",
        "marks",
      ]) {
        await page.goto(`${daemon.url}/#/${view}`);
        await page.reload();
        await page.locator("h1").waitFor();
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
      }
    },
    { view: { viewport: { width: 360, height: 740 }, colorScheme: "dark" } },
  ),
);
