import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openGate as openWithSeams } from "../../src/gate/index.js";
import { createGate } from "../../src/index.js";
import { loadPolicy } from "../../src/policy/load.js";
import { openStore } from "../../src/store/open.js";
import { eventually } from "../recovery/support.js";
import { ALLOW, pay } from "../support/calls.js";
import { runCli } from "../support/cli.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";

const isWindows = process.platform === "win32";
const newPath = () => join(scratch(), "data", "ledger.db");

// In another process, since reading a file here would drop this process's locks on it.
const copy = (from, to) => execFileSync("cp", [from, to]);
const sumsBeside = (path) =>
  String(execFileSync("sh", ["-c", "cksum *.db *-wal; ls"], { cwd: dirname(path), stdio: "pipe" }));

async function gateAt(store, fields) {
  const { tool, effects } = recordingTool({ tier: 3, ...fields });
  return { gate: await openGate({ tools: [tool], policy: ALLOW, store, onWarning() {} }), effects };
}

/** An open gate that has paid 1, made a backup, and paid 2. */
async function inUse(store = newPath(), fields = {}) {
  const { gate, effects } = await gateAt(store, fields);
  const backup = join(scratch(), "backup.db");
  await gate.propose(pay(1));
  await gate.backup(backup);
  await gate.propose(pay(2));
  return { store, gate, effects, backup };
}

/** Pays in another process, which is then killed, so its commits are in the log alone. */
async function payAndDie(store, amount) {
  const { output } = await startProgram(`
    const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => 1 })];
    const gate = await createGate({ tools, store: ${JSON.stringify(store)} });
    await gate.resume({ by: "ops" });
    console.log((await gate.propose(${JSON.stringify(pay(amount))})).status);
    process.kill(process.pid, "SIGKILL");`).ended;
  expect(output).toBe("executed\n");
}

async function contentsOf(store) {
  const gate = await createGate({ store });
  const [{ actions }, pauses, { problems }] = [await gate.list(), await gate.pauses(), await gate.verify()];
  await gate.close();
  expect(problems).toEqual([]);
  return { paid: actions.map(({ args }) => args.amount).sort(), isPaused: pauses.length > 0 };
}

async function expectStopped({ gate, effects, store }) {
  const refusal = { code: "store_failed", message: expect.stringContaining(store) };
  await expect(gate.propose(pay(3))).rejects.toMatchObject(refusal);
  await expect(gate.list()).rejects.toMatchObject(refusal);
  expect(effects).toHaveLength(2);
  await gate.close();
}

const removeLog = (store) => ["-wal", "-shm"].map((suffix) => rmSync(store + suffix));
const removeFolder = (store) => rmSync(dirname(store), { recursive: true });

