import assert from "node:assert/strict";
import { test } from "node:test";
import { MARKUP, hasCount, see, withBrowser, withShop } from "./fixture.js";
import { eventually } from "./harness.js";
import {
  BY_PROGRAM,
  CAUSE,
  EFFECT,
  TimedLog,
  bothRoutine,
  cardTitled,
  outage,
  pointsIn,
  reportOf,
  titleOf,
  jitter,
} from "./timed_log.js";

test(
  "an outage in two streams is one episode, in the API, on the page and on the command line",
  withShop(async ({ daemon, page }) => {
    await daemon.send(`${bothRoutine(0, 1200)}${outage(1200)}`);
    const episode = await eventually(async () =>
      (await daemon.episodes("state=open")).find(({ incidents }) => incidents.length === 2),
    );
    assert.equal(episode.headline, `shop/db: ${titleOf(CAUSE)}. Then shop/app: ${titleOf(EFFECT)}`);
    assert.deepEqual([episode.streams, episode.began], [["shop/db", "shop/app"], "2026-03-04T09:20:00.000Z"]);
    assert.equal(episode.cause.incident, episode.incidents[0].id);
    assert.deepEqual(await daemon.episodes("state=resolved"), []);

    await see(page, "1 open page");
    await hasCount(page.locator(".episodes li"), 1);
    await hasCount(page.locator(".lane .band"), 2);
    await page.locator(".lane", { hasText: "shop/app" }).locator(".band").click();
    await page.getByRole("heading", { level: 1, name: `shop/db: ${titleOf(CAUSE)}` }).waitFor();
    await see(page, "Why this cause: It tells of an outage");
    assert.deepEqual(await page.locator(".lane h3").allTextContents(), episode.streams);
    assert.match(await page.locator(".order li").first().textContent(), /No space left.*Likeliest cause/);

    await daemon.send(String(bothRoutine(1260, 1500)));
    await page.locator(".heading .badge", { hasText: "recovered" }).waitFor();

    // An incident leads to its episode.
    const alert = await eventually(() => daemon.alerts().find(({ stream }) => stream === "shop/app"));
    await page.goto(`${daemon.url}/#/incidents/${alert.id}`);
    await page.locator(".hero", { hasText: EFFECT }).waitFor();
    await page.locator(".part-of", { hasText: titleOf(CAUSE) }).click();
    await see(page, "Its incidents");

    assert.match(
      daemon.command("episodes"),
      new RegExp(`^${episode.id} .* resolved +shop/db: ${titleOf(CAUSE)}`, "m"),
    );
    assert.match(
      daemon.command("episodes", alert.id.slice(0, 6)),
      /^shop\/db: could not.*\nWhy this cause: It tells[^]*unusual in shop\/app/,
    );
    await assert.rejects(daemon.api("episodes/ffffffffffffffff"), /there is no/);
  }, BY_PROGRAM),
);

test(
  "pages of episodes hold each one once and whole",
  withShop(async ({ daemon }) => {
    const failures = ["disk quota exceeded", "certificate revoked", "ledger checksum mismatch"];
    const log = bothRoutine(0, 4000);
    failures.forEach((text, i) =>
      log.at(1200 + 900 * i, `FATAL ${text}`, "db").at(1210 + 900 * i, `ERROR gave up: ${text}`),
    );
    await daemon.send(String(log));
    await eventually(async () => (await daemon.api("incidents?state=resolved")).incidents.length === 6);
    const all = await daemon.episodes();
    assert.deepEqual(
      all.map(({ incidents }) => incidents.length),
      [2, 2, 2],
    );
    const paged = [];
    for (let before = ""; before !== undefined;) {
      const { episodes, next } = await daemon.api(`episodes?limit=1&before=${before}`);
      paged.push(...episodes);
      before = next;
    }
    assert.deepEqual(paged, all);
    const found = await daemon.episodes("stream=shop/app&q=revoked");
    assert.deepEqual(
      found.map(({ streams }) => streams),
      [["shop/db", "shop/app"]],
    );
  }, BY_PROGRAM),
);

test(
  "a deploy survives a crash, is named in the alert and on the charts, and hides nothing",
  withShop(async ({ daemon, page }) => {
    const name = "v2 <b>&\u202e";
    const at = new TimedLog().time(1140);
    await daemon.send(String(bothRoutine(0, 1200).routine(0, 1200, "mail")));
    assert.match(daemon.command("deploy", name, "--at", at), /^Marked the deploy v2 <b>&\\.*all streams\n$/);
    await daemon.api("deploys", { name: "elsewhere", stream: "shop/mail", at: new TimedLog().time(1170) });
    await assert.rejects(daemon.api("deploys", { stream: "nowhere" }), /there is no stream/);
    await assert.rejects(daemon.api("deploys", { at: "2999-01-01" }), /between 1970 and now/);
    daemon.process.kill("SIGKILL");
    await daemon.ended;
    await daemon.launch();
    assert.deepEqual(
      (await daemon.api("deploys")).deploys.map((deploy) => deploy.name),
      ["elsewhere", name],
    );
    assert.match(daemon.command("deploy", "--list"), /shop\/mail +elsewhere/);

    await daemon.send(`${bothRoutine(1200, 1260)}${outage(1260)}`);
    const alert = await eventually(() => daemon.alerts().find(({ text }) => text.includes(CAUSE)));
    assert.equal(alert.severity, "critical");
    assert.ok(
      alert.episode_summary.why.endsWith(`It began 2 min after the deploy of ${name}.`),
      alert.episode_summary.why,
    );
    assert.deepEqual(
      (await daemon.api(`episodes/${alert.episode}`)).deploys.map(({ time, name }) => ({ time, name })),
      [{ time: at, name }],
    );

    await see(page, "2 min after a deploy");
    await hasCount(page.locator(".lane", { hasText: "shop/mail" }).locator(".deploy"), 2);
    await hasCount(page.locator(".lane", { hasText: "shop/db" }).locator(".deploy"), 1);
    await page.setViewportSize({ width: 360, height: 740 });
    await eventually(async () => (await page.evaluate(() => document.documentElement.scrollWidth)) === 360);
    await page.locator(".episodes a").click();
    await page.locator(".order .release", { hasText: "v2 <b>&\\u202e" }).waitFor();
    await page.locator(".deploys bdi", { hasText: "Deploy v2" }).waitFor();
  }, BY_PROGRAM),
);

