import { expect, test } from "vitest";
import { z } from "zod";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { changed, increment, outsider, relayTo, SAVE, schemaOf, storeAt, untilBlocked } from "./support.js";

const codesOf = async (calls) => (await Promise.allSettled(calls)).map(({ value, reason }) => value ?? reason.code);
const eight = (call) => Array.from({ length: 8 }, call);

/** A store behind a relay. `setTimeLimit` sets the statement_timeout of the connections that it opens from then on. */
async function limitedStore(url, limitMs) {
  const [, relay, sql] = [await storeAt(url), await relayTo(url), await outsider(url)];
  const role = schemaOf(url);
  const setTimeLimit = (ms) => sql(`ALTER ROLE ${role} SET statement_timeout = ${ms}`);
  await sql(`CREATE ROLE ${role} SUPERUSER LOGIN PASSWORD 'test'`);
  await setTimeLimit(limitMs);
  return { store: await storeAt(changed(relay.url, { username: role, password: "test" })), relay, sql, setTimeLimit };
}

test("rejecting large actions at once reads each a fixed number of times", async () => {
  const relay = await relayTo(ledgerPath());
  const { tool } = recordingTool({ input: z.object({ text: z.string() }) });
  const gate = await openGate({ tools: [tool], store: relay.url });
  const propose = (_, n) => gate.propose({ session: `s${n}`, tool: "pay", args: { text: "x".repeat(500_000) } });
  const held = await Promise.all(Array.from({ length: 32 }, propose));
  const before = relay.bytesReceived();
  // The first commit is held back until every action has been found, so that the other steps queue behind it.
  const caught = relay.catch(".load(");
  const ended = Promise.all(held.map(({ actionId }) => gate.reject(actionId, { by: "lead" })));
  await expect.poll(relay.bytesReceived, { timeout: 60_000 }).toBeGreaterThan(before + 32 * 500_000);
  (await caught).resume();
  expect(new Set((await ended).map(({ status }) => status))).toEqual(new Set(["rejected"]));
  // Once to find it, and once under its lock.
  expect((relay.bytesReceived() - before) / (32 * 500_000)).toBeLessThan(2.3);
});

test("the server's statement_timeout makes steps and reads store_busy, and the batch is not split", async () => {
  const { store, relay, sql, setTimeLimit } = await limitedStore(ledgerPath(), 1000);
  await sql("BEGIN; LOCK entries");
  const calls = [...eight(() => increment(store)), store.entries({ prefix: "n", limit: 1 })];
  expect(await codesOf(calls)).toEqual(Array(9).fill("store_busy"));
  expect(relay.sent.filter((text) => text.includes(".load($1)"))).toHaveLength(1);
  await sql("COMMIT");
  await setTimeLimit(0);
  expect(await increment(store)).toBe(1);
});

test("so does a cancel while the writes are saved, and nothing is committed", async () => {
  const url = ledgerPath();
  const [store, sql] = [await storeAt(url), await outsider(url)];
  await sql("BEGIN; LOCK entries IN SHARE MODE");
  const codes = codesOf(eight(() => increment(store)));
  await untilBlocked(url);
  await sql("SELECT pg_cancel_backend(pid) FROM pg_locks WHERE relation = 'entries'::regclass AND NOT granted; COMMIT");
  expect(await codes).toEqual(Array(8).fill("store_busy"));
  expect(await increment(store)).toBe(1);
});

test("so does the error of transaction_timeout, once its retries have run out", async () => {
  const url = ledgerPath();
  const [store, sql] = [await storeAt(url, { waitMs: 1000 }), await outsider(url)];
  // The setting itself needs PostgreSQL 17.
  await sql(`
    CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'too long' USING ERRCODE = '25P04'; END$$;
    CREATE TRIGGER late BEFORE INSERT ON entries EXECUTE FUNCTION late()`);
  expect(await codesOf([increment(store)])).toEqual(["store_busy"]);
});

test("so do too many connections", async () => {
  const url = ledgerPath();
  const [sql, role] = [await outsider(url), schemaOf(url)];
  await sql(`CREATE ROLE ${role} LOGIN PASSWORD 'test'; CREATE SCHEMA ${role} AUTHORIZATION ${role}`);
  const asRole = changed(url, { username: role, password: "test" });
  const store = await storeAt(asRole, { waitMs: 200 });
  await sql(`ALTER ROLE ${role} CONNECTION LIMIT 0`);
  await sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1", [role]);
  await expect.poll(() => sql("SELECT FROM pg_stat_activity WHERE usename = $1", [role])).toEqual([]);
  expect(await codesOf([increment(store), store.pauses(), storeAt(asRole)])).toEqual(Array(3).fill("store_busy"));
});

test("a commit that may have happened is never store_busy", async () => {
  const url = ledgerPath();
  const [direct, relay, sql] = [await storeAt(url), await relayTo(url), await outsider(url)];
  const store = await storeAt(relay.url);
  const caught = relay.catch(SAVE);
  const codes = codesOf([increment(store)]);
  const held = await caught;
  held.cutClient();
  await untilBlocked(url);
  await sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ $1", [
    schemaOf(url),
  ]);
  expect(await codes).toEqual(["store_failed"]);
  await held.deliver();
  expect(await increment(direct)).toBe(2);
});

test("the question about a lost commit outlasts the server's statement_timeout", async () => {
  const url = ledgerPath();
  const { store, relay, sql, setTimeLimit } = await limitedStore(url, 0);
  const caught = relay.catch(SAVE);
  const codes = codesOf([increment(store)]);
  const held = await caught;
  await setTimeLimit(1000);
  held.cutClient();
  await untilBlocked(url);
  await sql("SELECT pg_sleep(1.2)");
  await held.deliver();
  expect(await codes).toEqual([1]);
});
