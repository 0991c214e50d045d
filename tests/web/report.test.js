import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { MARKUP, ShopLog, hasCount, see, withBrowser } from "./fixture.js";
import { ODDLINE, makeFolder, newPage, run } from "./harness.js";

const folder = makeFolder();
after(() => rmSync(folder, { recursive: true }));

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const scan = (...args) =>
  run(ODDLINE, "scan", "--json", ...args)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

test(
  "a report shows the same views from one file, read-only and without a request",
  withBrowser(async (browser) => {
    const log = new ShopLog();
    const messages = [
      "ERROR replica lost quorum, refusing writes",
      `FATAL שגיאה ${MARKUP} ledger mismatch password=hunter2secret`,
    ];
    const input = write("<i>shop.log", log.start() + messages.map((message) => log.later(message)).join(""));
    const report = join(folder, "report.html");
    const incidents = scan("--html", report, input);
    assert.ok(!readFileSync(report, "utf8").includes("hunter2secret"));

    const page = await newPage(browser, { offline: true });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(report).href);
    await see(
      page,
      `${new Set(incidents.filter(({ severity }) => severity !== "info").map(({ episode }) => episode)).size} episodes in`,
    );
    await see(page, "<i>shop.log");
    await page.locator(".stream svg").waitFor();
    assert.deepEqual(await page.locator("nav a").allTextContents(), [
      "Overview",
      "Episodes",
      "Incidents",
      "Patterns",
    ]);

    await page.getByRole("link", { name: "Incidents", exact: true }).click();
    await page.getByLabel("Search").waitFor();
    await hasCount(page.locator(".incidents li"), incidents.length);
    await page.getByLabel("Search").fill("LEDGER");
    await hasCount(page.locator(".incidents li"), 1);
    await page.locator(".incidents a").first().click();
    await page.locator(".hero", { hasText: MARKUP }).locator("mark").first().waitFor();
    await see(page, "Similar incidents");
    assert.equal(await page.locator(".answer, main img").count(), 0);

    await page.getByRole("link", { name: "Patterns" }).click();
    await page.getByLabel("New since", { exact: true }).selectOption("1h");
    await see(page, "ledger mismatch");
    await hasCount(page.locator(".patterns li", { hasText: "signed in from" }), 0);

    assert.equal(await page.evaluate(() => window.injected), undefined);
    assert.deepEqual(
      requests.filter((url) => !url.startsWith("data:") && !url.startsWith(pathToFileURL(report).href)),
      [],
    );
    assert.deepEqual(page.errors, []);
  }),
);

test(
  "a report on a log that is too short gives no all-clear",
  withBrowser(async (browser) => {
    const report = join(folder, "empty.html");
    scan("--html", report, write("empty.log", ""));
    const page = await newPage(browser);
    await page.goto(pathToFileURL(report).href);
    await see(page, "Too little to judge: 0 lines");
    scan("--html", report, write("short.log", "one line\n"));
    await page.reload();
    await see(page, "Too little to judge: 1 line");
    await see(page, "only plain failures were looked for");
    assert.deepEqual(page.errors, []);
  }),
);

test("a report never replaces a log, and a bad path is refused before the scan", () => {
  const log = write("precious.log", "a line\n");
  assert.throws(() => scan("--html", log, log), { status: 2, stderr: /not an HTML file/ });
  assert.equal(readFileSync(log, "utf8"), "a line\n");
  assert.throws(() => scan("--html", join(folder, "no/report.html"), "missing.log"), {
    status: 2,
    stderr: /cannot write/,
  });
});

test("scan judges by a trained model", () => {
  const rows = Array.from(
    { length: 20 },
    (_, i) => `normal,user ${i} signed in\nfraud,order ${i} placed by user\n`,
  );
  const model = join(folder, "shop.model");
  run(ODDLINE, "train", write("labels.csv", `label,text\n${rows.join("")}`), "--model", model);
  const log = new ShopLog();
  const input = write("model.log", log.start() + log.later("INFO order 5 placed by user"));
  assert.ok(scan(input).every(({ label }) => label === undefined));
  assert.ok(scan("--model", model, input).some(({ label }) => label === "fraud"));
  assert.throws(() => scan("--model", input, input), { status: 2 });
});
