import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, hasCount, openIncident, see, withShop } from "./fixture.js";
import { eventually } from "./harness.js";

const FAILURE = "ERROR replica lost quorum, refusing writes";
const OTHER = "FATAL ledger checksum mismatch, halting settlement";

const opened = (daemon, text) =>
  daemon.alerts().filter((alert) => alert.event === "opened" && alert.text.includes(text));

const offered = (page, name) => page.getByRole("button", { name, exact: true });
const settled = (page) => page.locator('.answer[aria-busy="false"]').waitFor();
const marks = async (daemon) => (await daemon.api("marks")).marks;
const alerts = async (daemon, text) => (await daemon.api("explain", { text })).anomalous;

/** The second click comes once the first has changed what is under the pointer. */
async function slowDoubleClick(page, target, hasChanged) {
  await target.hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await hasChanged();
  }
}

test(
  "a line alerts, a mark silences it, and undo brings it back",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    const [alert] = await eventually(() => opened(daemon, FAILURE).length > 0 && opened(daemon, FAILURE));
    await page.goto(`${daemon.url}/#/incidents/${alert.id}`);
    await page.locator(".hero mark", { hasText: "quorum" }).waitFor();
    await see(page, "It covers no other incident.");

    await answer(page, "n");
    await see(page, "Marked as normal.");
    assert.equal((await daemon.api("explain", { text: FAILURE })).reason, "marked as normal");
    await daemon.send(log.later(FAILURE) + log.later(OTHER));
    await eventually(() => opened(daemon, OTHER).length === 1); // Alerts keep their order.
    assert.equal(opened(daemon, FAILURE).length, 1);

    await answer(page, "u");
    await offered(page, "Normal").waitFor();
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
    await page.locator(".given", { hasText: "Marked as anomaly." }).getByText("another incident").waitFor();
    await page.locator(".incidents li", { hasText: "100% alike" }).getByText("marked anomaly").waitFor();
    await page.locator(".choice.normal").getByRole("button", { name: "1 other incident" }).click();
    await page.locator(`dialog a[href*="${first.id}"]`).waitFor();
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
  "a mute of the stream holds alerts back for the chosen time, until it is undone",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    await page.getByLabel("Length of the mute").selectOption("4h");
    await page.getByLabel("What to mute").selectOption("the whole stream");
    await answer(page, "m");
    await see(page, "shop is muted");
    const { now, streams } = await daemon.api("status");
    assert.equal(Math.round((Date.parse(streams[0].muted_until) - Date.parse(now)) / 3_600_000), 4);
    await daemon.send(log.later(OTHER));
    assert.equal((await daemon.incidentWith(OTHER)).muted, true);

    await answer(page, "u");
    await hasCount(page.getByText("shop is muted"), 0);
    assert.equal((await daemon.api("status")).streams[0].muted_until, undefined);
  }),
);

test(
  "an answer that does not arrive says so, and the page recovers with the daemon",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    await settled(page);
    await daemon.stop();
    await answer(page, "n");
    await page.locator(".answer").getByRole("alert").getByText("does not answer").waitFor();
    await see(page, "may be out of date");
    await daemon.launch();
    await hasCount(page.getByText("may be out of date"), 0);
    await hasCount(page.getByText("does not answer"), 0);
    await answer(page, "n");
    await see(page, "Marked as normal.");
  }),
);

test(
  "a mark covers the chosen finding alone, also when a worse one joins before the click",
  withShop(async ({ daemon, log, page }) => {
    const harmless = "WARN thumbnail cache is rebuilt lazily";
    const disk = "ERROR no space left on device";
    await daemon.send(log.now(harmless));
    const { id } = await openIncident(page, daemon, harmless);
    await daemon.send(log.now(disk) + log.now(OTHER));
    await see(page, "Mark all 3 as normal");
    await answer(page, "n");
    await see(page, "Marked as normal.");
    assert.deepEqual(
      await Promise.all([harmless, disk, OTHER].map((text) => alerts(daemon, log.now(text)))),
      [false, true, true],
    );
    assert.equal((await daemon.api(`incidents/${id}`)).state, "open");

    await page.locator(".findings button", { hasText: disk }).click();
    await offered(page, "Normal").waitFor();
    await settled(page);
    await hasCount(page.locator(".given"), 0);

    await page.getByRole("button", { name: "Mark all 3" }).click();
    await page.getByRole("dialog").getByText(OTHER).waitFor();
    await daemon.send(log.now(FAILURE));
    await daemon.incidentWith(FAILURE);
    await offered(page, "Mark as normal").click();
    await see(page, "on 3 findings, which are undone together");
    assert.deepEqual(await Promise.all([OTHER, FAILURE].map((text) => alerts(daemon, log.now(text)))), [
      false,
      true,
    ]);
  }),
);

