import axe from "axe-core";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import { createToken, serve } from "../../src/server/index.js";
import { ledgerPath, openGate } from "../support/gates.js";
import { skipWithout } from "../support/shared.js";
import { CHROMIUM, launch, loaded, signIn } from "./chromium.js";
import { POLICY, proposer, shop } from "./sample.js";

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 25 });

let browser: ReturnType<typeof launch> | undefined;

afterAll(async () => (await browser)?.close());

/** A page whose test fails on any uncaught error, breach of the content security policy, or request to another origin. */
export async function openPage(context, url, options = {}) {
  skipWithout(context, "Chromium", CHROMIUM);
  browser ??= launch();
  const page = await (await browser).newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  return Object.assign(page, {
    faults,
    button: (name) => page.getByRole("button", { name, exact: true }),
    confirmButton: (name) => page.getByRole("dialog").getByRole("button", { name, exact: true }),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    go: (place) => page.goto(`${url}/#/${place}`),
  });
}

/** The shop's gate and server. `visit(place, token, options)` gives a page that is signed in. */
export async function openShop(context, gateOptions = {}) {
  skipWithout(context, "Chromium", CHROMIUM);
  const { tools, effects, world } = shop();
  const gate = await openGate({ tools, policy: POLICY, store: ledgerPath(), ...gateOptions });
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  async function visit(place, fields = {}, options = {}) {
    const { token } = await createToken(gate, { id: "controller", kind: "approver", roles: ["finance"], ...fields });
    const page = await openPage(context, server.url, options);
    await signIn(page, `${server.url}/#/${place}`, token);
    return page;
  }
  const propose = proposer(gate);
  const refund = (amount = 140, orderId = "A1") => propose("refund", { orderId, amount });
  return { gate, server, url: server.url, effects, world, visit, propose, refund };
}

/** The bodies of the page's POSTs to one of an action's routes. */
export function postsTo(page, route) {
  const bodies = [];
  page.on("request", (request) => request.url().endsWith(`/${route}`) && bodies.push(request.postDataJSON()));
  return bodies;
}

/** The page may hear of a decision from the log while the dialog that sent it still waits for its answer. */
export function answered(page) {
  return page.locator("dialog button.busy").waitFor({ state: "detached" });
}

/** What axe objects to, and anything that scrolls sideways. */
export async function problemsOf(page) {
  await answered(page);
  await loaded(page);
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run({ preload: false, resultTypes: ["violations"] });
    const frames = [...document.querySelectorAll("html, .scroller, .rows, .action-body, .dialog-body")];
    return [
      ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`)),
      ...frames.filter((each) => each.scrollWidth > each.clientWidth).map((each) => `too wide: ${each.className}`),
    ];
  });
}
