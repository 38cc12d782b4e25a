import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createGate } from "../../src/index.js";
import { createToken, listTokens } from "../../src/server/auth/tokens.js";
import { moveLedger } from "../../src/store/move.js";
import { outsider as sqliteOutsider } from "../recovery/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { runCli, startCli } from "../support/cli.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { deferred } from "../support/time.js";
import { increment, outsider, relayTo, storeAt } from "./support.js";

const policy = { ...ALLOW, limits: [{ tool: "pay", sum: "args.amount", max: 100, per: "tenant", window: "1h" }] };

function gateAt(store, fields) {
  return openGate({ tools: [recordingTool({ tier: 3, ...fields }).tool], policy, store, onWarning() {} });
}

/** A SQLite ledger with 60 paid, 30 held, a pause and a token. Its gate stays open. */
async function oldLedger() {
  const cwd = scratch();
  const path = join(cwd, ".countersign/ledger.db");
  const gate = await gateAt(path);
  await gate.propose(pay(60, { to: "a\0b" }));
  const { actionId: held } = await gate.propose(pay(30, { hold: true }));
  await gate.pause({ by: "lead", tenant: "other" });
  await createToken(gate, { id: "bot", kind: "agent" });
  return { cwd, path, gate, held, events: await gate.events(), tokens: await listTokens(gate) };
}

async function expectCarriesOn(store, { held, events, tokens }) {
  const gate = await gateAt(store);
  expect([await gate.events(), await listTokens(gate)]).toEqual([events, tokens]);
  const paused = pay(1, { principal: { id: "bot", tenant: "other" } });
  expect(await statusesOf(gate, pay(60, { to: "a\0b" }), pay(11), pay(10), paused)).toEqual([
    "duplicate",
    "denied",
    "executed",
    "denied",
  ]);
  expect((await gate.approve(held, { by: "lead" })).status).toBe("executed");
  expect((await gate.verify()).problems).toEqual([]);
}

const opens = (store) =>
  createGate({ store }).then(
    (gate) => gate.close().then(() => true),
    () => false,
  );

test("migrate moves everything, and retires the file for old and new processes", async () => {
  const [old, url] = [await oldLedger(), ledgerPath()];
  const { code, stdout } = await runCli(["migrate", "--to", url], old);
  expect([code, stdout]).toEqual([0, expect.stringContaining("Moved 2 actions and 4 events to postgres://gate:***@")]);
  for (const use of [
    () => old.gate.propose(pay(1)),
    () => old.gate.get(old.held),
    () => createGate({ store: old.path }),
  ]) {
    await expect(use()).rejects.toThrow("was moved to postgres://gate:***@");
  }
  await expectCarriesOn(url, old);

  expect((await runCli(["migrate", "--to", url], old)).stdout).toContain("An earlier run");
  await expect(moveLedger(old.path, ledgerPath())).rejects.toThrow("is not that copy");
  expect((await (await gateAt(url)).list()).actions).toHaveLength(5);
});

test("a backup of a PostgreSQL ledger is a SQLite file, which migrate restores", async () => {
  const [old, url, restored] = [await oldLedger(), ledgerPath(), ledgerPath()];
  await moveLedger(old.path, url);
  const gate = await gateAt(url);
  const first = join(old.cwd, "first.db");
  await gate.backup(first);
  await expect(gate.backup(first)).rejects.toMatchObject({ code: "invalid_file" });
  // A rehearsal leaves the backup fit for the real restore.
  for (const target of [ledgerPath(), restored]) expect((await moveLedger(first, target)).isBackup).toBe(true);
  for (const store of [first, restored]) {
    const copy = await gateAt(store);
    expect(await copy.pauses()).toMatchObject([{ tenant: "other" }, { by: "countersign:restore" }]);
    await copy.resume({ by: "lead" });
    const events = await copy.events();
    expect(events).toMatchObject([...old.events, { type: "paused" }, { type: "resumed" }]);
    await expectCarriesOn(store, { ...old, events });
  }
});

