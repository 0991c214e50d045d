// An episode's first screen, and one answer to all of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, hasCount, see, withShop } from "./fixture.js";
import { eventually } from "./harness.js";
import { BY_PROGRAM, CAUSE, EFFECT, TimedLog, bothRoutine, outage } from "./timed_log.js";

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const marks = async (daemon) => (await daemon.api("marks")).marks;
const offered = (page, name) => page.getByRole("button", { name, exact: true });
/** The page may replace an element while it is measured. */
const boxOf = (locator) => eventually(() => locator.boundingBox());
const wholeEpisode = (daemon) =>
  eventually(async () => (await daemon.episodes("state=open")).find(({ streams }) => streams.length === 2));

/** Whether the cause and the effect would alert. */
const wouldAlert = (daemon) =>
  Promise.all(
    [new TimedLog().at(1260, CAUSE, "db"), new TimedLog().at(1260, EFFECT)].map(
      async (line) => (await daemon.api("explain", { stream: "shop", text: String(line) })).anomalous,
    ),
  );

test(
  "a phone's first screen tells of the outage, which is muted and then dismissed, each with one undo",
  withShop(
    async ({ daemon, page }) => {
      const log = new TimedLog(Date.now() - 1260_000).routine(0, 1260, "db").routine(0, 1260);
      await daemon.send(
        String(log.every(2, 1200, 1260, () => CAUSE, "db").every(2, 1207, 1260, () => EFFECT)),
      );
      const { id } = await wholeEpisode(daemon);
      await page.goto(`${daemon.url}/#/episodes/${id}`);
      await offered(page, "False alarm").waitFor();
      for (const words of [
        CAUSE,
        /^Page$/,
        /UTC \(.* ago\)/,
        "It is still going on.",
        /A line tells of an outage/,
        /^False alarm/,
      ]) {
        const { y, height } = await boxOf(page.getByText(words).first());
        assert.ok(y + height < PHONE.viewport.height, String(words));
      }

      await page.getByLabel("Length of the mute").selectOption("4h");
      await offered(page, "Mute").tap();
      for (const line of [CAUSE, EFFECT]) await page.getByRole("dialog").getByText(line).waitFor();
      assert.deepEqual(await marks(daemon), []);
      await offered(page, "Mute for 4 hours").tap();
      await see(page, "It was closed by a mark or a mute");
      const [mute, ...others] = await marks(daemon);
      assert.deepEqual(
        [mute.streams.length, Date.parse(mute.until) - Date.parse(mute.made), others],
        [2, 4 * 3_600_000, []],
      );
      for (const [view, rows] of [
        ["", 1],
        ["episodes", 1],
        ["incidents", 2],
        ["patterns", 2],
        ["marks", 1],
      ]) {
        await page.goto(`${daemon.url}/#/${view}`);
        await hasCount(page.locator("main:not([inert]) li .badge", { hasText: /^muted until/ }), rows);
      }
      await page.getByRole("link", { name: "episode", exact: true }).tap();
      await offered(page, "Unmute").tap();
      await hasCount(page.locator(".given"), 0);
      assert.deepEqual(await marks(daemon), []);

      await answer(page, "n");
      await offered(page, "Mark as a false alarm").tap();
      await see(page, "Marked as a false alarm.");
      await hasCount(offered(page, "False alarm"), 0);
      assert.deepEqual(await wouldAlert(daemon), [false, false]);
      await page.goto(`${daemon.url}/#/episodes`);
      await page.locator(".episodes a", { hasText: "marked normal" }).tap();
      await offered(page, "Undo").tap();
      await offered(page, "False alarm").waitFor();
      assert.deepEqual(await marks(daemon), []);
    },
    { ...BY_PROGRAM, view: PHONE },
  ),
);

