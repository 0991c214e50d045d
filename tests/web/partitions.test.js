import { execFileSync, spawn } from "node:child_process";
import { test } from "node:test";
import { Daemon, eventually, launchBrowser, signedInPage } from "./harness.js";

test("the overview lists the assigned Kafka partitions with their state and lag", async (t) => {
  const mock = spawn("kcat", ["-P", "-t", "idle", "-b", "127.0.0.1", "-X", "test.mock.num.brokers=1"]);
  t.after(() => mock.kill("SIGKILL")); // While it waits for input, kcat ignores SIGTERM.
  let said = "";
  mock.stderr.on("data", (text) => (said += text));
  const [, brokers] = await eventually(() => /replaced with (\S+)\s/.exec(said));
  execFileSync("kcat", ["-P", "-b", brokers, "-t", "logs", "-k", "web"], { input: "INFO started\n" });

  const browser = await launchBrowser();
  t.after(() => browser.close());
  const daemon = await Daemon.start({
    sources: [{ type: "kafka", stream: "app", brokers, topic: "logs", changelog: "state" }],
  });
  t.after(() => daemon.remove());
  const page = await signedInPage(browser, daemon);
  await page.getByText("Partitions of logs").waitFor();
  await page.locator("li", { hasText: /app@3.*0 messages behind.*reading/ }).waitFor();
});
