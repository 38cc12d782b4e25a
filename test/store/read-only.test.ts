import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { openGate as openWithSeams } from "../../src/gate/index.js";
import { loadPolicyOrDefault } from "../../src/policy/load.js";
import { openStore } from "../../src/store/open.js";
import { isMarkedSize } from "../../src/store/sqlite/backup-mark.js";
import { fakeClock } from "../../src/testing/index.js";
import { filesIn } from "../support/files.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { HOUR } from "../support/time.js";

async function openReader(store, clock) {
  const gate = await openWithSeams(await loadPolicyOrDefault({}), { store, clock }, { readOnly: true, upkeep: false });
  onTestFinished(() => gate.close());
  return gate;
}

const pay = (amount) => ({ tool: "pay", args: { to: "ann", amount } });

test("a reader shows what is overdue just as a writer would, and writes none of it", async () => {
  const [store, clock] = [ledgerPath(), fakeClock()];
  const slow = recordingTool({ name: "slow", tier: 2, execute: () => new Promise(() => {}) });
  const policy = { approval: { expires: "2h" } };
  const tools = [recordingTool().tool, slow.tool];
  const writer = await openGate({ store, clock, policy, tools, background: false, onWarning() {} });
  const proposePlan = (session) => writer.proposePlan({ session, steps: [pay(1), pay(2)] });
  // More than one page of them.
  await Promise.all(Array.from({ length: 300 }, (_, amount) => writer.propose({ session: "old", ...pay(amount) })));
  const { planId } = await proposePlan("old plan");
  clock.advance(1.5 * HOUR);
  await proposePlan("new plan");
  writer.propose({ session: "died", tool: "slow", args: pay(1).args }).catch(() => {});
  await vi.waitFor(() => expect(slow.effects).toHaveLength(1), 30_000);
  const logged = (await writer.events()).length;
  await writer.close({ timeoutMs: 0 });
  clock.advance(HOUR);

  const view = async (gate) => ({
    waiting: (await gate.list({ status: ["pending", "unknown"], foldPlans: true })).actions,
    expired: (await gate.list({ status: "expired", limit: 1000 })).actions,
    plan: await gate.getPlan(planId),
    report: await gate.report(),
  });
  const reader = await openReader(store, clock);
  const seen = await view(reader);
  expect(seen.waiting).toMatchObject([{ session: "new plan" }, { status: "unknown", code: "lease_lapsed" }]);
  expect(seen.expired).toHaveLength(302);
  await expect(reader.pause({ by: "ops" })).rejects.toThrow("only to be read");
  expect(await reader.events()).toHaveLength(logged);
  expect(seen).toEqual(await view(await openGate({ store, clock, policy: {} })));
});