test(
  "new lines that are no trouble make one digest, and no episode",
  withShop(
    async ({ daemon, page }) => {
      const log = new TimedLog().routine(0, 1260);
      await daemon.send(
        String(
          log.at(1200, "INFO warmed the recommendation cache").at(1230, "INFO feature flags synchronised"),
        ),
      );
      await hasCount(cardTitled(page, /^New since Mar 4.*09:20$/).locator("li"), 2);
      await page.locator(".heading", { hasText: "No open episodes" }).locator(".dot.good").waitFor();
      assert.equal((await daemon.api("status")).streams[0].open_incidents, 1);
      assert.deepEqual(await daemon.episodes(), []);
      assert.equal(await page.locator(".band, .rows .badge.critical").count(), 0);
      await page.getByRole("link", { name: "See all" }).click();
      await hasCount(page.locator(".incidents li"), 1);
      await page.getByLabel("Severity").selectOption("warning");
      await see(page, "No incident matches");
      await page.goto(daemon.url);
      await page.locator(".digest a").first().click();
      await page.locator(".hero.info").waitFor();
    },
    { learned: false },
  ),
);

test(
  "a report of separate logs is a post-mortem, with a rate, a value and sessions, also on a phone",
  withBrowser(async (browser) => {
    const isDown = (second) => second >= 1800 && second < 1980;
    const order = (second) => `order_id=${(second * 2654435761).toString(16).slice(-8)}ab`;
    const db = new TimedLog().routine(0, 2400).every(3, 1800, 1980, () => `${CAUSE} ${MARKUP}`);
    const web = new TimedLog()
      .every(
        0.5,
        0,
        2400,
        (second) => `INFO rendered the basket took=${(isDown(second) ? 900 : 20) + jitter(second)}ms`,
      )
      .every(1, 0, 1810, () => "INFO looked up the stock")
      .every(5, 1810, 1980, () => "INFO looked up the stock")
      .every(1, 1980, 2400, () => "INFO looked up the stock");
    const orders = new TimedLog();
    for (let second = 1; second < 2400; ++second) {
      orders.at(second, `INFO charged the card ${order(second)}`);
      if (!isDown(second) || second % 2)
        orders.at(second + 0.3, `INFO confirmed the purchase ${order(second)}`);
    }
    const page = await reportOf(
      browser,
      { "db.log": db, "web.log": web, "orders.log": orders },
      "--separate",
    );
    await see(page, /^1 episode in/);
    await page.locator(".episodes a").click();
    await page.getByRole("heading", { level: 1, name: `db: ${titleOf(CAUSE)}` }).waitFor();
    assert.deepEqual((await page.locator(".lane h3").allTextContents()).sort(), ["db", "orders", "web"]);

    const values = await pointsIn(cardTitled(page, /web: (took|time)/));
    assert.equal(values.filter(({ y }) => y >= 900).length, 3, JSON.stringify(values));
    const rates = await pointsIn(cardTitled(page, /web: .*stock.* fell/));
    assert.equal(rates.find(({ x }) => x === Date.parse(web.time(1740))).y, 60);
    assert.equal(rates.find(({ x }) => x === Date.parse(web.time(1860))).y, 12);
    await page.locator(".steps .missing", { hasText: "confirmed the purchase" }).waitFor();
    assert.equal(await page.locator("main :is(img, script)").count(), 0);

    await page.setViewportSize({ width: 360, height: 740 });
    await eventually(async () => (await page.evaluate(() => document.documentElement.scrollWidth)) === 360);
    assert.deepEqual(page.errors, []);
  }),
);

test(
  "a deploy that is marked afterwards reaches Why and Patterns, and a mistaken one can be removed",
  withShop(async ({ daemon, page }) => {
    await daemon.send(`${bothRoutine(0, 1200)}${outage(1200)}${bothRoutine(1260, 1500)}`);
    const { id } = await eventually(async () => (await daemon.episodes("state=resolved"))[0]);
    daemon.command("deploy", "v7", "--at", new TimedLog().time(1080));
    daemon.command("deploy", "a slip", "--at", new TimedLog().time(1170));
    await page.goto(`${daemon.url}/#/episodes/${id}`);
    await see(page, "It began 30 s after the deploy of a slip.");
    await page.getByRole("link", { name: "Marks" }).click();
    await page.locator(".releases li", { hasText: "a slip" }).getByRole("button", { name: "Remove" }).click();
    await hasCount(page.locator(".releases li"), 1);
    await page.goBack();
    await see(page, "It began 2 min after the deploy of v7.");
    await page.getByRole("link", { name: "Patterns since this deploy" }).click();
    await hasCount(page.locator(".patterns li"), 2);
    assert.match(
      await page.getByLabel("New since", { exact: true }).locator(":checked").textContent(),
      /^Deploy v7/,
    );

    daemon.command("deploy", "--remove", /^(\w{16}) .*v7/m.exec(daemon.command("deploy", "--list"))[1]);
    await daemon.stop();
    await daemon.launch();
    assert.doesNotMatch((await daemon.api(`episodes/${id}`)).why, /deploy/);
  }, BY_PROGRAM),
);