test(
  "the command line dismisses an episode for good, but not an outage of the same lines that lasts far longer",
  withShop(async ({ daemon }) => {
    await daemon.send(`${bothRoutine(0, 1200)}${outage(1200)}`);
    const { id } = await wholeEpisode(daemon);
    assert.match(
      daemon.command("mark", id, "normal", "--dry-run"),
      /^Nothing is changed.* and 1 more:\n.*No space.*\n.*refused/,
    );
    assert.deepEqual(await wouldAlert(daemon), [true, true]);
    daemon.command("mark", id, "normal");
    const [, mark] = /oddline mark undo (\w+)/.exec(daemon.command("mark", id.slice(0, 6), "normal"));
    assert.match(daemon.command("episodes"), /critical +dismissed, marked normal +shop/);
    await eventually(() => daemon.alerts().at(-1)?.episode_summary.ending === "dismissed");
    await daemon.stop();
    await daemon.launch();

    await daemon.send(`${bothRoutine(1260, 2400)}${outage(2400, 90)}${bothRoutine(2490, 3600)}`);
    assert.equal((await daemon.episodes()).length, 1);
    await daemon.send(String(outage(3600, 400)));
    assert.equal((await wholeEpisode(daemon)).severity, "critical");

    daemon.command("mark", "undo", mark);
    assert.deepEqual(await marks(daemon), []);
    daemon.command("mute", "1h", "--episode", id);
    assert.deepEqual(await daemon.episodes("state=open"), []);
    assert.match(daemon.command("mute", "off", "--episode", id), /These mutes have ended/);
    assert.deepEqual(await marks(daemon), []);
  }, BY_PROGRAM),
);

/** The ratio of WCAG 2 between an element's text and what lies behind it. */
function contrastOf(element) {
  const canvas = document.createElement("canvas").getContext("2d");
  const paint = (colours) => {
    for (const colour of colours) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 3294 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = [];
  for (let each = element; each; each = each.parentElement)
    behind.unshift(getComputedStyle(each).backgroundColor);
  const shades = [paint(behind), paint([getComputedStyle(element).color])];
  return Math.max(...shades) / Math.min(...shades);
}

test(
  "pages, tickets and the rest are counted for the week and told apart, also on a small phone",
  withShop(
    async ({ daemon, page }) => {
      const longAgo = new TimedLog("2026-02-20T09:00:00Z").at(
        0,
        "FATAL out of memory: killed the backup process",
        "cron",
      );
      const log = bothRoutine(1260, 3100)
        .at(2000, "ERROR the upload of a thumbnail timed out")
        .at(3000, "INFO warmed the recommendation cache");
      await daemon.send(`${longAgo}${bothRoutine(0, 1200)}${outage(1200)}${log}`);
      await daemon.api("marks", { incident: (await daemon.incidentWith("thumbnail")).id, verdict: "normal" });
      await daemon.api("marks", { incident: (await daemon.incidentWith("backup")).id, verdict: "normal" });
      const tally = page.locator(".tally b");
      await eventually(async () => /^1 page,1 ticket,1 note$/.test(await tally.allTextContents()));
      assert.equal((await daemon.episodes()).length, 3);
      await page.locator(".episodes .badge", { hasText: "marked normal" }).first().waitFor();
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        // In one go, since the page replaces its parts as it polls.
        const badges = await page.evaluate(
          `[...document.querySelectorAll(".badge")].map((badge) => [badge.textContent, (${contrastOf})(badge)])`,
        );
        assert.ok(badges.length > 0);
        for (const [text, contrast] of badges) assert.ok(contrast >= 4.5, `${colorScheme}: ${text}`);
      }
      const sink = await boxOf(page.locator(".plumbing bdi", { hasText: "archive" }));
      assert.ok(sink.height < 30, `the name is ${sink.height} pixels high`);

      await tally.nth(1).click();
      await page.getByLabel("Severity").waitFor();
      assert.match(
        (await page.locator(".episodes li").allTextContents()).join("|"),
        /^Ticket[^|]*thumbnail[^|]*$/,
      );

      await page.getByRole("link", { name: "Marks" }).click();
      const message = page.locator(".marks .log", { hasText: "thumbnail" });
      assert.ok(
        await message.evaluate((line) => line.scrollHeight <= line.clientHeight),
        "a mark's line is whole",
      );
    },
    {
      learned: false,
      view: { viewport: { width: 320, height: 640 } },
      config: {
        ...BY_PROGRAM.config,
        sinks: [{ name: "archive-of-all-alerts", type: "file", path: "/dev/null" }],
      },
    },
  ),
);
