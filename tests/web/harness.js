// The real daemon and a real browser, for the page's tests and for scripts/screenshot.js.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ODDLINE = process.env.ODDLINE ?? join(ROOT, "build/oddline");
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

export const run = (program, ...args) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });

const sampleLogs = {};

/** It is seeded, so each set of options is run once. */
export const sampleLog = (...options) =>
  (sampleLogs[options.join(" ")] ??= run(join(ROOT, "scripts/sample-log"), ...options));

export const makeFolder = () => mkdtempSync(join(tmpdir(), "oddline-web-"));

/** The first truthy result of `check`. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const result = await check();
    if (result) return result;
    await sleep(50);
  }
  throw new Error(`never true: ${check}`);
}

/** The server, or nothing if the address is taken. */
const listening = (address) =>
  new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(undefined));
    server.listen(address, () => resolve(server.unref()));
  });

/**
 * Loopback ports below those that the kernel hands out and those of tests/support/programs.h. An abstract
 * socket reserves each among the tests until this process ends.
 */
export async function freePorts(count) {
  const ports = [];
  for (let port = 18_000; port < 21_000; ++port) {
    const isOurs = await listening({ path: `\0oddline-test-port-${port}` });
    const probe = isOurs && (await listening({ port, host: "127.0.0.1" }));
    if (!probe) continue;
    await new Promise((closed) => probe.ref().close(closed));
    if (ports.push(port) === count) return ports;
  }
  throw new Error("no free port");
}

/** Takes lines over TCP into the stream "shop", and sends alerts to a file. */
export class Daemon {
  folder = makeFolder();
  config = join(this.folder, "oddline.yaml");
  log = "";
  url = "";
  logPort = 0;
  #lines = 0;

  /** Takes keys of the configuration; `sources` and `sinks` are added to its own. @param {any} keys */
  static async start(keys = {}) {
    const { sources = [], sinks = [], ...rest } = keys;
    const daemon = new Daemon();
    const [httpPort, logPort] = await freePorts(2);
    Object.assign(daemon, { logPort, url: `http://127.0.0.1:${httpPort}` });
    const config = {
      state_dir: join(daemon.folder, "state"),
      log_level: "debug",
      http: { listen: `127.0.0.1:${httpPort}` },
      sources: [{ type: "tcp", listen: `127.0.0.1:${logPort}`, stream: "shop" }, ...sources],
      sinks: [{ type: "file", path: join(daemon.folder, "alerts.jsonl") }, ...sinks],
      ...rest,
    };
    writeFileSync(daemon.config, JSON.stringify(config));
    await daemon.launch();
    return daemon;
  }

  /** Unless `clockRuns`, its streams' time passes only by their lines, however slow the test is. */
  async launch({ clockRuns = false } = {}) {
    this.#lines = 0;
    this.process = spawn(ODDLINE, ["run", "--config", this.config], {
      stdio: ["ignore", "ignore", "pipe"],
      env: { ...process.env, ODDLINE_STOP_CLOCK: clockRuns ? undefined : "1" },
    });
    this.ended = once(this.process, "exit");
    this.process.stderr.on("data", (text) => (this.log += text));
    await eventually(async () => {
      if (this.process.exitCode !== null) throw new Error(`the daemon ended: ${this.log}`);
      return (await fetch(`${this.url}/healthz`).catch(() => undefined))?.ok;
    });
    this.token = readFileSync(join(this.folder, "state/token"), "utf8").trim();
  }

  async stop() {
    this.process.kill();
    await this.ended;
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  async api(path, body) {
    const response = await fetch(`${this.url}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** Returns once the lines have been scored, and what they raised is stored. */
  async send(text) {
    const whole = text.endsWith("\n") ? text : `${text}\n`;
    this.#lines += whole.split("\n").length - 1;
    await once(connect(this.logPort, "127.0.0.1").end(whole).resume(), "close");
    await eventually(async () => (await this.api("status")).sources[0].lines >= this.#lines);
    await this.api("backup", {}); // It commits first.
  }

  /** The newest stored incident with this text. */
  incidentWith(text) {
    return eventually(async () => (await this.api(`incidents?q=${encodeURIComponent(text)}`)).incidents[0]);
  }

  alerts() {
    const file = join(this.folder, "alerts.jsonl");
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  /** What a command prints. */
  command(...words) {
    return run(ODDLINE, ...words, "--config", this.config);
  }

  async episodes(query = "") {
    return (await this.api(`episodes?${query}`)).episodes;
  }

  signInLink() {
    return this.command("ui").trim();
  }
}

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH; install it, or name it in CHROMIUM");
  // Playwright itself turns off background networking, updates and sync.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A tab in a new profile. `errors` collects what its scripts throw and what the security policy refuses. */
export async function newPage(browser, options = {}) {
  const context = await browser.newContext({ locale: "en-US", timezoneId: "UTC", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load"))
      errors.push(message.text());
  });
  return Object.assign(page, { errors });
}

/** @returns {Promise<import("playwright-core").Page & {errors: string[]}>} */
export async function signedInPage(browser, daemon, options = {}) {
  const page = await newPage(browser, options);
  await page.goto(daemon.signInLink());
  await page.locator(".heading").waitFor();
  return page;
}