// Windows does not let an open file be deleted or replaced.
describe.skipIf(isWindows)("under an open gate", () => {
  test.each([
    ["the folder is deleted", removeFolder],
    ["the folder is moved", (store) => renameSync(dirname(store), `${dirname(store)}.old`)],
    ["the file is deleted", (store) => rmSync(store)],
    ["the file is emptied", (store) => copy("/dev/null", store)],
    ["its -shm is deleted", (store) => rmSync(`${store}-shm`)],
  ])("%s: no tool is called", async (_, mishap) => {
    const site = await inUse();
    mishap(site.store);
    await expectStopped(site);
  });

  test.each([
    [
      "its -wal is replaced",
      (store) => [copy(`${store}-wal`, `${store}-new`), renameSync(`${store}-new`, `${store}-wal`)],
    ],
    ["its -shm is deleted", (store) => rmSync(`${store}-shm`)],
    ["the file is emptied", (store) => copy("/dev/null", store)],
  ])("%s in a folder that had long been quiet: no tool is called", async (_, mishap) => {
    const site = await inUse();
    await sleep(50);
    const uptime = performance.now.bind(performance);
    const later = vi.spyOn(performance, "now").mockImplementation(() => uptime() + 3000);
    onTestFinished(() => later.mockRestore());
    await site.gate.list();
    mishap(site.store);
    await expectStopped(site);
  });

  test("a step that is waiting when a read notices the loss is told the cause too", async () => {
    const path = newPath();
    const store = await openStore(path);
    rmSync(path);
    const results = await Promise.allSettled([store.transact({}, () => ({ value: 1 })), store.pauses()]);
    const reason = { code: "store_failed", message: expect.stringContaining(`${path} was deleted or moved`) };
    expect(results).toMatchObject([{ reason }, { reason }]);
  });

  test("the folder goes while a claim is being decided: its tool is not called", async () => {
    const store = newPath();
    const { tool, effects } = recordingTool({ tier: 1 });
    const removingAtClaim =
      (step) =>
      (...given) => {
        const decided = step(...given);
        if (decided.writes?.action?.state.status === "running") removeFolder(store);
        return decided;
      };
    const wrapStore = (real) => ({ ...real, transact: (needs, step) => real.transact(needs, removingAtClaim(step)) });
    const gate = await openWithSeams(await loadPolicy({}), { tools: [tool], store, onWarning() {} }, { wrapStore });
    onTestFinished(() => gate.close());
    await expect(gate.propose(pay())).rejects.toMatchObject({ code: "store_failed" });
    expect(effects).toEqual([]);
  });

  test.each([
    ["its -wal", (store) => rmSync(`${store}-wal`)],
    ["its -wal and -shm", removeLog],
  ])("deleting %s stops the gate, which saves what the log held", async (_, mishap) => {
    const site = await inUse();
    mishap(site.store);
    await expectStopped(site);
    expect((await contentsOf(site.store)).paid).toEqual([1, 2]);
  });

  test("a link to the folder is pointed elsewhere: no tool is called, and both ledgers are whole", async () => {
    const [first, second, link] = [newPath(), newPath(), join(scratch(), "current")];
    mkdirSync(dirname(first));
    symlinkSync(dirname(first), link);
    await payAndDie(second, 9);
    const site = await inUse(join(link, "ledger.db"));
    rmSync(link);
    symlinkSync(dirname(second), link);
    await expectStopped(site);
    expect([(await contentsOf(first)).paid, (await contentsOf(second)).paid]).toEqual([[1, 2], [9]]);
  });

  test("another ledger is moved over the file: the old log goes with the old file", async () => {
    const [site, other] = [await inUse(), newPath()];
    await payAndDie(other, 9);
    await contentsOf(other);
    const aside = join(scratch(), "old.db");
    renameSync(site.store, aside);
    renameSync(other, site.store);
    await expectStopped(site);
    expect([(await contentsOf(aside)).paid, (await contentsOf(site.store)).paid]).toEqual([[1, 2], [9]]);
  });

  test("a backup is copied over the file: the gate stops, and leaves the backup as it was", async () => {
    const site = await inUse();
    copy(site.backup, site.store);
    await expectStopped(site);
    expect(readFileSync(site.store).equals(readFileSync(site.backup))).toBe(true);
    await expect(createGate({ store: site.store })).rejects.toThrow(`move ${site.store}-wal`);
  });

  test.each([
    ["folder", removeFolder],
    ["log", removeLog],
  ])("the %s is replaced by one that is in use: closing leaves that ledger alone", async (_, mishap) => {
    const store = newPath();
    // A process that is stopped notices nothing until the new ledger stands.
    const old = startProgram(`
      const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => 1 })];
      const gate = await createGate({ tools, store: ${JSON.stringify(store)}, onWarning() {} });
      await gate.propose(${JSON.stringify(pay(1))});
      console.log("paid");
      process.kill(process.pid, "SIGSTOP");
      await gate.close();`);
    await eventually(() => String(execFileSync("ps", ["-o", "stat=", "-p", old.child.pid]))).toMatch(/^T/);
    mishap(store);
    await payAndDie(store, 9);
    const before = sumsBeside(store);
    old.child.kill("SIGCONT");
    expect([(await old.ended).code, sumsBeside(store)]).toEqual([0, before]);
    expect((await contentsOf(store)).paid).toEqual([9]);
  });

  test("the file alone is deleted, and a new ledger is made at its path", async () => {
    const site = await inUse();
    rmSync(site.store);
    await expectStopped(site);
    await payAndDie(site.store, 9);
    expect((await contentsOf(site.store)).paid).toEqual([9]);
  });
});

