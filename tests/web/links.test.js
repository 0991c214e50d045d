// The link in each kind of message leads to the episode that it tells of.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { see, withShop } from "./fixture.js";
import { ROOT, eventually, freePorts, makeFolder } from "./harness.js";
import { BY_PROGRAM, bothRoutine, outage } from "./timed_log.js";

const LATER = "FATAL out of memory: killed the settlement process";

/** Mocks of Slack and PagerDuty, a mail server and Alertmanager, each with a way to read its messages. */
async function startReceivers(context) {
  const folder = makeFolder();
  const [hookPort, mailPort, alertPort] = await freePorts(3);
  const posted = { "/slack": [], "/pagerduty": [] };
  const hooks = createServer(async (request, response) => {
    posted[request.url].push(await text(request));
    response.end("ok");
  }).listen(hookPort, "127.0.0.1");
  writeFileSync(join(folder, "alertmanager.yml"), "{route: {receiver: nobody}, receivers: [{name: nobody}]}");
  const servers = [
    ["/usr/bin/python3", join(ROOT, "tests/sinks/mail_server.py"), folder, String(mailPort), "plain"],
    [
      join(ROOT, "build-tools/alertmanager/usr/bin/prometheus-alertmanager"),
      `--config.file=${join(folder, "alertmanager.yml")}`,
      `--storage.path=${join(folder, "data")}`,
      `--web.listen-address=127.0.0.1:${alertPort}`,
      "--cluster.listen-address=",
    ],
  ].map(([program, ...words]) => spawn(program, words, { stdio: "ignore" }));
  context.after(async () => {
    hooks.close();
    await Promise.all(servers.map((server) => server.kill() && once(server, "exit")));
    rmSync(folder, { recursive: true });
  });
  const alertmanager = `http://127.0.0.1:${alertPort}`;
  const isReady = async () => (await fetch(`${alertmanager}/-/ready`).catch(() => undefined))?.ok;
  await eventually(async () => existsSync(join(folder, "ready")) && isReady());
  const mail = join(folder, "mail");
  return {
    sinks: [
      { type: "slack", url: `http://127.0.0.1:${hookPort}/slack` },
      { type: "pagerduty", url: `http://127.0.0.1:${hookPort}/pagerduty`, routing_key: "a".repeat(32) },
      { type: "mail", url: `smtp://127.0.0.1:${mailPort}`, from: "a@example.org", to: ["b@example.org"] },
      { type: "alertmanager", urls: [alertmanager] },
    ],
    messages: {
      slack: () => posted["/slack"],
      pagerduty: () =>
        posted["/pagerduty"]
          .map((body) => JSON.parse(body))
          .map(({ payload, links }) => `${payload?.summary} ${links?.[0].href}`),
      mail: () => (existsSync(mail) ? readFileSync(mail, "utf8").split("\n") : []),
      alertmanager: async () =>
        (await (await fetch(`${alertmanager}/api/v2/alerts`)).json()).map(
          ({ annotations, generatorURL }) => `${annotations.summary} ${generatorURL}`,
        ),
    },
  };
}

test("the links of Slack, PagerDuty, mail and Alertmanager lead to the right one of two episodes", async (context) => {
  const { sinks, messages } = await startReceivers(context);
  await withShop(
    async ({ daemon, page }) => {
      for (const [log, words] of [
        [`${bothRoutine(0, 1200)}${outage(1200)}`, "No space left"],
        [`${bothRoutine(1260, 2410).at(2400, LATER, "app")}`, "out of memory"],
      ]) {
        await daemon.send(log);
        for (const [name, read] of Object.entries(messages)) {
          const message = await eventually(async () => (await read()).find((each) => each.includes(words)));
          const [link, id] =
            /http:[^\s"|]*#\/episodes\/(\w{16})/.exec(message) ?? assert.fail(`${name}: ${message}`);
          assert.equal(id, (await daemon.episodes(`q=${words}`))[0].id, name);
          await page.goto("about:blank");
          await page.goto(link);
          await page.getByRole("heading", { level: 1, name: words }).waitFor();
          await see(page, "Why a page");
        }
      }
      assert.equal((await daemon.episodes()).length, 2);
    },
    { ...BY_PROGRAM, config: { ...BY_PROGRAM.config, sinks } },
  )();
});
