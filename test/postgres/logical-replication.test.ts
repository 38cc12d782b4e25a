// A ledger in a database whose application publishes all of its tables.
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { fakeClock } from "../../src/testing/index.js";
import { eventually } from "../recovery/support.js";
import { contentsOf, FIXTURES, notes } from "../released/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { clientProgram, POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { HOUR } from "../support/time.js";
import { changed, increment, outsider, storeAt } from "./support.js";

const SETTINGS = { fsync: "off", wal_level: "logical", wal_retrieve_retry_interval: "100ms" };
const servers = POSTGRES_BIN ? await Promise.all([startPostgres(SETTINGS), startPostgres(SETTINGS)]) : [];
afterAll(() => {
  for (const { remove } of servers) remove();
});

const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 100, per: "tenant", window: "1h" }] };

test.each(["new", "migrated"])("a %s ledger is replicated whole, and the subscriber can take over", async (kind) => {
  const name = `t_${randomUUID().slice(0, 8)}`;
  await Promise.all(servers.map((server) => server.query(`CREATE DATABASE ${name}`)));
  const [publisher, subscriber] = servers.map(({ url }) => changed(url, { pathname: name }));
  const [source, target] = [await outsider(publisher), await outsider(subscriber)];
  await source("CREATE TABLE public.orders (id int PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES");
  await target("CREATE TABLE public.orders (id int PRIMARY KEY)");
  await target(`CREATE SUBSCRIPTION ${name} CONNECTION '${publisher}' PUBLICATION everything WITH (disable_on_error)`);
  onTestFinished(() => target(`DROP SUBSCRIPTION IF EXISTS ${name}`));
  if (kind === "migrated") await source(readFileSync(join(FIXTURES, "postgres/ledger.sql"), "utf8"));

  const clock = fakeClock(notes.now);
  const { tool, effects } = recordingTool({ tier: 3, key: ({ to }) => to });
  const open = (store) => openGate({ tools: [tool], policy, store, clock, onWarning() {} });
  const gate = await open(publisher);
  // As for any new table, the subscription waits until the subscriber has it.
  await eventually(() => target("SELECT FROM pg_subscription WHERE subenabled")).toEqual([]);
  const file = join(scratch(), "schema.sql");
  await clientProgram("pg_dump", "--schema-only", "--schema", "countersign", "-f", file, publisher);
  await clientProgram("psql", "-X1", "-v", "ON_ERROR_STOP=1", "-f", file, subscriber);
  await target(`ALTER SUBSCRIPTION ${name} ENABLE`);
  await target(`ALTER SUBSCRIPTION ${name} REFRESH PUBLICATION`);
  await eventually(() => target("SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'")).toEqual([]);

  // Rows of each table whose key is derived are inserted, updated and deleted. One key is too long to stay in its row.
  expect(await statusesOf(gate, pay(60, { to: "a" }), pay(30, { to: "b" }))).toEqual(["executed", "executed"]);
  clock.advance(2 * HOUR);
  expect(await statusesOf(gate, pay(70, { to: "c" }))).toEqual(["executed"]);
  const store = await storeAt(publisher);
  const long = randomBytes(6000).toString("base64");
  for (const key of [long, long, "gone"]) await increment(store, key);
  await store.transact({}, () => ({ writes: { entries: [{ key: "gone", text: null }] } }));
  await Promise.all([gate.close(), store.close()]);
  await source("INSERT INTO public.orders VALUES (1)");

  const state =
    "SELECT bool_and(subenabled) AS runs, (SELECT count(*)::int FROM orders) AS orders FROM pg_subscription";
  await eventually(() => target(state)).not.toEqual([{ runs: true, orders: 0 }]);
  expect(await target(state)).toEqual([{ runs: true, orders: 1 }]);
  expect(await contentsOf(subscriber)).toEqual(await contentsOf(publisher));

  await target(`DROP SUBSCRIPTION ${name}`);
  const successor = await open(subscriber);
  expect(await successor.pauses()).toContainEqual(expect.objectContaining({ by: "countersign:restore" }));
  await successor.resume({ by: "ops" });
  const calls = [pay(70, { to: "c" }), pay(31, { to: "d" }), pay(30, { to: "e" })];
  expect(await statusesOf(successor, ...calls)).toEqual(["duplicate", "denied", "executed"]);
  expect([effects.length, (await successor.verify()).problems]).toEqual([4, []]);
});
