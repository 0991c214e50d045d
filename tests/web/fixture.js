import assert from "node:assert/strict";
import { after } from "node:test";
import { Daemon, eventually, launchBrowser, sampleLog, signedInPage } from "./harness.js";

export const MARKUP = `</script><!--<script><img src=x onerror="window.injected=1"><b>bold</b>`;

/** Writes lines in the sample log's form. Each is some minutes after the last, among routine lines. */
export class ShopLog {
  #end = Date.parse("2026-03-04T12:00:00Z");

  /** Long enough to learn from. */
  start() {
    return sampleLog("--healthy", "--hours", "2", "--rate", "1");
  }

  /** The message, and then routine lines until any incident that it opened is over. */
  later(message) {
    return this.now(message) + this.pass(1800);
  }

  /** Routine lines. */
  pass(seconds) {
    this.skip(seconds);
    const end = new Date(this.#end).toISOString();
    return sampleLog("--healthy", "--hours", String(seconds / 3600), "--rate", "1", "--end", end);
  }

  skip(seconds) {
    this.#end += seconds * 1000;
  }

  now(message) {
    return `${new Date(this.#end).toISOString()} web1 checkout[1377]: ${message}\n`;
  }
}

let launched;
after(async () => (await launched)?.close());

/** Runs `body` with the file's one browser, and closes the profiles that it opened. */
export const withBrowser = (body) => async () => {
  const browser = await (launched ??= launchBrowser());
  try {
    await body(browser);
  } finally {
    await Promise.all(browser.contexts().map((context) => context.close()));
  }
};

/** Runs `body` with a daemon that has learned the shop's routine, and a page that is signed in to it. */
export const withShop = (body, { config, learned = true, view } = {}) =>
  withBrowser(async (browser) => {
    const daemon = await Daemon.start(config);
    try {
      const log = new ShopLog();
      if (learned) await daemon.send(log.start());
      const page = await signedInPage(browser, daemon, view);
      await body({ browser, daemon, log, page });
      assert.deepEqual(page.errors, []);
    } finally {
      await daemon.remove();
    }
  });

export const see = (page, text) => page.getByText(text).first().waitFor();

export const hasCount = (locator, count) => eventually(async () => (await locator.count()) === count);

export async function openIncident(page, daemon, text) {
  const incident = await daemon.incidentWith(text);
  await page.goto(`${daemon.url}/#/incidents/${incident.id}`);
  await page.locator(".hero", { hasText: text }).waitFor();
  return incident;
}

/** Presses a key of the answer bar, once the last answer is through. */
export async function answer(page, key) {
  await page.locator('.answer:not([aria-busy="true"])').waitFor();
  await page.keyboard.press(key);
}