test("a relative path keeps working after a change of working directory", async () => {
  const [first, second] = [scratch(), scratch()];
  const { output } = await startProgram(`
    const tools = [defineTool({ name: "pay", tier: 2, input: { type: "object" }, execute: () => 1 })];
    process.chdir(${JSON.stringify(first)});
    const gate = await createGate({ tools, store: "data/ledger.db" });
    process.chdir(${JSON.stringify(second)});
    console.log((await gate.propose(${JSON.stringify(pay())})).status, (await gate.verify()).ok);
    await gate.close();`).ended;
  expect([output, readdirSync(second)]).toEqual(["executed true\n", []]);
});

describe("a backup that is copied over a ledger whose log is left", () => {
  async function restoredBesideLog(useBackup = async (_backup) => {}) {
    const { store, gate, backup } = await inUse();
    await gate.close();
    await useBackup(backup);
    await payAndDie(store, 3);
    copyFileSync(backup, store);
    return { store, backup };
  }

  async function expectRefusedThenWhole(store, name = store) {
    const files = () => [store, `${store}-wal`].map((path) => readFileSync(path, "base64"));
    const before = files();
    await expect(createGate({ store: name })).rejects.toMatchObject({
      code: "store_unavailable",
      message: expect.stringContaining(`move ${store}-wal and ${store}-shm`),
    });
    expect(files()).toEqual(before);
    removeLog(store);
    expect(await contentsOf(name)).toEqual({ paid: [1], isPaused: true });
  }

  test("is refused untouched, also when the same backup is restored a second time", async () => {
    const { store, backup } = await restoredBesideLog();
    await expectRefusedThenWhole(store);
    await payAndDie(store, 4);
    copyFileSync(backup, store);
    await expectRefusedThenWhole(store);
  });

  test("is refused after it was verified, which changed no byte of it", async () => {
    const { store } = await restoredBesideLog(async (backup) => {
      const before = readFileSync(backup);
      expect((await runCli(["verify", "--store", backup], { cwd: scratch() })).code).toBe(0);
      expect([readFileSync(backup).equals(before), readdirSync(dirname(backup))]).toEqual([true, ["backup.db"]]);
    });
    await expectRefusedThenWhole(store);
  });

  test.skipIf(isWindows)("is refused through a link", async () => {
    const { store } = await restoredBesideLog();
    const link = join(scratch(), "link.db");
    symlinkSync(store, link);
    await expectRefusedThenWhole(store, link);
  });
});

describe("a restored backup", () => {
  test("keeps its own log through a kill, while it is still paused", async () => {
    const { backup } = await inUse();
    await startProgram(`
      const gate = await createGate({ store: ${JSON.stringify(backup)} });
      await gate.pause({ by: "ops", tool: "pay" });
      process.kill(process.pid, "SIGKILL");`).ended;
    expect(await (await openGate({ store: backup })).pauses()).toHaveLength(2);
  });

  test("is opened and closed by many at once, and no gate loses its locks to them", async () => {
    const { backup } = await inUse();
    const program = `
      for (let n = 0; n < 15; n++) {
        const gate = await createGate({ store: ${JSON.stringify(backup)} });
        await gate.pause({ by: "ops", tool: process.pid + "-" + n });
        await gate.close();
      }`;
    const endings = await Promise.all([1, 2, 3].map(() => startProgram(program).ended));
    expect(endings).toMatchObject(Array(3).fill({ code: 0 }));

    const gate = await openGate({ store: backup });
    await contentsOf(backup);
    // Were its locks gone, the next process to close would take itself for the last, and delete the log.
    await runCli(["pending", "--store", backup], { cwd: scratch() });
    expect([existsSync(`${backup}-wal`), (await gate.pauses()).length]).toEqual([true, 46]);
  });

  test.skipIf(isWindows)("verifies when it is read-only", async () => {
    const { backup } = await inUse();
    chmodSync(backup, 0o444);
    chmodSync(dirname(backup), 0o777);
    // Root may write to any file, so the process loads what it needs and then gives that right up.
    const { output } = await startProgram(`
      await (await createGate({ store: ":memory:" })).verify();
      if (process.getuid() === 0) process.setuid(65534);
      console.log((await (await createGate({ store: ${JSON.stringify(backup)} })).verify()).ok);`).ended;
    expect(output).toBe("true\n");
  });
});
