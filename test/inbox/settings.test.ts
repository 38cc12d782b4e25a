// The main flows, wherever else the inbox runs than the other tests' Chromium, SQLite and plain HTTP.
// Puppeteer drives these, since Playwright cannot drive Debian's Firefox.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createToken, serve } from "../../src/server/index.js";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { freshLedger, POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { skipWithout } from "../support/shared.js";
import { CHROMIUM, onPath } from "./chromium.js";
import { POLICY, proposer, shop } from "./sample.js";
import { until } from "./support.js";

const SETTINGS = {
  "on PostgreSQL": { onPostgres: true },
  "behind an HTTPS proxy": { isProxied: true },
  "in Firefox": { browser: "Firefox" },
  "in Firefox, behind an HTTPS proxy": { browser: "Firefox", isProxied: true },
};

const BROWSERS = {
  Chromium: { executablePath: CHROMIUM, args: ["--no-sandbox"] },
  Firefox: {
    executablePath: onPath("firefox-esr", "firefox"),
    browser: "firefox",
    // With no DNS, it reaches only the address that it is given.
    extraPrefsFirefox: { "network.dns.disabled": true, "toolkit.telemetry.unified": false },
  },
};

const HOME = mkdtempSync(join(tmpdir(), "countersign-browsers-"));
const launched = {};

afterAll(async () => {
  await Promise.all(Object.values(launched).map(async (browser) => (await browser).close()));
  rmSync(HOME, { recursive: true, force: true });
});

async function postgresLedger(context) {
  skipWithout(context, "PostgreSQL", POSTGRES_BIN);
  const postgres = await startPostgres({ fsync: "off" });
  onTestFinished(postgres.remove);
  return freshLedger(postgres.url);
}

/** Ends TLS and, like nginx by default, sends the upstream's own Host. Gives its address. */
async function startProxy(context, upstreamUrl) {
  skipWithout(context, "openssl", onPath("openssl"));
  const pem = join(scratch(), "proxy.pem");
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-keyout", `${pem}.key`, "-out", pem], {
    stdio: "pipe",
  });
  const proxy = createServer({ key: readFileSync(`${pem}.key`), cert: readFileSync(pem) }, (incoming, response) => {
    const headers = { ...incoming.headers, host: new URL(upstreamUrl()).host };
    const upstream = request(upstreamUrl() + incoming.url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(upstream).on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  return `https://127.0.0.1:${proxy.address().port}`;
}

/** The inbox polls where it has no stream, so a row that appears does not show that the stream works. */
function watchPage() {
  window.breaches = [];
  document.addEventListener("securitypolicyviolation", (event) => window.breaches.push(event.violatedDirective));
  window.streamed = [];
  window.EventSource = class extends EventSource {
    constructor(url) {
      super(url);
      this.addEventListener("open", () => window.streamed.push("open"));
      this.addEventListener("message", ({ data }) => window.streamed.push(JSON.parse(data).type));
    }
  };
}

/** The page as a person uses it. Each step waits for its element, and fails the test if that never comes. */
async function openPage(context, name) {
  const { executablePath, ...options } = BROWSERS[name];
  skipWithout(context, name, executablePath);
  // Each has a scratch profile, in which Puppeteer turns updates and reports off.
  const env = { HOME, PATH: process.env.PATH };
  launched[name] ??= puppeteer.launch({ ...options, executablePath, env, acceptInsecureCerts: true, timeout: 60_000 });
  const profile = await (await launched[name]).createBrowserContext();
  const page = await profile.newPage();
  await page.setViewport({ width: 1280, height: 800 });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  onTestFinished(async () => {
    await profile.close();
    expect(faults).toEqual([]);
  });
  const find = (path) => page.locator(`xpath/${path}`);
  return Object.assign(page, {
    find,
    sees: (text) => find(`//*[text()[contains(., "${text}")]]`).setVisibility("visible").wait(),
    press: (label) => find(`//button[normalize-space() = "${label}"]`).click(),
    confirm: (label) => find(`//dialog//button[. = "${label}" and not(@aria-disabled = "true")]`).click(),
  });
}

test.for(Object.keys(SETTINGS))("sign in, live arrival, approve, edit and reject: %s", async (name, context) => {
  const { onPostgres, isProxied = false, browser = "Chromium" } = SETTINGS[name];
  const { tools, effects } = shop();
  const gate = await openGate({
    tools,
    policy: POLICY,
    store: onPostgres ? await postgresLedger(context) : ledgerPath(),
  });
  const proxyUrl = isProxied ? await startProxy(context, () => server.url) : undefined;
  const server = await serve(gate, { port: 0, url: proxyUrl });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  const page = await openPage(context, browser);
  const streamed = (type) => until(async () => expect(await page.evaluate("window.streamed")).toContain(type));
  const cookies = () => page.browserContext().cookies();
  async function arrive(orderId) {
    const id = await proposer(gate)("refund", { orderId, amount: 140 });
    await page.find(`//a[contains(., "Refund $140 on order ${orderId}")]`).click();
    await page.find(`//h1[contains(., "${orderId}")]`).wait();
    return id;
  }
  /** The log may bring the news before the dialog has its answer. Until it closes, a click on the page is lost. */
  async function endsWith(text) {
    await page.sees(text);
    await page.waitForSelector("dialog", { hidden: true });
  }
  async function withControl(key) {
    await page.keyboard.down("Control");
    await page.keyboard.press(key);
    await page.keyboard.up("Control");
  }

  await page.goto(proxyUrl ?? server.url);
  await page.evaluate(watchPage);
  await page.locator("[name=token]").fill((await createToken(gate, { id: "lee", kind: "approver" })).token);
  await page.press("Sign in");
  await streamed("open");
  expect(await cookies()).toMatchObject([{ httpOnly: true, secure: isProxied }]);

  await arrive("A1");
  await streamed("proposed");
  await page.press("Approve");
  await page.confirm("Approve and run");
  await endsWith("Done. It ran.");

  await arrive("A2");
  await page.press("Edit");
  await page.locator("dialog [inputmode=decimal]").click();
  await withControl("a");
  await page.keyboard.type("70.5");
  await page.confirm("Review changes");
  await page.confirm("Approve with changes");
  await endsWith("Done. It ran.");

  const rejected = await arrive("A3");
  await page.keyboard.press("r");
  await page.sees("Reject this action?");
  await page.keyboard.type("Replaced");
  await withControl("Enter");
  await endsWith("Rejected by lee");
  expect(await gate.get(rejected)).toMatchObject({ status: "rejected", note: "Replaced" });
  expect(effects.map(({ args }) => args)).toEqual([
    { orderId: "A1", amount: 140 },
    { orderId: "A2", amount: 70.5 },
  ]);

  await page.locator(".account").click();
  await page.press("Sign out");
  await page.sees("Sign in to the inbox");
  expect(await cookies()).toEqual([]);
  expect(await page.evaluate("window.breaches")).toEqual([]);
});