test(
  "a mute of one finding holds back no other",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    await answer(page, "m");
    await see(page, "Muted until");
    await daemon.send(log.later(FAILURE) + log.later(OTHER));
    await eventually(() => opened(daemon, OTHER).length === 1);
    assert.equal(opened(daemon, FAILURE).length, 1);

    await page.getByRole("link", { name: "Marks" }).click();
    await page
      .locator(".marks li", { hasText: "muted until" })
      .getByRole("button", { name: "Unmute" })
      .click();
    await see(page, "No marks or mutes");
    assert.equal(await alerts(daemon, log.now(FAILURE)), true);
  }),
);

test(
  "a double click is one answer",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    await openIncident(page, daemon, FAILURE);
    for (const [name, outcome] of [
      ["Normal", "Marked as normal."],
      ["Mute", "Muted until"],
    ]) {
      await settled(page);
      await slowDoubleClick(page, offered(page, name), () => see(page, outcome).then(() => settled(page)));
    }
    assert.equal((await marks(daemon)).length, 2);

    await daemon.api("marks", { text: OTHER, verdict: "normal" });
    await daemon.api("marks", { text: "ERROR toner is low", verdict: "normal" });
    await page.getByRole("link", { name: "Marks" }).click();
    const rows = page.locator(".marks li");
    await hasCount(rows, 4);
    await slowDoubleClick(page, rows.first().getByRole("button"), () => hasCount(rows, 3));
    await page.reload();
    await rows.first().waitFor();
    assert.equal((await marks(daemon)).length, 3);
  }),
);

test(
  "under an always rule, the bar says that a mark has no effect and that a mute has",
  withShop(
    async ({ daemon, log, page }) => {
      await daemon.send(log.later(FAILURE));
      await openIncident(page, daemon, FAILURE);
      await see(page, "Lines like this would still alert.");
      await answer(page, "n");
      await see(page, "It has no effect here.");
      await see(page, "The always rule quorum makes this line alert");
      await hasCount(page.getByText("stop alerting"), 0);
      await answer(page, "m");
      await see(page, "Muted until");
      assert.equal(await alerts(daemon, log.now(FAILURE)), false);
    },
    { config: { streams: { shop: { always: ["quorum"] } } } },
  ),
);

test(
  "a pattern and a tried line can be answered, and the question quotes the line that is contradicted",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.now(OTHER) + log.later(FAILURE));
    await daemon.api("marks", { incident: (await daemon.incidentWith(FAILURE)).id, verdict: "anomaly" });
    await page.goto(`${daemon.url}/#/patterns?q=quorum`);
    await offered(page, "Mark or mute").click();
    await see(page, "It matches 1 record so far");
    await offered(page, "Normal").click();
    await offered(page, "Mark as normal").waitFor();
    const question = page.locator("dialog", { hasText: "Mark as normal" }).last();
    assert.deepEqual(
      (await question.locator(".log").allTextContents()).map((text) => text.includes(FAILURE)),
      [true],
    );
    await offered(page, "Mark as normal").click();
    await see(page, "Marked as normal.");
    assert.deepEqual(await Promise.all([FAILURE, OTHER].map((text) => alerts(daemon, log.now(text)))), [
      false,
      true,
    ]);

    await page.goto(`${daemon.url}/#/try`);
    await page
      .getByLabel("Line", { exact: true })
      .fill(log.now("INFO user daho58 added product 8737 to the cart"));
    await offered(page, "Anomaly").click();
    await page
      .getByRole("dialog")
      .getByText(/routine lines that are \d+% of the stream/)
      .waitFor();
    await offered(page, "Cancel").click();
    await settled(page);
    assert.equal((await marks(daemon)).length, 2);
  }),
);

test(
  "a tried line shows what is watched in it, and a mark on a slow one is about its value",
  withShop(async ({ daemon, log, page }) => {
    const payment = (ms) => log.now(`INFO payment for order 482113 captured in ${ms}ms`);
    await page.goto(`${daemon.url}/#/try`);
    await page.getByLabel("Line", { exact: true }).fill(payment(9000));
    await page
      .locator(".watched")
      .getByText(/usually [\d.]+ to [\d.]+ ms; here 9000/)
      .waitFor();
    await page.locator(".hero", { hasText: "would not alert" }).getByText("shop", { exact: true }).waitFor();
    await offered(page, "Anomaly").click();
    await page
      .locator(".given")
      .getByText(/alerts as critical at \d+ or more/)
      .waitFor();
    await see(page, "would be a page");
    assert.equal(await alerts(daemon, payment(230)), false);
  }),
);

