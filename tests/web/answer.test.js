import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, hasCount, openIncident, see, withShop } from "./fixture.js";
import { eventually } from "./harness.js";

const FAILURE = "ERROR replica lost quorum, refusing writes";
const OTHER = "FATAL ledger checksum mismatch, halting settlement";

const opened = (daemon, text) =>
  daemon.alerts().filter((alert) => alert.event === "opened" && alert.text.includes(text));

test(
  "a line alerts, a mark silences it, and undo brings it back",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    const [alert] = await eventually(() => opened(daemon, FAILURE).length > 0 && opened(daemon, FAILURE));
    await page.goto(alert.url);
    await page.locator(".hero mark", { hasText: "quorum" }).waitFor();
    await see(page, "It covers no other incident.");

    await answer(page, "n");
    await see(page, "Marked as normal.");
    assert.equal((await daemon.api("explain", { text: FAILURE })).reason, "marked as normal");
    await daemon.send(log.later(FAILURE) + log.later(OTHER));
    await eventually(() => opened(daemon, OTHER).length === 1); // Alerts keep their order.
    assert.equal(opened(daemon, FAILURE).length, 1);

    await answer(page, "u");
    await page.getByRole("button", { name: "Normal" }).waitFor();
    assert.deepEqual((await daemon.api("marks")).marks, []);
    await daemon.send(log.pass(1800) + log.later(FAILURE));
    await eventually(() => opened(daemon, FAILURE).length === 2);
  }),
);

test(
  "the preview lists what a mark covers, and overruling a confirmed anomaly must be confirmed",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    const first = await openIncident(page, daemon, FAILURE);
    await page.getByRole("button", { name: "Anomaly" }).click();
    await see(page, "Marked as anomaly.");

    await daemon.send(log.later(FAILURE));
    await eventually(async () => (await daemon.incidentWith(FAILURE)).id !== first.id);
    await openIncident(page, daemon, FAILURE);
    await page.locator(".incidents li", { hasText: "100% alike" }).getByText("marked anomaly").waitFor();
    await page.locator(".choice.normal").getByRole("button", { name: "1 other incident" }).click();
    await page.locator(`dialog a[href$="${first.id}"]`).waitFor();
    await page.keyboard.press("Escape");
    await hasCount(page.locator("dialog"), 0);

    await answer(page, "n");
    await page.getByRole("dialog").getByText("confirmed as an anomaly").waitFor();
    await page.keyboard.press("Enter"); // Cancel has the focus.
    await page.locator('.answer[aria-busy="false"]').waitFor();
    assert.equal((await daemon.api("marks")).marks.length, 1);

    await answer(page, "n");
    await page.getByRole("button", { name: "Mark as normal" }).click();
    await see(page, "Marked as normal.");

    await page.getByRole("link", { name: "Marks" }).click();
    await page.locator("li", { hasText: "marked normal" }).getByRole("button", { name: "Undo" }).click();
    await hasCount(page.locator(".marks li"), 1);
    assert.deepEqual(
      (await daemon.api("marks")).marks.map((mark) => mark.verdict),
      ["anomaly"],
    );
  }),
);

test(
  "a mute holds alerts back for the chosen time, until it is undone",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    await page.getByLabel("Length of the mute").selectOption("4h");
    await answer(page, "m");
    await see(page, "shop is muted");
    const { now, streams } = await daemon.api("status");
    assert.equal(Math.round((Date.parse(streams[0].muted_until) - Date.parse(now)) / 3_600_000), 4);
    await daemon.send(log.later(OTHER));
    assert.equal((await daemon.incidentWith(OTHER)).muted, true);

    await answer(page, "u");
    await page.getByRole("button", { name: "Mute", exact: true }).waitFor();
    assert.equal((await daemon.api("status")).streams[0].muted_until, undefined);
  }),
);

test(
  "an answer that does not arrive says so, and the page recovers with the daemon",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    await daemon.stop();
    await answer(page, "n");
    await page.locator(".answer").getByRole("alert").getByText("does not answer").waitFor();
    await see(page, "may be out of date");
    await daemon.launch();
    await hasCount(page.getByText("may be out of date"), 0);
    await answer(page, "n");
    await see(page, "Marked as normal.");
  }),
);

test(
  "a surge and a silence show their rates, and an answer that is only recorded says so",
  withShop(async ({ daemon, log, page }) => {
    const routine = "INFO user belda42 added product 1234 to the cart";
    await daemon.send(Array.from({ length: 5 }, () => log.now(routine).repeat(500) + log.pass(60)).join(""));
    const find = async (kind) => (await daemon.api(`incidents?kind=${kind}`)).incidents[0];
    await page.goto(`${daemon.url}/#/incidents/${(await eventually(() => find("surge"))).id}`);
    await see(page, "Rate until it was flagged");
    await page.locator(".choice.normal").getByText("stop alerting").waitFor();
    await answer(page, "a");
    await page.locator(".choice.given").getByText("only recorded").waitFor();
    assert.equal((await daemon.api("explain", { text: log.now(routine) })).anomalous, false);

    await daemon.send(log.pass(3600));
    log.skip(3600);
    await daemon.send(log.pass(3600));
    await page.goto(`${daemon.url}/#/incidents/${(await eventually(() => find("silence"))).id}`);
    await see(page, "The last line that was heard");
    await page.locator(".choice.normal").getByText("only recorded").waitFor();
    await page.getByRole("link", { name: "Marks" }).click();
    await hasCount(page.locator(".marks li"), 1);
  }),
);
