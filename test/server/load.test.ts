import { expect, onTestFinished, test, vi } from "vitest";
import { openGate, servicesOf } from "../../src/gate/index.js";
import { loadPolicyOrDefault } from "../../src/policy/load.js";
import { createHandler, createToken, revokeToken } from "../../src/server/index.js";
import { ledgerPath } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { eventsOf, until } from "./support.js";

/** A mounted handler, so that no socket buffers what a caller has not read. `reads` counts the store's reads. */
async function openHandler(execute = () => {}) {
  const reads = { events: 0, rows: 0, eventHeads: 0, atOnce: 0, mostAtOnce: 0, logEndsUnderWay: 0 };
  const wrapStore = (store) => ({
    ...store,
    async events(query) {
      reads.events += 1;
      reads.mostAtOnce = Math.max(reads.mostAtOnce, ++reads.atOnce);
      const rows = await store.events(query);
      reads.atOnce -= 1;
      reads.rows += rows.length;
      return rows;
    },
    eventHeads(page) {
      reads.eventHeads += 1;
      return store.eventHeads(page);
    },
    lastEventSeq() {
      reads.logEndsUnderWay += 1;
      return store.lastEventSeq().finally(() => (reads.logEndsUnderWay -= 1));
    },
  });
  const tools = [{ name: "keep", tier: 1, input: { type: "object" }, execute }];
  const gate = await openGate(await loadPolicyOrDefault({}), { store: ledgerPath(), tools }, { wrapStore });
  const handler = await createHandler(gate);
  onTestFinished(() => handler.close().then(() => gate.close()));
  async function as(id, tenant, kind = "approver") {
    const headers = { authorization: `Bearer ${(await createToken(gate, { id, kind, tenant })).token}` };
    return (path, init) => handler.fetch(new Request(`http://localhost${path}`, { headers, ...init }));
  }
  let n = 0;
  const keep = (bytes = 0, tenant = "default") =>
    gate.propose({
      session: "s",
      principal: { id: "bot", tenant },
      tool: "keep",
      args: { n: n++, text: "x".repeat(bytes) },
    });
  return { gate, reads, as, keep };
}

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

test("idle streams share one poll, and neither they nor a page read another tenant's events", async () => {
  const { reads, as, keep } = await openHandler();
  const callers = await times(10, (n) => as(`person-${n}`, `tenant-${n}`));
  const streams = await times(160, async (n) => eventsOf(await callers[n % 10]("/v1/events/stream")));
  const polls = (count) => {
    const wanted = reads.eventHeads + count;
    return until(() => expect(reads.eventHeads).toBeGreaterThanOrEqual(wanted));
  };
  // The first poll wakes every stream to look for the end of the log. They are idle only once all have found it.
  await polls(1);
  await until(() => expect(reads.logEndsUnderWay).toBe(0));
  await times(5, () => keep());
  await polls(3);
  expect(reads.events).toBe(0);

  const page = await (await callers[0]("/v1/events")).json();
  expect([page, reads.rows]).toEqual([{ events: [], after: 10, more: false }, 0]);
  await keep(0, "tenant-3");
  expect(await streams[3].next()).toMatchObject({ type: "proposed", tenant: "tenant-3" });
});

test("streams read a few pages at once, and one whose caller is slow reads no further and delays nobody", async () => {
  const { gate, reads, as, keep } = await openHandler();
  for (let n = 0; n < 4; n++) await keep(700_000);
  const [slow, quick] = [await as("slow"), await as("quick")];
  const stalled = await times(16, () => slow("/v1/events/stream?after=0"));
  const seqs = (await gate.events()).map(({ seq }) => seq);
  const readAll = async (stream) => {
    const seen = [];
    while (seen.length < seqs.length) seen.push((await stream.next()).seq);
    return seen;
  };
  await times(15, (n) => {
    const reader = stalled[n + 1].body.getReader();
    return reader.read().then(() => reader.read());
  });
  expect(await readAll(eventsOf(await quick("/v1/events/stream?after=0")))).toEqual(seqs);
  // Each stalled stream has read one page, which is three of these events.
  expect(reads.rows).toBeLessThanOrEqual(2 * seqs.length + 16 * 3);
  expect(reads.mostAtOnce).toBeLessThanOrEqual(4);
  expect(await readAll(eventsOf(stalled[0]))).toEqual(seqs);
});

test("a page of large actions is short, and a token may leave only so many large answers unread", async () => {
  const { as, keep } = await openHandler();
  const { actionId } = await keep(600_000);
  for (let n = 0; n < 3; n++) await keep(1_500_000);
  const [slow, other] = [await as("slow"), await as("other")];
  const first = await (await slow("/v1/actions")).json();
  expect(first.actions.length).toBeLessThan(4);
  const rest = await (await slow(`/v1/actions?cursor=${first.cursor}`)).json();
  expect([...first.actions, ...rest.actions].map(({ args }) => args.n)).toEqual([0, 1, 2, 3]);

  const unread = await times(32, () => slow(`/v1/actions/${actionId}`));
  const statuses = (paths, caller = slow) => Promise.all(paths.map(async (path) => (await caller(path)).status));
  expect(await statuses(["/v1/actions?limit=1", "/v1/events?limit=1", "/v1/me"])).toEqual([429, 429, 200]);
  expect(await statuses(["/v1/actions?limit=1"], other)).toEqual([200]);
  expect((await unread[0].json()).id).toBe(actionId);
  await unread[1].body.cancel();
  expect(await statuses(["/v1/actions?limit=1", "/v1/events?limit=1"])).toEqual([200, 200]);
});

test("a quiet stream gets heartbeats, and ends at the first one after its token is revoked", async () => {
  const { gate, as } = await openHandler();
  const response = await (await as("ann"))("/v1/events/stream");
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe("retry: 1000\nid: 0\n\n");
  const heartbeat = () => servicesOf(gate).jobs.run("send-stream-heartbeats");
  await heartbeat();
  expect((await reader.read()).value).toBe(":\n\n");
  await revokeToken(gate, "ann");
  await heartbeat();
  expect((await reader.read()).done).toBe(true);
});

test("a token's large proposals take turns by their size, and delay neither its small ones nor another token's", async () => {
  const finish = deferred();
  const { gate, as } = await openHandler(({ n }) => (n < 3 ? finish.promise : undefined));
  const reachedGate = vi.spyOn(gate, "propose");
  const [heavy, other] = [await as("heavy", "default", "agent"), await as("other", "default", "agent")];
  const propose = async (caller, n, bytes) => {
    const body = JSON.stringify({ session: `s${n}`, tool: "keep", args: { n, text: "x".repeat(bytes) } });
    return (await (await caller("/v1/actions", { method: "POST", body })).json()).status;
  };
  const statuses = times(3, (n) => propose(heavy, n, 3_000_000));
  expect([await propose(other, 3, 100_000), await propose(heavy, 4, 10)]).toEqual(["executed", "executed"]);
  expect(reachedGate).toHaveBeenCalledTimes(4);
  finish.resolve();
  expect(await statuses).toEqual(Array(3).fill("executed"));
});