describe.skipIf(inject("postgres"))("a SQLite file is left as it is", () => {
  function copyFiles(from, to, suffixes) {
    for (const suffix of suffixes) copyFileSync(from + suffix, to + suffix);
  }
  const KINDS = {
    "a backup": (gate, _live, path) => gate.backup(path),
    "a read-only backup in a read-only folder": async (gate, _live, path) => {
      await gate.backup(path);
      chmodSync(path, 0o444);
      chmodSync(dirname(path), 0o555);
      onTestFinished(() => chmodSync(dirname(path), 0o700));
    },
    "a ledger whose writer was killed": (_gate, live, path) => copyFiles(live, path, ["", "-wal", "-shm"]),
    "a ledger with a log and no index": (_gate, live, path) => copyFiles(live, path, ["", "-wal"]),
  };

  test.for(Object.keys(KINDS))("%s", async (kind) => {
    const [live, path, temporary] = [ledgerPath(), join(scratch(), "ledger.db"), scratch()];
    const writer = await openGate({ store: live, tools: [recordingTool().tool] });
    await writer.propose({ session: "s1", ...pay(1) });
    await KINDS[kind](writer, live, path);
    const before = filesIn(dirname(path));
    vi.stubEnv("TMPDIR", temporary);
    onTestFinished(() => void vi.unstubAllEnvs());

    const reader = await openReader(path, fakeClock(Date.now() + 1000 * HOUR));
    expect((await reader.list()).actions).toMatchObject([{ status: "expired" }]);
    expect(await reader.verify()).toMatchObject({ ok: true, actions: 1 });
    await reader.close();
    expect(filesIn(dirname(path))).toEqual(before);
    expect(readdirSync(temporary)).toEqual([]);
  });

  test("a reader that outlasts a writer sees its commits, and loses none", async () => {
    const store = ledgerPath();
    await (await openGate({ store })).close();
    const reader = await openReader(store);
    const writer = await openGate({ store, tools: [recordingTool().tool] });
    await writer.propose({ session: "s1", ...pay(1) });
    await writer.close();
    expect((await reader.list()).actions).toHaveLength(1);
    await reader.close();
    expect(readdirSync(dirname(store))).toEqual(["ledger.db"]);
    expect(await (await openGate({ store })).verify()).toMatchObject({ ok: true, actions: 1 });
  });

  async function backupOfOneCall() {
    const [gate, path] = [await openGate({ tools: [recordingTool().tool] }), ledgerPath()];
    await gate.propose({ session: "s1", ...pay(1) });
    await gate.backup(path);
    // Longer than a tick of the clock that dates files.
    await sleep(50);
    return path;
  }

  test("a reader of a restored backup does not hold a writer up, and sees its commits", async () => {
    const store = await backupOfOneCall();
    const reader = await openReader(store);
    const { output } = await startProgram(`
      const gate = await createGate({ store: ${JSON.stringify(store)} });
      console.log((await gate.resume({ by: "ops" })).length);
      await gate.close();`).ended;
    expect(output).toBe("0\n");
    expect(await reader.pauses()).toEqual([]);
    expect(await reader.verify()).toMatchObject({ ok: true, actions: 1 });
  });

  const writeAndLeave = async (store, change) => {
    const program = `const gate = await createGate({ store: ${JSON.stringify(store)} }); ${change}; await gate.close();`;
    expect((await startProgram(program).ended).code).toBe(0);
  };
  const [PAUSE, RESUME] = ['await gate.pause({ by: "ops", tool: "pay" })', 'await gate.resume({ by: "ops" })'];

  test.for([
    ["changed nothing", "", 1],
    ["left it paused", PAUSE, 2],
    ["resumed it", RESUME, 0],
  ])("a reader that outlasts a writer who %s leaves a backup as that writer would", async ([, change, pauses]) => {
    const store = await backupOfOneCall();
    const reader = await openReader(store);
    await writeAndLeave(store, change);
    await reader.close();
    expect([readdirSync(dirname(store)), isMarkedSize(statSync(store).size)]).toEqual([[basename(store)], pauses > 0]);
    expect(await (await openGate({ store })).pauses()).toHaveLength(pauses);
  });

  test("a reader that came after the writer marks the backup again too", async () => {
    const store = await backupOfOneCall();
    const writer = await openGate({ store });
    await writer.pause({ by: "ops", tool: "first" });
    const reader = await openReader(store);
    await writeAndLeave(store, PAUSE);
    await writer.close();
    await reader.close();
    expect([existsSync(`${store}-wal`), isMarkedSize(statSync(store).size)]).toEqual([false, true]);
    expect(await (await openGate({ store })).pauses()).toHaveLength(3);
  });

  test.skipIf(process.platform === "win32")("a reader folds no log into a backup that is restored again", async () => {
    const [backup, store] = [await backupOfOneCall(), ledgerPath()];
    execFileSync("cp", [backup, store]);
    await sleep(50);
    const reader = await openReader(store);
    await writeAndLeave(store, RESUME);
    execFileSync("cp", [backup, store]);
    await reader.close();
    expect(readFileSync(store).equals(readFileSync(backup))).toBe(true);
    await expect(openGate({ store })).rejects.toThrow(`move ${store}-wal`);
  });

  // Windows does not let an open file be replaced.
  test.skipIf(process.platform === "win32")("a writer waits for one that had the file before the restore", async () => {
    const [backup, path] = [await backupOfOneCall(), ledgerPath()];
    const old = await openStore(path);
    onTestFinished(() => old.close());
    expect(await old.scrub()).toBe(true);
    execFileSync("cp", [backup, path]);
    const opening = openGate({ store: path });
    await sleep(100);
    await expect(old.pauses()).rejects.toThrow("was replaced");
    expect(await (await opening).verify()).toMatchObject({ ok: true, actions: 1 });
  });
});
