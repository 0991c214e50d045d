#!/usr/bin/env node
// @ts-check
// Makes docs/images/incident.png from the sample log. Run scripts/test first, for the program and the browser.

import { join } from "node:path";
import { Daemon, ROOT, launchBrowser, sampleLog, signedInPage } from "../tests/web/harness.js";

const daemon = await Daemon.start();
const browser = await launchBrowser();
try {
  await daemon.send(sampleLog("--end", new Date().toISOString()));
  const { id } = await daemon.incidentWith("certificate has expired");
  const page = await signedInPage(browser, daemon, {
    viewport: { width: 1200, height: 1200 },
    deviceScaleFactor: 1.5,
  });
  await page.goto(`${daemon.url}/#/incidents/${id}`);
  await page.getByText("Similar incidents").waitFor();
  await page.getByText("…", { exact: true }).first().waitFor({ state: "detached" });
  const height = await page
    .locator(".evidence")
    .evaluate((cards) => cards.getBoundingClientRect().bottom + 12);
  await page.screenshot({
    path: join(ROOT, "docs/images/incident.png"),
    clip: { x: 0, y: 0, width: 1200, height },
  });
} finally {
  await browser.close();
  await daemon.remove();
}
