import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { createGate } from "../../src/index.js";
import { readAddress } from "../../src/store/postgres/address.js";
import { MIGRATIONS, migrate } from "../../src/store/postgres/migrations.js";
import { Server } from "../../src/store/postgres/server.js";
import { ALLOW, pay, statusesOf, tally } from "../support/calls.js";
import { runCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { freePort } from "../support/postgres.js";
import { startProgram } from "../support/processes.js";
import { poolerTo } from "./pooler.js";
import { changed, increment, outsider, relayTo, schemaOf, storeAt } from "./support.js";

const uniqueName = () => `t_${randomUUID().slice(0, 8)}`;

async function withHistory(store = ledgerPath()) {
  const { tool, effects } = recordingTool({ tier: 2 });
  const gate = await openGate({ tools: [tool], store, onWarning() {} });
  await gate.propose(pay(1));
  return { store, gate, effects, sql: await outsider(store) };
}

describe("formats", () => {
  test("nodes that start together make one ledger", async () => {
    const url = ledgerPath();
    const stores = await Promise.all(Array.from({ length: 6 }, () => storeAt(url)));
    expect((await Promise.all(stores.map((store) => increment(store)))).sort()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("a newer ledger is refused untouched, and stops a gate that has it open", async () => {
    const { store, gate, effects, sql } = await withHistory();
    await sql("UPDATE settings SET value = '999' WHERE name = 'format'");
    const rows = () => sql("SELECT xmin::text FROM settings UNION ALL SELECT xmin::text FROM receipts");
    const before = await rows();
    await expect(createGate({ store })).rejects.toMatchObject({ code: "ledger_too_new" });
    await expect(gate.propose(pay(2))).rejects.toMatchObject({ code: "ledger_too_new" });
    expect([await rows(), effects.length]).toEqual([before, 1]);
  });

  test("a migration keeps what was stored, and a failing one changes nothing", async () => {
    const { store, sql } = await withHistory();
    const server = new Server(readAddress(store));
    onTestFinished(() => server.end());
    const next = [...MIGRATIONS, () => "ALTER TABLE actions ADD COLUMN extra text"];
    const migrateTo = (migrations) => server.use("bulk", (run) => migrate(server, run, migrations));
    await expect(migrateTo([...next, () => "NOT SQL"])).rejects.toThrow("syntax");
    await Promise.all([migrateTo(next), migrateTo(next)]);
    expect(await sql("SELECT status, extra FROM actions")).toEqual([{ status: "executed", extra: null }]);
  });

  test("another program's schema is refused untouched", async () => {
    const store = ledgerPath();
    const sql = await outsider(store);
    await sql(`CREATE SCHEMA ${schemaOf(store)}; CREATE TABLE settings (theme text)`);
    await expect(createGate({ store })).rejects.toThrow("holds other tables");
    expect(await sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")).toHaveLength(1);
  });
});

describe("databases", () => {
  async function database(options) {
    const name = uniqueName();
    await (await outsider(ledgerPath()))(`CREATE DATABASE ${name} TEMPLATE template0 ${options}`);
    return changed(ledgerPath(), { pathname: name });
  }

  test("one that is not UTF-8 is refused", async () => {
    await expect(createGate({ store: await database("ENCODING LATIN1") })).rejects.toThrow("UTF8, not LATIN1");
  });

  test("its collation and its defaults change nothing", async () => {
    const url = await database("LOCALE_PROVIDER icu ICU_LOCALE 'en-US'");
    const sql = await outsider(url);
    for (const setting of ["default_transaction_isolation = serializable", "standard_conforming_strings = off"]) {
      await sql(`ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`);
    }
    const stores = [await storeAt(url), await storeAt(url)];
    const keys = ["k/B", "k/\\", "k/a"];
    await Promise.all(stores.flatMap((store) => keys.map((key) => increment(store, key))));
    expect(await stores[0].entries({ prefix: "k/", limit: 9 })).toEqual(keys.map((key) => ({ key, text: "2" })));
    expect((await (await withHistory(url)).gate.verify()).ok).toBe(true);
  });

  test("a role needs nothing but a schema of its own", async () => {
    const [url, role] = [ledgerPath(), uniqueName()];
    const sql = await outsider(url);
    await sql(`CREATE ROLE ${role} LOGIN PASSWORD 'p@ss/#'; CREATE SCHEMA ${schemaOf(url)} AUTHORIZATION ${role}`);
    const { gate } = await withHistory(changed(url, { username: role, password: encodeURIComponent("p@ss/#") }));
    expect(await gate.prune({ by: "lead", session: "s1" })).toMatchObject({ erased: 1 });
  });

  test("a role with no schema is told which one it lacks", async () => {
    const [url, role] = [ledgerPath(), uniqueName()];
    await (await outsider(url))(`CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
    const store = changed(url, { username: role, password: "secret" });
    await expect(createGate({ store })).rejects.toThrow(`it has no schema "${schemaOf(url)}"`);
  });

  test("a missing password is named, and leaves no connection to keep the process alive", async () => {
    const [url, role] = [ledgerPath(), uniqueName()];
    const sql = await outsider(url);
    await sql(`SET password_encryption = 'scram-sha-256'; CREATE ROLE ${role} LOGIN PASSWORD 'secret'`);
    const store = changed(url, { username: role, password: "" });
    const { output } = await startProgram(`
      delete process.env.PGPASSWORD;
      const sockets = [];
      const { Socket } = await import("node:net");
      const { connect } = Socket.prototype;
      Socket.prototype.connect = function (...target) {
        sockets.push(this);
        return connect.apply(this, target);
      };
      await createGate({ store: ${JSON.stringify(store)} }).catch(({ message }) => console.log(message));
      console.log([...new Set(sockets.map(({ destroyed }) => destroyed))]);`).ended;
    expect(output).toMatch(/asks for a password.*PGPASSWORD\.\n\[ true \]/);
  });
});

describe("a bad address is named, and its password is not", () => {
  const PASSWORD = "hunter22";
  test.each([
    ["password authentication failed", (url) => changed(url, { password: PASSWORD })],
    ['database "absent" does not exist', (url) => changed(url, { pathname: "absent" })],
    ["percent-encode", (url) => url.replace(/:[^:]*@/, `:12/${PASSWORD}@`)],
    ["percent-encode", (url) => url.replace(/:[^:]*@/, `:${PASSWORD}#1@`)],
    ["percent-encode", (url) => url.replace(/:\d+\//, ":port/")],
    ["Check that the database is running", async (url) => changed(url, { port: await freePort() })],
    ["lower-case letters", (url) => `${url}%22`],
    ["sslmode must be one of", (url) => `${url}&sslmode=required`],
    ["channel_binding must be one of", (url) => `${url}&channel_binding=true`],
    ["channel_binding=require needs TLS", (url) => `${url}&channel_binding=require&sslmode=disable`],
    ["sslrootcert=system checks", (url) => `${url}&sslrootcert=system&sslmode=prefer`],
    ["as many ports as hosts", (url) => `${url}&port=1,2`],
    ["needs the primary", (url) => `${url}&host=localhost,127.0.0.1&target_session_attrs=standby`],
    ["ENOENT", (url) => `${url}&sslrootcert=absent.pem`],
    ["does not start with postgres://", (url) => url.replace("://", ":/")],
    ["does not start with postgres://", () => `dbname=app password=${PASSWORD}`],
    ["mysql:// store is not supported", (url) => url.replace("postgres", "mysql")],
    [
      "cannot be used",
      async (url) => {
        const relay = await relayTo(url);
        relay.refuse(true);
        return relay.url;
      },
    ],
  ])("%s", async (problem, spoil) => {
    const url = ledgerPath();
    const error = await createGate({ store: await spoil(url) }).catch((error) => error);
    expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining(problem) });
    expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`${PASSWORD}|${new URL(url).password}`));
  });

  test("by the command line too", async () => {
    const cwd = scratch();
    writeFileSync(join(cwd, "countersign.yaml"), `store: ${changed(ledgerPath(), { password: PASSWORD })}`);
    const { code, stderr } = await runCli(["pending"], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringContaining("postgres://gate:***@127.0.0.1")]);
    expect(stderr).not.toContain(PASSWORD);
  });
});

test("the driver is loaded for a PostgreSQL store alone, and an open gate lets its process end", async () => {
  const { code, output } = await startProgram(`
    const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => 1 })];
    for (const store of [":memory:", ${JSON.stringify(ledgerPath())}]) {
      const { status } = await (await createGate({ tools, store })).propose(${JSON.stringify(pay())});
      // The driver is inside the build, and nothing else there loads TLS.
      console.log(status, process.moduleLoadList.includes("NativeModule tls"));
    }`).ended;
  expect([code, output]).toEqual([0, "executed false\nexecuted true\n"]);
});

test("gates work through a transaction pooler, and leave nothing on its connections", async (context) => {
  const store = await poolerTo(context, ledgerPath());
  const { tool, effects } = recordingTool({ tier: 3 });
  const policy = { ...ALLOW, limits: [{ tool: "pay", max: 21, per: "tenant" }] };
  const gates = await Promise.all([0, 1, 2].map(() => openGate({ tools: [tool], policy, store })));
  const { actionId } = await gates[0].propose(pay(0, { hold: true }));
  const calls = gates.flatMap((gate, node) =>
    [...Array(10).keys()].map((n) => gate.propose(pay(n + 1, { session: `s${node}` }))),
  );
  expect(tally(await Promise.all(calls))).toEqual({ executed: 20, denied: 10 });
  const [waited] = await Promise.all([gates[0].wait(actionId), gates[1].approve(actionId, { by: "lead" })]);
  expect([waited.status, effects.length, (await gates[2].verify()).ok]).toEqual(["executed", 21, true]);
  expect(await statusesOf(gates[2], pay(0))).toEqual(["duplicate"]);

  const leftOver = `BEGIN; SELECT current_setting('lock_timeout') AS timeout, ARRAY(SELECT pg_listening_channels()) AS channels`;
  for (const sql of [await outsider(store), await outsider(store)]) {
    expect(await sql(leftOver)).toEqual([{ timeout: "0", channels: [] }]);
  }
});

test("a command refuses a ledger that is not there, creates none, and shows no password", async () => {
  const store = ledgerPath();
  const cwd = scratch();
  const attempts = [["pause"], ["verify"], [`--url=${store}`, "verify"]];
  for (const args of attempts) {
    const { code, stderr } = await runCli([...args, "--store", store], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/no ledger at postgres|unknown option/)]);
    expect(stderr).not.toContain(new URL(store).password);
  }
  await openGate({ store });
  expect((await runCli(["verify", "--store", store], { cwd })).code).toBe(0);
});