test(
  "an answer to a surge or a silence is not about the routine line that shows it",
  withShop(async ({ daemon, log, page }) => {
    const routine = "INFO user belda42 added product 1234 to the cart";
    await daemon.send(log.pass(400).replace(/^.* to the cart\n/gm, (line) => line.repeat(40)));
    const find = async (kind) => (await daemon.api(`incidents?kind=${kind}`)).incidents[0];
    await page.goto(`${daemon.url}/#/incidents/${(await eventually(() => find("surge"))).id}`);
    await page
      .locator(".choice.normal")
      .getByText(/stops alerting at \d+ a minute or less/)
      .waitFor();
    await answer(page, "a");
    await page.locator(".given").getByText("alerts as critical").waitFor();
    assert.equal(await alerts(daemon, log.now(routine)), false);

    await daemon.send(log.pass(3600));
    log.skip(3600);
    await daemon.send(log.pass(3600));
    await page.goto(`${daemon.url}/#/incidents/${(await eventually(() => find("silence"))).id}`);
    await page
      .locator(".choice.normal")
      .getByText(/This finding stops alerting at \d+ s or less/)
      .waitFor();
    await answer(page, "n");
    await see(page, "Marked as normal.");
    await page.getByRole("link", { name: "Marks" }).click();
    await page.locator(".marks li", { hasText: "was silent for" }).waitFor();
  }),
);

test(
  "on a slow link a key answers the finding that was just picked, and Marks leads back to that one",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.now(FAILURE) + log.now(OTHER));
    await daemon.incidentWith(OTHER);
    const incident = await daemon.incidentWith(FAILURE);
    await page.goto(`${daemon.url}/#/incidents/${incident.id}`);
    await settled(page);
    const [second] = incident.others;
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await page.route("**/api/v1/**", (route) => released.then(() => route.continue()));
    await page.locator(".findings button").nth(1).click();
    await page.keyboard.press("n");
    release();
    await see(page, "Marked as normal.");
    assert.deepEqual(
      (await marks(daemon)).map(({ texts }) => texts),
      [[second.text]],
    );

    await page.getByRole("link", { name: "Marks" }).click();
    await page.getByRole("link", { name: "incident", exact: true }).click();
    await page.locator(".hero", { hasText: second.title }).waitFor();
    await page.locator(".given").getByRole("button", { name: "Undo" }).waitFor();
  }),
);

test(
  "findings past the tenth are shown, found and marked, and marking all twice leaves one mark",
  withShop(async ({ daemon, log, page }) => {
    const failures = [
      ["invoice renderer", "mail relay", "price import", "courier dispatch"].map(
        (part) => `${part} failed: connection timed out`,
      ),
      ["voucher store", "search index", "tax engine"].map(
        (part) => `cannot reach the ${part}: connection refused`,
      ),
      ["ledger export", "label printer", "key rotation"].map(
        (part) => `unhandled exception in ${part}, request aborted`,
      ),
      ["warehouse feed", "lease table", "refund queue"].map(
        (part) => `failed to write the ${part}: I/O error`,
      ),
    ].flat();
    await daemon.send(failures.map((text) => log.now(`ERROR ${text}`)).join(""));
    await daemon.incidentWith(failures.at(-1));
    const { id, others } = await daemon.incidentWith(failures[0]);
    assert.equal(others.length, failures.length - 1);
    const last = others.at(-1).title;
    await page.goto(`${daemon.url}/#/incidents?q=${encodeURIComponent(`"${last}"`)}`);
    await page.locator(".hit", { hasText: last }).click();
    await page.locator(".hero", { hasText: last }).waitFor();
    await hasCount(page.locator(".findings li"), failures.length);

    await page.getByRole("button", { name: "Mark all 13" }).click();
    await offered(page, "Mark as normal").click();
    await hasCount(page.locator(".findings .badge", { hasText: "marked normal" }), failures.length);
    await hasCount(page.getByRole("button", { name: "Mark all" }), 0);
    await daemon.api("marks", { incident: id, verdict: "normal" });
    await answer(page, "u");
    await offered(page, "Normal").waitFor();
    assert.deepEqual(await marks(daemon), []);
  }),
);

test(
  "a preview names the other lines that a mark covers, and the failure of another peer is none of them",
  withShop(async ({ daemon, log, page }) => {
    const skipped = (region) => `ERROR nightly cache warmup was skipped for region ${region}`;
    const refused = (peer) => `ERROR connection to ${peer} refused`;
    await daemon.send(
      [skipped("north"), skipped("south"), refused("redis"), refused("postgres")]
        .map((line) => log.now(line))
        .join(""),
    );
    await page.goto(`${daemon.url}/#/try`);
    await page.getByLabel("Line", { exact: true }).fill(log.now(skipped("north")));
    await offered(page, "Normal").click();
    await page
      .locator("dialog", { hasText: "also covers 1 other kind of line" })
      .getByText("region south")
      .waitFor();
    assert.match(
      daemon.command("mark", log.now(skipped("north")), "normal", "--dry-run"),
      /Other lines that it covers:\n.*\n.*region south/,
    );

    assert.deepEqual(
      (await daemon.api("marks", { text: log.now(refused("redis")), verdict: "normal" })).other_lines,
      [],
    );
    assert.deepEqual(
      await Promise.all(["redis", "postgres"].map((peer) => alerts(daemon, log.now(refused(peer))))),
      [false, true],
    );
  }),
);