test("a backup that lies beside another ledger's log is not moved", async () => {
  const old = await oldLedger();
  const file = join(old.cwd, "backup.db");
  await old.gate.backup(file);
  copyFileSync(`${old.path}-wal`, `${file}-wal`);
  await expect(moveLedger(file, ledgerPath())).rejects.toThrow(`move ${file}-wal`);
});

describe("the file stays in use after a refusal of", () => {
  async function expectRefusal(old, url, problem) {
    await expect(moveLedger(old.path, url)).rejects.toThrow(problem);
    expect(await statusesOf(old.gate, pay(1))).toEqual(["executed"]);
  }

  test("a target that is not empty", async () => {
    const url = ledgerPath();
    const store = await storeAt(url);
    await increment(store);
    await expectRefusal(await oldLedger(), url, "is not empty");
    expect(await increment(store)).toBe(2);
  });

  test("a copy that differs", async () => {
    const url = ledgerPath();
    await storeAt(url);
    const sql = await outsider(url);
    await sql(`
      CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.total := '0'; RETURN NEW; END$$;
      CREATE TRIGGER spoil BEFORE INSERT ON counters FOR EACH ROW EXECUTE FUNCTION spoil()`);
    await expectRefusal(await oldLedger(), url, "counters table differs");
    expect(await sql("SELECT FROM actions")).toEqual([]);
  });

  test("a ledger with an action running", async () => {
    const [old, called, answer] = [await oldLedger(), deferred(), deferred()];
    const gate = await gateAt(old.path, { execute: () => called.resolve() ?? answer.promise });
    const outcome = gate.propose(pay(2));
    await called.promise;
    await expectRefusal(old, ledgerPath(), "1 running action");
    answer.resolve();
    expect((await outcome).status).toBe("executed");
  });
});

test.each([
  ["while it copies", "INSERT INTO events", 0, false, [true, true]],
  ["once the copy is committed", "Q\0\0\0\vCOMMIT", 0, true, [true, false]],
  ["once the file is retired", "UPDATE settings", 0, false, [false, false]],
  ["as it ends", "Q\0\0\0\vCOMMIT", 1, true, [false, true]],
])("killed %s, it never leaves two ledgers, and can be run again", async (_, text, skip, arrives, usable) => {
  const [old, url] = [await oldLedger(), ledgerPath()];
  const relay = await relayTo(url);
  const caught = relay.catch(text, skip);
  const { child, done } = startCli(["migrate", "--to", relay.url], old);
  const held = await caught;
  if (arrives) await held.deliver();
  child.kill("SIGKILL");
  await done;
  held.cutServer();
  expect([await opens(old.path), await opens(url)]).toEqual(usable);
  if (usable.every(Boolean)) expect(await (await outsider(url))("SELECT FROM actions")).toEqual([]);
  if (usable[0]) {
    await old.gate.propose(pay(1000));
    old.events = await old.gate.events();
  }
  expect((await runCli(["migrate", "--to", url], old)).code).toBe(0);
  await expectCarriesOn(url, old);
});

test("a retired file keeps its rows, and can be put back in use by hand", async () => {
  const old = await oldLedger();
  await moveLedger(old.path, ledgerPath());
  sqliteOutsider(old.path).pragma("user_version = 2");
  await expectCarriesOn(old.path, old);
});

test.each([
  [["--to", "other.db"], "--to must be a postgres:// URL"],
  [[], "There is no ledger at"],
  [["--store", ":memory:"], "not a SQLite file"],
])("migrate %j is bad usage", async (args, problem) => {
  const { code, stderr } = await runCli(["migrate", "--to", ledgerPath(), ...args], { cwd: scratch() });
  expect([code, stderr]).toEqual([2, expect.stringContaining(problem)]);
});
