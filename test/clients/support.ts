import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers";
import { expect, onTestFinished, vi } from "vitest";
import { connectTo, startMockStripe } from "../../examples/payments/mock-stripe.js";
import { ALLOW, pay } from "../support/calls.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { MINUTE } from "../support/time.js";

export const TIERS = [2, 3];

/** The names of twenty calls. */
export const MANY = Array.from({ length: 20 }, (_, index) => `call${index}`);

/** Until the test ends, an SDK finds none of the user's settings, and looks for no instance metadata. */
export function scratchHome() {
  const home = scratch();
  for (const name of Object.keys(process.env)) if (/^(AWS|STRIPE)_/.test(name)) vi.stubEnv(name, undefined);
  for (const name of ["HOME", "USERPROFILE", "XDG_CONFIG_HOME"]) vi.stubEnv(name, home);
  vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  onTestFinished(() => vi.unstubAllEnvs());
}

/** The real SDK and the example's mock, with a charge of 100 named "a" and one for each of `MANY`. */
export async function mockStripe(config = {}) {
  scratchHome();
  const mock = await startMockStripe(new Map(["a", ...MANY].map((charge) => [charge, 100])));
  onTestFinished(mock.close);
  return { mock, stripe: connectTo(mock.port, config) };
}

// The steps of a script. Each handles one request.
export const answers =
  (status, headers = {}, body = "{}") =>
  ({ response }) =>
    response.writeHead(status, headers).end(body);
export const resets = ({ request }) => request.socket.resetAndDestroy();
export const hangs = () => {};
export const paysAnd = (step) => (exchange) => {
  exchange.pay();
  return step(exchange);
};

/**
 * A server on loopback. A request belongs to the call that its `to` parameter names, or to "a", and takes the next step
 * of that call's script. With no step left it is paid, so a repeat shows in `paid`.
 */
export async function startApi(scripts = {}, create = createServer) {
  const paid = [];
  const left = new Map(Object.entries(scripts).map(([to, steps]) => [to, [...steps]]));
  const sockets = new Set();
  const server = create(async (request, response) => {
    const to = new URL(request.url, "http://127.0.0.1").searchParams.get("to") ?? "a";
    await text(request).catch(() => {});
    const step = left.get(to)?.shift() ?? paysAnd(answers(200));
    step({ request, response, close, pay: () => paid.push(to) });
  });
  function close() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(close);
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, paid, close };
}

/** A gate whose `pay` tool is `execute`. `propose` also gives the `detail` that the ledger holds. */
export async function gateFor(tier, execute, { policy, store, ...fields } = {}) {
  const { tool, effects: calls } = recordingTool({ tier, execute, ...fields });
  const gate = await openGate({ tools: [tool], policy: { ...ALLOW, ...policy }, ...(store && { store }) });
  async function propose(to = "a") {
    const outcome = await gate.propose(pay(10, { to, session: `session-${to}` }));
    return { ...outcome, detail: (await gate.get(outcome.actionId)).detail };
  }
  return { gate, calls, propose };
}

/** Ends the wait for the running tool whose timeout is an hour. The test file must spy on `node:timers`. */
export function passTimeout() {
  vi.mocked(setTimeout).mock.calls.findLast(([, ms]) => ms > 50 * MINUTE)[0]();
}

/** Proposes, and proposes again as a model would. The action must be in doubt, with one effect. Gives its `detail`. */
export async function expectDoubt({ propose }, effects) {
  const [first, again] = [await propose(), await propose()];
  expect([first.status, again.status, effects.length]).toEqual(["unknown", "unknown", 1]);
  expect(again.actionId).toBe(first.actionId);
  return first.detail;
}

/** The action must fail, and the same call must then reach the tool again with nobody asked. */
export async function expectPlainFailure({ propose, calls }) {
  const first = await propose();
  expect(first.status, first.detail).toBe("failed");
  await propose();
  expect(calls).toHaveLength(2);
}

/** An error for an answer of 400 or more, as most clients make one. */
export function checkStatus(status) {
  if (status >= 400) throw Object.assign(new Error(`HTTP ${status}`), { status });
  return status;
}

/** `send` as a client that tries once more when it gets no answer. */
export const retrying = (send) => (url) =>
  send(url).catch((error) => (error.status ? Promise.reject(error) : send(url)));
