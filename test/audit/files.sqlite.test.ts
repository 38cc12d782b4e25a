import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { CHAINS, HISTORIES } from "../../src/store/sqlite/frozen.js";
import { eventually, outsider, site } from "../recovery/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { codesIn, history, keyPair } from "./support.js";

const bytesBeside = (path) =>
  readdirSync(dirname(path))
    .map((name) => readFileSync(join(dirname(path), name), "latin1"))
    .join();

test.each([
  ["chains", CHAINS],
  ["histories", HISTORIES],
])("verify reads the %s in index order, and sorts nothing", async (_, sql) => {
  const { store } = await history();
  const plan = outsider(store).prepare(`EXPLAIN QUERY PLAN ${sql}`).all();
  const steps = plan.map(({ detail }) => detail).join("\n");
  expect(steps).toContain("MERGE (UNION ALL)");
  expect(steps).not.toContain("TEMP B-TREE");
});

test("a ledger in memory verifies, seals, prunes and backs up", async () => {
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], store: ":memory:" });
  await gate.propose(pay());
  const seal = await gate.seal({ privateKey: keyPair().privateKey });
  expect(await gate.prune({ by: "ops", session: "s1" })).toEqual({ erased: 1, kept: 0 });
  expect(await gate.verify({ seal, publicKey: seal.publicKey })).toMatchObject({ ok: true, events: 3, actions: 1 });
  const store = ledgerPath();
  await gate.backup(store);
  expect(await (await openGate({ store })).verify({ seal, publicKey: seal.publicKey })).toMatchObject({
    ok: true,
    events: 4,
  });
});

test("prune leaves no byte of the content in the ledger's files, or in a later backup", async () => {
  const { open, store } = site({ limits: [{ sum: "args.amount", max: 1e6, window: "1h" }] });
  const { gate } = await open({
    key: ({ to }) => to,
    preview: ({ to }) => ({ summary: `SECRET-preview ${to}`, basis: "SECRET-basis" }),
    execute: ({ amount }) =>
      amount === 3
        ? Promise.reject(Object.assign(new Error("SECRET-error"), { status: 400 }))
        : "SECRET-result ".repeat(amount * 40),
    undo: () => "SECRET-inverse",
  });
  // Enough rows, some far longer than a page, that pages split and overflow. Every other one is kept.
  for (let n = 1; n <= 40; n++) {
    await gate.propose(pay(0, { session: "kept", args: { visible: `visible-text-${n}` } }));
    const { actionId: id } = await gate.propose(pay(n, { to: `SECRET-${n}`, reason: "SECRET-reason", hold: true }));
    if (n % 4 === 0) await gate.reject(id, { by: "lead", note: "SECRET-note" });
    else await gate.approve(id, { by: "lead", note: "SECRET-note", args: { to: `SECRET-edit-${n}`, amount: n } });
    if (n === 1) await gate.undo(id, { by: "ops" });
  }
  await gate.propose(pay(1, { args: '{"to": "SECRET-cut' }));
  const copy = ledgerPath();
  await gate.backup(copy);
  expect(bytesBeside(copy)).toContain("SECRET-edit-1");

  expect(await gate.prune({ by: "ops", session: "s1" })).toEqual({ erased: 42, kept: 0 });
  const later = ledgerPath();
  await gate.backup(later);
  for (const bytes of [bytesBeside(store), bytesBeside(later)]) {
    expect([bytes.match(/SECRET.{0,20}/g), bytes.includes("visible-text")]).toEqual([null, true]);
  }
  expect((await gate.verify()).problems).toEqual([]);
});

describe("backup", () => {
  test("of a ledger that another process keeps writing is whole, private, and verifies", async () => {
    const store = ledgerPath();
    const writer = startProgram(`
      const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => "x".repeat(20000) })];
      const gate = await createGate({ tools, store: ${JSON.stringify(store)} });
      for (let n = 0; ; n++) {
        await gate.propose({ session: "s" + (n % 9), tool: "pay", args: { n } });
        if (n === 100) console.log("under way");
        if (n > 100) await new Promise((resolve) => setTimeout(resolve, 1));
      }`);
    await eventually(writer.output).toContain("under way");
    const gate = await openGate({ store });
    const seal = await gate.seal({ privateKey: keyPair().privateKey });
    const path = join(scratch(), "new folder", "copy.db");
    await gate.backup(path);
    writer.child.kill("SIGKILL");
    await writer.ended;
    expect(readdirSync(dirname(path))).toEqual(["copy.db"]);
    if (process.platform !== "win32") expect(statSync(path).mode & 0o077).toBe(0);
    expect((await (await openGate({ store: path })).verify({ seal, publicKey: seal.publicKey })).problems).toEqual([]);
    expect(outsider(path).pragma("integrity_check", { simple: true })).toBe("ok");
  });

  test("overwrites nothing, and leaves nothing behind when it fails", async () => {
    const { gate, store } = await history();
    const folder = scratch();
    for (const name of ["taken.db", "old.db-wal"]) writeFileSync(join(folder, name), "mine");
    for (const path of [store, folder, ...["taken.db", "old.db", "taken.db/x"].map((name) => join(folder, name))]) {
      await expect(gate.backup(path)).rejects.toMatchObject({ code: "invalid_file" });
    }
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["mine", "mine"]);
  });

  test("does not overwrite a file that appears while it copies", async () => {
    const { gate } = await history();
    await Promise.all([1, 2, 3, 4].map((n) => gate.propose(pay(n, { to: "x".repeat(1e6) }))));
    const path = join(scratch(), "copy.db");
    let ended = false;
    const ending = gate
      .backup(path)
      .catch(({ code }) => code)
      .finally(() => (ended = true));
    while (!ended && readdirSync(dirname(path)).length === 0) await new Promise(setImmediate);
    writeFileSync(path, "mine", { flag: "wx" });
    expect([await ending, readdirSync(dirname(path)), statSync(path).size]).toEqual(["invalid_file", ["copy.db"], 4]);
  });

  test("an old one, restored and resumed unchecked, repeats what ran since; a later seal shows that it is old", async () => {
    const { gate, held } = await history();
    const store = ledgerPath();
    await gate.backup(store);
    await gate.approve(held, { by: "lead" });
    await gate.propose(pay(99));
    const seal = await gate.seal({ privateKey: keyPair().privateKey });

    const restored = await openGate({ tools: [recordingTool({ tier: 3 }).tool], policy: ALLOW, store });
    expect(codesIn(await restored.verify({ seal, publicKey: seal.publicKey }))).toEqual(["not_as_sealed"]);
    await restored.resume({ by: "ops" });
    const repeat = await restored.propose(pay(1));
    expect(await restored.get(repeat.actionId)).toMatchObject({ status: "pending", repeats: expect.any(String) });
    expect(await statusesOf(restored, pay(10), pay(99))).toEqual(["pending", "executed"]);
  });
});
