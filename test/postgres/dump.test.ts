import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { contentsOf } from "../released/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { runCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { clientProgram, startPostgres } from "../support/postgres.js";
import { changed, outsider, schemaOf } from "./support.js";

const PAUSED = [{ by: "countersign:restore" }];
const databaseOf = (url) => changed(url, { search: "" });

async function dumpOf(url, ...flags) {
  const file = join(scratch(), "dump.sql");
  await clientProgram("pg_dump", "--schema", schemaOf(url) ?? "countersign", "-f", file, ...flags, databaseOf(url));
  return file;
}

function load(url, file, before = "SELECT") {
  return clientProgram("psql", "-X1", "-v", "ON_ERROR_STOP=1", "-c", before, "-f", file, databaseOf(url));
}

/** An action that is approved in the dump, and has run since. */
async function paidSinceDump(...flags) {
  const store = ledgerPath();
  const { tool, effects } = recordingTool({ tier: 4 });
  const open = () => openGate({ tools: [tool], policy: ALLOW, store, onWarning() {} });
  const proposer = await open();
  const { actionId } = await proposer.propose(pay());
  await proposer.close();
  const approver = await openGate({ policy: ALLOW, store });
  await approver.approve(actionId, { by: "lead" });
  await approver.close();
  const file = await dumpOf(store, ...flags);
  const gate = await open();
  expect((await gate.wait(actionId)).status).toBe("executed");
  const restore = (before = `DROP SCHEMA ${schemaOf(store)} CASCADE`) => load(store, file, before);
  return { store, open, gate, effects, actionId, restore };
}

test("a restored dump opens paused, once, however many nodes start together", async () => {
  const { store, open, gate, effects, actionId, restore } = await paidSinceDump();
  await gate.close();
  await restore();
  const gates = await Promise.all([openGate({ store }), open(), open()]);
  await gates[1].recover();
  expect(effects).toHaveLength(1);
  expect([await gates[0].pauses(), (await gates[0].verify()).problems]).toMatchObject([PAUSED, []]);
  expect(await (await outsider(store))("SELECT FROM events WHERE session = ''")).toHaveLength(1);

  await gates[0].resolve(actionId, { by: "ops", executed: true, elsewhere: true });
  await gates[0].resume({ by: "ops" });
  expect(await statusesOf(await open(), pay(), pay(2))).toEqual(["duplicate", "pending"]);
});

test("commands that only read leave a restored dump as it is, and show the pause that the first writer makes", async () => {
  const { store, open, gate, effects, restore } = await paidSinceDump();
  await gate.close();
  await restore();
  const [cwd, before] = [scratch(), await contentsOf(store)];
  const run = (...args) => runCli([...args, "--store", store], { cwd });
  const [pending, verify] = await Promise.all([run("pending"), run("verify")]);
  expect([pending.code, verify.code]).toEqual([0, 0]);
  expect(pending.stderr).toContain("Paused: everything, by countersign:restore");
  const reader = await openStore(store, undefined, undefined, { readOnly: true });
  onTestFinished(() => reader.close());
  const pausesInStep = () => reader.transact({}, ({ pauses }) => ({ value: pauses }));
  expect(await pausesInStep()).toMatchObject(PAUSED);
  expect(await contentsOf(store)).toEqual(before);

  const writer = await open();
  await writer.recover();
  expect([effects.length, await writer.pauses(), await reader.pauses()]).toMatchObject([1, PAUSED, PAUSED]);
  await writer.resume({ by: "ops" });
  expect([await reader.pauses(), await pausesInStep()]).toEqual([[], []]);
});

test("rows that are restored under an open gate, into the same tables, are paused too", async () => {
  const { store, gate, effects, restore } = await paidSinceDump("--data-only");
  const tables = await (await outsider(store))("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()");
  const names = tables.map(({ tablename }) => `${schemaOf(store)}.${tablename}`);
  // The gate's own reads may take the tables' locks in another order.
  await restore(`SET deadlock_timeout = '1min'; TRUNCATE ${names}`);
  await gate.recover();
  expect([effects.length, await gate.pauses()]).toMatchObject([1, PAUSED]);
});

test("one who may only read can still verify a restored dump", async () => {
  const { store, gate, restore } = await paidSinceDump();
  await gate.close();
  await restore();
  const role = `${schemaOf(store)}_reader`;
  await (await outsider(store))(`CREATE ROLE ${role} LOGIN PASSWORD 'secret' IN ROLE pg_read_all_data`);
  const reader = await openGate({ store: changed(store, { username: role, password: "secret" }) });
  expect(await reader.verify()).toMatchObject({ ok: true, actions: 1 });
});

test("upkeep of the tables pauses nothing", async () => {
  const { store, open } = await paidSinceDump();
  const sql = await outsider(store);
  for (const command of ["VACUUM FREEZE", "VACUUM FULL"]) await sql(`${command} settings, events, documents`);
  expect(await (await open()).pauses()).toEqual([]);
});

test("a dump is noticed on a new server that gives its tables the same object ids", async () => {
  const servers = await Promise.all([0, 1].map(() => startPostgres({ fsync: "off" })));
  for (const { remove } of servers) onTestFinished(remove);
  let source = ledgerPath();
  await openGate({ store: source });
  const ids = [];
  for (const server of servers) {
    const store = changed(server.url, { search: new URL(source).search });
    await load(store, await dumpOf(source));
    const gate = await openGate({ store });
    expect(await gate.pauses()).toMatchObject(PAUSED);
    await gate.resume({ by: "ops" });
    ids.push(await server.query(`SELECT '${schemaOf(store)}.events'::regclass::oid`));
    source = store;
  }
  expect(ids[0]).toBe(ids[1]);
});
