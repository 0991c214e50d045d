#!/usr/bin/env node
// @ts-check
// Makes docs/images/incident.png from the sample log. Run scripts/test first, for the program and the browser.

import { join } from "node:path";
import { Daemon, ROOT, launchBrowser, sampleLog, signedInPage } from "../tests/web/harness.js";

const daemon = await Daemon.start();
const browser = await launchBrowser();
try {
  await daemon.send(sampleLog("--end", new Date().toISOString()));
  const { id } = await daemon.incidentWith("No space left on device");
  const page = await signedInPage(browser, daemon, {
    viewport: { width: 1200, height: 860 },
    deviceScaleFactor: 1.5,
  });
  await page.goto(`${daemon.url}/#/incidents/${id}`);
  await page.getByText("Similar incidents").waitFor();
  await page.getByText("…", { exact: true }).first().waitFor({ state: "detached" });
  await page.screenshot({ path: join(ROOT, "docs/images/incident.png") });
} finally {
  await browser.close();
  await daemon.remove();
}
