// What happens when today's code first opens a ledger of the release. The release here is the real one.
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { fileTools } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { startProcess } from "../support/cli.js";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { releasedPackage } from "../support/released.js";
import { HOUR } from "../support/time.js";
import { toolsIn } from "./programs/tools.js";
import {
  contentsOf,
  copyOfFixture,
  eventually,
  expectSealHolds,
  importFrom,
  notes,
  openReleased,
  shown,
  startReceiver,
} from "./support.js";

const PROGRAMS = join(import.meta.dirname, "programs");

/** Starts a program that announces where it listens. `post` resolves to the body of its answer. */
async function startListening(args, options) {
  const started = startProcess(process.execPath, args, options);
  const { child, done } = started;
  onTestFinished(() => void child.kill("SIGKILL"));
  const failed = done.then(({ stderr }) => Promise.reject(new Error(`It did not start: ${stderr}`)));
  const { url, adminToken } = JSON.parse((await Promise.race([once(child.stdout, "data"), failed]))[0]);
  async function post(path, body, token = adminToken) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return (await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }
  return { ...started, post };
}

/** Each starts a process of the release, and gives the same few things to ask of it. */
const RELEASED_PROCESSES = {
  async "library gate"(release, _desk, options) {
    const started = await startListening([join(PROGRAMS, "gate.js"), release], options);
    return {
      ...started,
      refusal: "ledger_too_new",
      propose: (tool) => started.post("/", ["propose", { session: "s1", tool }]),
      undo: (id) => started.post("/", ["undo", id, { by: "ops" }]),
    };
  },
  async serve(release, desk, options) {
    const { createToken } = await importFrom(release, "server/index.js");
    const { token } = await createToken(desk, { id: "agent", kind: "agent" });
    const started = await startListening([join(release, "dist/cli/main.js"), "serve", "--port=0", "--json"], options);
    return {
      ...started,
      refusal: "server_error",
      propose: (tool) => started.post("/v1/actions", { session: "s1", tool }, token),
      undo: (id) => started.post(`/v1/actions/${id}/undo`, {}),
    };
  },
};

test.for(Object.keys(RELEASED_PROCESSES))(
  "a released %s that is still running neither writes to the migrated ledger nor runs a tool from it",
  async (kind, context) => {
    const release = releasedPackage(context);
    const [cwd, store, receiver] = [scratch(), ledgerPath(), await startReceiver()];
    const policy = join(cwd, "countersign.yaml");
    const webhooks = [{ name: "on-call", urlEnv: "ON_CALL_URL", secretEnv: "ON_CALL_SECRET" }];
    writeFileSync(policy, JSON.stringify({ store, module: join(PROGRAMS, "tools.js"), webhooks }));
    const effects = () => readFileSync(join(cwd, "effects"), "utf8").split("\n").slice(0, -1);
    const desk = await openReleased(release, { policy });
    const old = await RELEASED_PROCESSES[kind](release, desk, { cwd, env: receiver.env });

    // It has one action to undo and one that is held. Only a pause stops its retry of a third. A fourth is running.
    const [booked, held] = [await old.propose("book"), await old.propose("pay")];
    const syncing = old.propose("sync");
    await eventually(() => expect(effects()).toContain("sync"));
    await desk.pause({ by: "ops", tool: "sync" });
    writeFileSync(join(cwd, "reset"), "");
    expect([booked.status, held.status, (await syncing).status]).toEqual(["executed", "pending", "unknown"]);
    old.propose("slow").catch(() => {});
    await eventually(() => expect(effects()).toContain("slow"));
    await desk.close();
    expect((await contentsOf(store)).format).toBe(1);

    // Today's code migrates the ledger, and then gives the old process every reason to act.
    const today = await openGate({ policy, store });
    const { entries } = (await contentsOf(store)).tables;
    await today.approve(held.actionId, { by: "lead" });
    await today.resume({ by: "ops", tool: "sync" });
    await today.close();
    const migrated = await contentsOf(store);
    const answers = [await old.propose("write"), await old.propose("read"), await old.undo(booked.actionId)];
    // Its timers get a few more turns, first while its tool runs and then with a result to record.
    await sleep(750);
    writeFileSync(join(cwd, "finish"), "");
    await sleep(750);

    expect(effects()).toEqual(["book", "sync", "slow"]);
    expect(await contentsOf(store)).toEqual(migrated);
    expect(migrated.tables.entries).toEqual(entries);
    expect(receiver.messages.map(({ type }) => type)).not.toContain("action.decided");
    expect(answers.map(({ code }) => code)).toEqual([old.refusal, old.refusal, old.refusal]);
    await old.shown("is from a newer version");
    expect(old.child.exitCode).toBeNull();

    // All of it was there to be done, except the call that the old process had begun: that one is in doubt.
    const clock = fakeClock(Date.now() + HOUR);
    const successor = await openGate({ policy, store, tools: toolsIn(cwd), clock });
    await successor.recover();
    await successor.undo(booked.actionId, { by: "ops" });
    expect(await successor.propose({ session: "s1", tool: "slow" })).toMatchObject({
      status: "unknown",
      code: "lease_lapsed",
    });
    expect(effects().slice(3).sort()).toEqual(["pay", "sync", "unbook"]);
    expect(await successor.verify()).toMatchObject({ ok: true });
  },
);

