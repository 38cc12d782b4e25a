// The ledger on an application's own pool.
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { inspect } from "node:util";
import pg from "pg";
import { expect, test } from "vitest";
import { createGate } from "../../src/index.js";
import { ALLOW, pay, tally } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { poolAt } from "./pools.js";
import { increment, outsider, relayTo, SAVE, schemaOf, storeAt } from "./support.js";

function secondCopyOfPg() {
  const folder = join(scratch(), "node_modules");
  const parts = "pg pg-pool pg-protocol pg-types pg-int8 pg-connection-string xtend";
  for (const name of `${parts} postgres-array postgres-bytea postgres-date postgres-interval`.split(" ")) {
    cpSync(resolve("node_modules", name), join(folder, name), { recursive: true, dereference: true });
  }
  return createRequire(`${folder}/`)("pg");
}

async function stateOf(pool) {
  const client = await pool.connect();
  const held = `SELECT (SELECT json_object_agg(name, setting) FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'),
    ARRAY(SELECT pg_listening_channels()),
    (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_cursors WHERE name <> ''),
    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())`;
  const { rows } = await client.query({ text: held, rowMode: "array" });
  const listeners = [pool, client, client.connection].map((emitter) =>
    emitter.eventNames().map((name) => [name, emitter.listenerCount(name)]),
  );
  client.release();
  return { rows, listeners, backend: client.processID };
}

test.each([
  ["our pg", () => pg],
  ["another copy of pg", secondCopyOfPg],
])("a pool of one from %s, with its own parsers and settings, is left as it was", async (_name, driver) => {
  const url = ledgerPath();
  const types = { getTypeParser: () => (text) => `parsed ${text}` };
  const options = "-c search_path=nowhere -c default_transaction_isolation=serializable";
  const pool = poolAt(url, { max: 1, types, options, pipeline: true, idleTimeoutMillis: 0 }, driver());
  const before = await stateOf(pool);
  const { tool, effects } = recordingTool({ tier: 3, execute: async () => (await pool.query("SELECT 1 AS n")).rows });
  const policy = { ...ALLOW, limits: [{ tool: "pay", max: 21, per: "tenant" }] };
  const gate = await openGate({ tools: [tool], policy, store: pool });

  const { actionId } = await gate.propose(pay(0, { hold: true }));
  const calls = [...Array(30).keys()].map((n) => gate.propose(pay(n + 1, { session: `s${n}` })));
  expect(tally(await Promise.all(calls))).toEqual({ executed: 20, denied: 10 });
  // The pool's URL leads to the same ledger.
  const [waited] = await Promise.all([
    gate.wait(actionId),
    (await openGate({ store: url })).approve(actionId, { by: "lead" }),
  ]);
  expect([waited.result, effects.length]).toEqual([[{ n: "parsed 1" }], 21]);
  expect(await stateOf(pool)).toEqual(before);

  expect((await gate.verify()).ok).toBe(true);
  await gate.backup(join(scratch(), "copy.db"));
  await gate.close();
  expect((await stateOf(pool)).rows).toEqual(before.rows);
});

test.each([
  ["the store's", { waitMs: 300 }, {}],
  ["its own", {}, { connectionTimeoutMillis: 1000 }],
])("a pool that stays full past %s time is named, and nothing is written later", async (_name, timeouts, options) => {
  const url = ledgerPath();
  await storeAt(url);
  const pool = poolAt(url, { max: 1 });
  (await pool.connect()).release();
  // Only now, since the pool's time limit also covers opening a connection.
  Object.assign(pool.options, options);
  const store = await storeAt(pool, timeouts);
  const held = await pool.connect();
  const full = { code: "store_busy", message: expect.stringMatching(/pool is full.*max: 1/) };
  await Promise.all([increment(store), store.pauses()].map((call) => expect(call).rejects.toMatchObject(full)));
  held.release();
  expect(await increment(store)).toBe(1);
});

test("a closed pool is named, and no tool runs", async () => {
  const [url, { tool, effects }] = [ledgerPath(), recordingTool({ tier: 2 })];
  const pool = poolAt(url);
  const gate = await openGate({ tools: [tool], store: pool, onWarning() {} });
  await pool.end();
  for (const call of [() => gate.propose(pay()), () => createGate({ store: pool })]) {
    const error = await call().catch((error) => error);
    expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining("pool is closed") });
    expect(inspect(error, { depth: 9 })).not.toContain(new URL(url).password);
  }
  expect([effects, await (await outsider(url))("TABLE actions")]).toEqual([[], []]);
});

test("a transaction that the application left open is neither committed nor ended", async () => {
  const url = ledgerPath();
  await storeAt(url);
  const pool = poolAt(url, { max: 1 });
  const client = await pool.connect();
  client.release();
  const store = await storeAt(pool, { waitMs: 300 });
  await pool.query(`BEGIN; CREATE TABLE ${schemaOf(url)}.unfinished ()`);
  await expect(increment(store)).rejects.toThrow("released inside a transaction");
  expect(await (await outsider(url))("SELECT to_regclass('unfinished') AS found")).toEqual([{ found: null }]);
  expect(client.getTransactionStatus()).toBe("T");
});

test("a connection that is cut at its commit crashes nothing, and writes once", async () => {
  const relay = await relayTo(ledgerPath());
  const store = await storeAt(poolAt(relay.url, { max: 1 }));
  void relay.catch(SAVE).then(async ({ deliver, cutClient, cutServer }) => {
    await deliver();
    cutClient();
    cutServer();
  });
  expect([await increment(store), await increment(store)]).toEqual([1, 2]);
});

test.each([
  ["a pg.Pool", (url) => new pg.Client(url)],
  ["a pg.Pool", (url) => ({ connectionString: url })],
  ["nor binary", (url) => poolAt(url, { binary: true })],
])("what cannot serve as a pool is refused: %s", async (problem, make) => {
  const url = ledgerPath();
  const error = await createGate({ store: make(url) }).catch((error) => error);
  expect(error.message).toContain(problem);
  expect(inspect(error, { depth: 9 })).not.toContain(new URL(url).password);
});
