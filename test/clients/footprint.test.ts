// What watching leaves behind, in the ledger and in the process.
import { hasSubscribers } from "node:diagnostics_channel";
import { readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratch } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { postWithAxios, postWithFetch, postWithHttp, postWithUndici } from "./senders.js";
import { gateFor, passTimeout, paysAnd, resets, startApi } from "./support.js";

vi.mock("node:timers", { spy: true });

const CHANNELS = [
  ...["request.created", "request.start", "response.finish"].map((name) => `http.client.${name}`),
  ...["created", "finish"].map((name) => `http2.client.stream.${name}`),
  ...["create", "headers", "error"].map((name) => `undici:request:${name}`),
];
const subscribed = () => CHANNELS.filter((name) => hasSubscribers(name));

const headers = { "x-token": "SECRET-header" };
const secretUrl = (host, user = "") => `http://${user}${host}/SECRET-path?token=SECRET-query`;
const USER = "SECRET-user:SECRET-password@";

test.each([
  ["fetch", (host) => postWithFetch(secretUrl(host), { headers, body: "SECRET-body" })],
  ["undici", (host) => postWithUndici(secretUrl(host), { headers, body: "SECRET-body" })],
  ["axios", (host) => postWithAxios(secretUrl(host, USER), { headers, transformRequest: () => "SECRET-body" })],
  ["node:http", (host) => postWithHttp(secretUrl(host, USER), { headers })],
  ["a proxy", (host) => postWithHttp(`http://${host}`, { path: secretUrl(host, USER) })],
])("of a request through %s, only the method and the host reach the ledger's bytes", async (_, send) => {
  const [folder, api] = [scratch(), await startApi({ a: [paysAnd(resets)] })];
  const { gate, propose } = await gateFor(3, () => send(api.host), { store: join(folder, "ledger.db") });
  const outcome = await propose();
  const read = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
  await gate.close();
  expect(read().join()).toContain(`POST to ${api.host} was sent`);
  expect(read().join() + JSON.stringify(outcome)).not.toMatch(/secret/i);
});

test("no global is patched", async () => {
  const owners = [globalThis, Error, Promise, Promise.prototype, http, https, http2, net, net.Socket.prototype];
  owners.push(http.Agent.prototype, http.ClientRequest.prototype, http.OutgoingMessage.prototype);
  const snapshot = () =>
    owners.flatMap((owner) =>
      Object.entries(Object.getOwnPropertyDescriptors(owner)).map(([name, { value, get }]) => [name, value ?? get]),
    );
  const api = await startApi();
  const send = () => Promise.all([postWithFetch(api.url), postWithHttp(api.url)]);
  // Node loads some globals as they are first used.
  await send();
  const { propose } = await gateFor(2, async () => void snapshots.push(await send().then(snapshot)));
  const before = snapshot();
  const snapshots = [];
  await propose();
  for (const after of [snapshots[0], snapshot()]) {
    const changed = after.filter(([, value], index) => !Object.is(value, before[index]?.[1]));
    expect([changed.map(([name]) => name), after.length]).toEqual([[], before.length]);
  }
});

test.each([
  ["returned", () => "done", "executed"],
  ["thrown", () => Promise.reject(new Error("No.")), "unknown"],
  ["timed out", () => new Promise(passTimeout), "unknown"],
])("no channel has a subscriber once the last attempt has %s", async (_, end, status) => {
  const [started, first] = [deferred(), deferred()];
  let whileAlone = [];
  const slow = await gateFor(3, () => started.resolve() ?? first.promise);
  const last = await gateFor(
    3,
    async () => {
      first.resolve();
      await earlier;
      whileAlone = subscribed();
      return end();
    },
    { timeout: "1h" },
  );
  expect(subscribed()).toEqual([]);
  const earlier = slow.propose();
  await started.promise;
  expect((await last.propose()).status).toBe(status);
  await earlier;
  expect([whileAlone, subscribed()]).toEqual([CHANNELS, []]);
});

test("a read is not watched", async () => {
  const { propose } = await gateFor(1, subscribed);
  expect((await propose()).result).toEqual([]);
});