test("migrating rewrites no history, and the release then refuses the ledger", async (context) => {
  const release = releasedPackage(context);
  const store = await copyOfFixture();
  const clock = fakeClock(notes.now);
  const before = await contentsOf(store);
  await (await openGate({ store, clock })).close();
  const after = await contentsOf(store);
  expect([before.format, after.format > 1]).toEqual([1, true]);
  expect(before.tables.events).toHaveLength(shown.events.length);
  for (const table of ["events", "sessions", "actions"]) expect(after.tables[table]).toEqual(before.tables[table]);

  await expect(openReleased(release, { store, clock })).rejects.toMatchObject({ code: "ledger_too_new" });
  expect(await contentsOf(store)).toEqual(after);
});

test("a kill after any statement of the migration loses nothing", async () => {
  const store = await copyOfFixture();
  const before = await contentsOf(store);
  let kills = 0;
  for (;;) {
    const args = [join(PROGRAMS, "killed-opening.js"), store, String(kills + 1)];
    const { child, done } = startProcess(process.execPath, args);
    const { code, stderr } = await done;
    expect(child.signalCode ?? code, stderr).toBeOneOf(["SIGKILL", 0]);
    const after = await contentsOf(store);
    if (after.format > 1) break;
    expect([child.signalCode, after]).toEqual(["SIGKILL", before]);
    kills += 1;
  }
  expect(kills).toBeGreaterThan(1);

  const gate = await openGate({ store, clock: fakeClock(notes.now) });
  expect((await gate.list()).actions).toMatchObject(shown.actions);
  await expectSealHolds(gate);
});

// The ledger holds a file's whole path, so this cannot be among the fixtures.
test("a file that the release overwrote can be put back", async (context) => {
  const release = releasedPackage(context);
  const workspace = join(scratch(), "workspace");
  mkdirSync(workspace);
  const file = join(workspace, "notes.txt");
  writeFileSync(file, "before");
  const options = { policy: { workspace }, store: ledgerPath() };
  const released = await importFrom(release, "index.js");
  const old = await openReleased(release, { ...options, tools: released.fileTools() });
  const { actionId } = await old.propose({ session: "s1", tool: "write_file", args: { path: file, content: "after" } });
  await old.close();
  expect(readFileSync(file, "utf8")).toBe("after");

  await (await openGate({ ...options, tools: fileTools() })).undo(actionId, { by: "ops" });
  expect(readFileSync(file, "utf8")).toBe("before");
});
