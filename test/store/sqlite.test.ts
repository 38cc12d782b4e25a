import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { createGate } from "../../src/index.js";
import { openStore } from "../../src/store/open.js";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { openLedgerFile } from "../../src/store/sqlite/file.js";
import { MIGRATIONS, migrate, readFormat } from "../../src/store/sqlite/migrations.js";
import { pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";

await loadDriver();

function outsider(path) {
  const database = connect(path);
  onTestFinished(() => database.close());
  return database;
}

async function withHistory() {
  const store = ledgerPath();
  const { tool, effects } = recordingTool({ tier: 2 });
  const gate = await openGate({ tools: [tool], store, onWarning() {} });
  await gate.propose(pay(1));
  return { store, gate, tool, effects };
}

test("a ledger is in WAL mode with full syncs", async () => {
  const database = await openLedgerFile(ledgerPath());
  expect(["journal_mode", "synchronous"].map((name) => database.pragma(name, { simple: true }))).toEqual(["wal", 2]);
  database.close();
});

describe("formats", () => {
  test("a newer ledger is refused untouched", async () => {
    const { store, gate } = await withHistory();
    await gate.close();
    outsider(store).exec("PRAGMA user_version = 999").close();
    const before = readFileSync(store);
    await expect(createGate({ store })).rejects.toMatchObject({ code: "ledger_too_new" });
    expect(readFileSync(store).equals(before)).toBe(true);
  });

  test("so is one whose writer was killed with its log unfolded", async () => {
    const { store, gate } = await withHistory();
    await gate.close();
    await startProgram(`
      const { connect, loadDriver } = await import("./dist/store/sqlite/driver.js");
      await loadDriver();
      connect(${JSON.stringify(store)}).pragma("user_version = 999");
      process.kill(process.pid, "SIGKILL");`).ended;
    const files = () => [readFileSync(store), readFileSync(`${store}-wal`)].map((bytes) => bytes.toString("base64"));
    const before = files();
    await expect(createGate({ store })).rejects.toMatchObject({ code: "ledger_too_new" });
    expect(files()).toEqual(before);
  });

  test("an open gate stops once a newer version migrates its ledger", async () => {
    const { store, gate, effects } = await withHistory();
    outsider(store).pragma("user_version = 999");
    await expect(gate.propose(pay(2))).rejects.toMatchObject({ code: "ledger_too_new" });
    expect(effects).toHaveLength(1);
  });

  test("a ledger of format 1 opens as format 2, with every row as it was", async () => {
    const { store, gate } = await withHistory();
    await gate.close();
    const database = outsider(store).exec("PRAGMA user_version = 1");
    const rows = () => ["actions", "events"].map((table) => database.prepare(`SELECT * FROM ${table}`).all());
    const before = rows();
    await (await openStore(store)).close();
    expect([readFormat(database), rows()]).toEqual([2, before]);
  });

  test("a migration keeps what was stored, and a failing one changes nothing", async () => {
    const { store } = await withHistory();
    const database = outsider(store);
    const next = [...MIGRATIONS, "ALTER TABLE actions ADD COLUMN extra"];
    expect(() => migrate(database, [...next, "NOT SQL"])).toThrow("syntax");
    expect(readFormat(database)).toBe(MIGRATIONS.length);
    migrate(database, next);
    expect(readFormat(database, next)).toBe(next.length);
    expect(database.prepare("SELECT status, extra FROM actions").all()).toEqual([{ status: "executed", extra: null }]);
  });

  test.each([
    ["a text file", (path) => writeFileSync(path, "Not a database. ".repeat(100))],
    ["another program's database", (path) => connect(path).exec("CREATE TABLE notes (text)").close()],
  ])("%s is refused untouched", async (_, make) => {
    const store = ledgerPath();
    make(store);
    const before = readFileSync(store);
    await expect(createGate({ store })).rejects.toMatchObject({
      code: "store_unavailable",
      message: expect.stringContaining(store),
    });
    expect(readFileSync(store).equals(before)).toBe(true);
  });

  test("a folder is refused", async () => {
    await expect(createGate({ store: scratch() })).rejects.toMatchObject({ code: "store_unavailable" });
  });
});

describe("commits", () => {
  test("waiting steps share one, and a step that throws harms no other", async () => {
    const path = ledgerPath();
    const store = await openStore(path);
    onTestFinished(() => store.close());
    const visible = outsider(path).prepare("SELECT count(*) FROM documents").pluck();
    const add = (digest) =>
      store.transact({}, () => ({ value: visible.get(), writes: { documents: [{ digest, text: "" }] } }));
    const throwing = () => store.transact({}, () => JSON.parse("{"));
    const unwritable = () =>
      store.transact({}, () => ({
        value: 0,
        writes: { enqueue: [{ counter: "c", at: 1, actionId: "a", amount: null }] },
      }));

    const results = await Promise.allSettled([add("a"), throwing(), add("b"), unwritable(), add("c")]);
    expect(results.map(({ value, reason }) => value ?? reason.code ?? reason.name)).toEqual([
      0,
      "SyntaxError",
      0,
      "store_failed",
      // The steps before the one that could not be written were committed without it.
      2,
    ]);
    expect(visible.get()).toBe(3);
  });

  test("a lock held elsewhere leaves the event loop free, and nothing runs until it is gone", async () => {
    const { store, gate, effects } = await withHistory();
    const database = outsider(store).exec("BEGIN IMMEDIATE");
    const outcome = gate.propose(pay(2));
    // A blocking wait would never let this timer fire, so the lock would never be released.
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect(effects).toHaveLength(1);
    database.exec("COMMIT");
    expect((await outcome).status).toBe("executed");
  });

  test("an event that cannot be written takes its change of state with it", async () => {
    const { store, gate, effects } = await withHistory();
    outsider(store).exec("CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no room'); END");
    await expect(gate.propose(pay(2))).rejects.toMatchObject({ code: "store_failed" });
    expect([effects.length, (await gate.list()).actions.length]).toEqual([1, 1]);
  });
});

describe("processes", () => {
  const program = (store, execute) => `
    const tool = defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: ${execute} });
    const gate = await createGate({ tools: [tool], store: ${JSON.stringify(store)}, leaseMs: 300 });
    console.log((await gate.propose(${JSON.stringify(pay())})).status);`;

  test("a write killed mid-run is unknown once its lease lapses, and is not run again", async () => {
    const store = ledgerPath();
    expect((await startProgram(program(store, '() => process.kill(process.pid, "SIGKILL")')).ended).signal).toBe(
      "SIGKILL",
    );
    const { tool, effects } = recordingTool({ tier: 2 });
    const gate = await openGate({ tools: [tool], store });
    expect(await gate.propose(pay())).toMatchObject({ status: "unknown", code: "lease_lapsed" });
    expect(await statusesOf(gate, pay())).toEqual(["unknown"]);
    expect(effects).toEqual([]);
  });

  test("a gate that is never closed lets its process end", async () => {
    expect(await startProgram(program(ledgerPath(), "() => 1")).ended).toMatchObject({ code: 0, output: "executed\n" });
  });
});
