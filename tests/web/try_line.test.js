// "Try a line" says what ingestion would do. tests/pipeline/explain_test.cpp holds the two together.

import assert from "node:assert/strict";
import { test } from "node:test";
import { see, withShop } from "./fixture.js";
import { BY_PROGRAM, CAUSE, TimedLog, bothRoutine, jitter } from "./timed_log.js";

const tryLine = (page, text) => page.getByLabel("Line", { exact: true }).fill(String(text));
const verdict = (page, words) => page.locator(".hero", { hasText: words }).waitFor();

test(
  "a line's own key picks its stream, a paste gets its gravest verdict, and a line without a key is asked about",
  withShop(async ({ daemon, page }) => {
    await daemon.send(String(bothRoutine(0, 1200)));
    await page.goto(`${daemon.url}/#/try?stream=shop/app`);
    await tryLine(
      page,
      new TimedLog().at(1200, "ERROR the upload of a thumbnail timed out").at(1201, CAUSE, "db"),
    );
    await verdict(page, /would be a page.*line 2.*in shop\/db/);
    await page.locator(".card", { hasText: "It tells of an outage" }).getByText("space").first().waitFor();

    await page.getByLabel("Stream").selectOption("shop");
    await tryLine(page, CAUSE);
    await see(page, "Which stream would it come to?");
    assert.throws(
      () => daemon.command("mark", CAUSE, "normal", "--stream", "shop"),
      /name one; the streams are shop\/app, shop\/db/,
    );
    await page.getByRole("button", { name: "shop/db" }).click();
    await page.getByRole("button", { name: "Normal", exact: true }).click();
    await see(page, "Marked as normal.");
    const text = String(new TimedLog().at(1200, CAUSE, "db"));
    assert.equal((await daemon.api("explain", { stream: "shop", text })).reason, "marked as normal");
  }, BY_PROGRAM),
);

test(
  "one very slow request is said to be noted, as it then is",
  withShop(
    async ({ daemon, page }) => {
      const served = (ms) => `INFO rendered the basket took=${ms}ms`;
      await daemon.send(String(new TimedLog().every(0.5, 0, 1200, (second) => served(20 + jitter(second)))));
      const slow = new TimedLog().at(1200, served(30_000));
      await page.goto(`${daemon.url}/#/try`);
      await tryLine(page, slow);
      await verdict(page, /would be noted as info.*30000 ms, usually/);
      await daemon.send(String(slow));
      assert.equal((await daemon.incidentWith("30000")).severity, "info");
    },
    { learned: false },
  ),
);

test(
  "a line is read by the stream's format, and so is its mark",
  withShop(
    async ({ daemon, page }) => {
      const line = (second, message) => `unit seven|${new TimedLog().time(second)}|${message}\n`;
      await daemon.send(
        Array.from({ length: 1200 }, (_, second) => line(second, "INFO served the front page")).join(""),
      );
      await page.goto(`${daemon.url}/#/try`);
      await tryLine(page, line(1200, "INFO served the front page"));
      await verdict(page, /would not alert.*Routine/);
      await tryLine(page, line(1200, CAUSE));
      await verdict(page, "would be a page");
      await page.getByRole("button", { name: "Normal", exact: true }).click();
      await verdict(page, /would not alert.*Marked as normal/);
    },
    {
      learned: false,
      config: { streams: { shop: { format: "^[^|]*\\|(?P<time>[^|]*)\\|(?P<message>.*)" } } },
    },
  ),
);
