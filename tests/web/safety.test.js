import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { MARKUP, hasCount, openIncident, see, withShop } from "./fixture.js";
import { newPage } from "./harness.js";

const FAILURE = "ERROR replica lost quorum, refusing writes";

test(
  "without the token there is no log text, and an alert's link survives signing in",
  withShop(async ({ browser, daemon, log }) => {
    await daemon.send(log.later(FAILURE));
    const { id } = await daemon.incidentWith(FAILURE);
    const stranger = await newPage(browser);
    await stranger.goto(`${daemon.url}/#/incidents/${id}`);
    await see(stranger, "oddline ui");
    assert.doesNotMatch(await stranger.content(), /quorum/);
    for (const path of [
      "status",
      "episodes",
      `episodes/${id}`,
      "deploys",
      "incidents",
      `incidents/${id}`,
      "patterns",
    ]) {
      assert.equal((await fetch(`${daemon.url}/api/v1/${path}`)).status, 401);
    }
    for (const path of ["sign-in", "sign-in-link"]) {
      assert.equal((await fetch(`${daemon.url}/api/v1/${path}`, { method: "POST" })).status, 401);
    }

    await stranger.getByLabel("Link or token").fill("wrong");
    await stranger.keyboard.press("Enter");
    await see(stranger, "neither a sign-in link nor a token");

    const otherTab = await stranger.context().newPage();
    await otherTab.goto(daemon.signInLink());
    await stranger.locator(".hero", { hasText: FAILURE }).waitFor();
    await otherTab.getByRole("button", { name: "Sign out" }).click();
    await see(stranger, "oddline ui");
    assert.doesNotMatch(await stranger.content(), /quorum/);

    await stranger.getByLabel("Link or token").fill(daemon.token);
    await stranger.keyboard.press("Enter");
    await stranger.locator(".hero", { hasText: FAILURE }).waitFor();
  }),
);

test(
  "a link works once, and the token is in no address, referrer, cookie or log",
  withShop(
    async ({ browser, daemon }) => {
      const link = daemon.signInLink();
      const code = link.split("/").at(-1);
      assert.ok(!link.includes(daemon.token));
      const asToken = await fetch(`${daemon.url}/api/v1/status`, {
        headers: { Authorization: `Bearer ${code}` },
      });
      assert.equal(asToken.status, 401);

      const page = await newPage(browser);
      const requests = [];
      page.on("request", (request) => requests.push(request));
      await page.goto(link);
      await see(page, "Waiting for the first line");
      assert.equal(page.url(), `${daemon.url}/#/`);
      assert.deepEqual(await page.context().cookies(), []);
      for (const request of requests) {
        assert.ok(request.url().startsWith(daemon.url) && !request.url().includes(daemon.token));
        assert.ok(!request.headers().referer);
      }
      assert.ok(!daemon.log.includes(daemon.token) && !daemon.log.includes(code));

      await page.goto(link);
      await see(page, "Waiting for the first line");
      const second = await newPage(browser);
      await second.goto(link);
      await see(second, "has been used");
    },
    { learned: false },
  ),
);

test(
  "another site in a signed-in browser can read, change and frame nothing",
  withShop(async ({ daemon, log, page }) => {
    await daemon.send(log.later(FAILURE));
    const { id } = await daemon.incidentWith(FAILURE);
    const site = createServer((_, response) =>
      response.setHeader("Content-Type", "text/html").end("<p>elsewhere"),
    );
    await once(site.listen(0, "127.0.0.1").unref(), "listening");
    const other = await page.context().newPage();
    await other.goto(`http://127.0.0.1:${site.address().port}/`);

    const outcome = await other.evaluate(
      async ({ url, id }) => {
        const attempt = (path, options) =>
          fetch(`${url}/api/v1/${path}`, { credentials: "include", ...options }).then(
            (response) => response.type,
            () => "refused",
          );
        const post = (path, body) =>
          attempt(path, { method: "POST", mode: "no-cors", body: JSON.stringify(body) });
        const frame = Object.assign(document.createElement("iframe"), { src: `${url}/#/incidents/${id}` });
        await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
        return [
          await attempt("incidents"),
          await post("marks", { incident: id, verdict: "normal" }),
          await post("mute", { duration: "1h" }),
          localStorage.length,
        ];
      },
      { url: daemon.url, id },
    );
    assert.deepEqual(outcome, ["refused", "opaque", "opaque", 0]);
    assert.ok(other.frames().every((frame) => !frame.url().startsWith(daemon.url)));
    assert.deepEqual((await daemon.api("marks")).marks, []);
    assert.equal((await daemon.api("status")).streams[0].muted_until, undefined);
  }),
);

test(
  "markup and right-to-left text stay text in every view",
  withShop(async ({ daemon, log, page }) => {
    const line = `ERROR 😀 é שגיאה ${MARKUP} \u202egnp.exe quorum lost`;
    const shown = line.replace("\u202e", "\\u202e");
    await daemon.send(log.later(line));
    const isOnlyText = async () => {
      await see(page, MARKUP);
      assert.equal(await page.locator("main :is(img, script), .log b").count(), 0);
      assert.equal(await page.evaluate(() => window.injected), undefined);
      assert.ok(!(await page.content()).includes("\u202e"));
    };

    await isOnlyText();
    const { id } = await openIncident(page, daemon, "שגיאה");
    await isOnlyText();
    assert.equal(await page.locator(".hero .message").textContent(), shown);
    await page.keyboard.press("a");
    await see(page, "Marked as anomaly.");
    for (const [view, title] of [
      ["episodes", "Episodes"],
      [`episodes/${id}`, "Its incidents"],
      ["incidents", "Incidents"],
      ["patterns?q=onerror", "Patterns"],
      ["marks", "Marks and mutes"],
    ]) {
      await page.goto(`${daemon.url}/#/${view}`);
      await page.getByRole("heading", { name: title, exact: true }).waitFor();
      await isOnlyText();
    }
    await page.goto(`${daemon.url}/#/try`);
    await page.getByLabel("Line").fill(line);
    await hasCount(page.locator(".hero"), 1);
    assert.equal(await page.locator(".hero .message").textContent(), shown);
    assert.equal(await page.locator("main img").count(), 0);

    const tab = await page.context().newPage(); // Its refusal is none of the page's errors.
    await tab.goto(daemon.url);
    await assert.rejects(
      tab.evaluate(() => (document.body.innerHTML = "<b>")),
      /TrustedHTML/,
    );
  }),
);
