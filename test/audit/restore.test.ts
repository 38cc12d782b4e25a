import { join } from "node:path";
import { expect, test } from "vitest";
import { moveLedger } from "../../src/store/move.js";
import { isPostgresUrl } from "../../src/store/url.js";
import { eventually, LEASE, loseAnswer, site, TIMEOUT } from "../recovery/support.js";
import { ALLOW, pay, statusesOf } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool, scratch } from "../support/gates.js";
import { keyPair } from "./support.js";

const RESTORING = { by: "countersign:restore", reason: expect.stringMatching(/copy from a backup.*then resume/) };

/** Backs up the gate's ledger, and gives the store that it is restored to, of the same kind. */
async function restoredCopy(gate) {
  const [file, target] = [join(scratch(), "backup.db"), ledgerPath()];
  await gate.backup(file);
  if (!isPostgresUrl(target)) return file;
  await moveLedger(file, target);
  return target;
}

test.each([
  ["retrySafe", { retrySafe: true }],
  ["reconcile", { reconcile: () => ({ status: "not_executed" }) }],
])("nothing runs from a restored backup until it is resumed, for a tool with %s", async (_, recovery) => {
  const place = site();
  const first = (await place.open({ undo() {}, execute: ({ amount }) => amount === 2 && loseAnswer() })).gate;
  const ids = [];
  for (const call of [pay(1), pay(2), pay(3, { hold: true })]) ids.push((await first.propose(call)).actionId);
  const [paid, inDoubt, approved] = ids;
  await first.close();
  const { gate: live } = await place.open(null);
  await live.approve(approved, { by: "lead" });
  const seal = await live.seal({ privateKey: keyPair().privateKey });
  const store = await restoredCopy(live);
  expect(await live.pauses()).toEqual([]);

  place.advance(LEASE + TIMEOUT);
  const { tool, effects } = recordingTool({ tier: 3, undo: () => effects.push("undo"), ...recovery });
  const policy = { ...ALLOW, recovery: { backoff: "1ms" } };
  const gate = await openGate({ tools: [tool], policy, store, clock: { now: place.now } });
  await gate.recover();
  expect(effects).toEqual([]);
  expect(await gate.propose(pay(4))).toMatchObject({ status: "denied", code: "paused" });
  expect(await gate.undo(paid, { by: "ops" })).toMatchObject({ status: "denied", code: "paused" });
  expect(await statusesOf(gate, pay(1), pay(2))).toEqual(["duplicate", "unknown"]);
  expect([effects, (await gate.get(approved)).status]).toEqual([[], "approved"]);
  expect([await gate.pauses(), (await gate.verify({ seal, publicKey: seal.publicKey })).problems]).toMatchObject([
    [RESTORING],
    [],
  ]);

  await gate.resolve(approved, { by: "ops", executed: true, elsewhere: true });
  await gate.resume({ by: "ops" });
  await gate.recover();
  await eventually(async () => (await gate.get(inDoubt)).status).toBe("executed");
  expect([await statusesOf(gate, pay(3)), effects.map(({ amount }) => amount)]).toEqual([["duplicate"], [2]]);
  await gate.close();
  expect(await (await openGate({ store })).pauses()).toEqual([]);
});

test("a backup of a paused ledger gives both reasons, keeps narrower pauses, and is paused only once", async () => {
  const live = await openGate({ store: ledgerPath() });
  await live.pause({ by: "kim", tool: "pay" });
  await live.pause({ by: "kim", reason: "The bank is down." });
  const copy = await openGate({ store: await restoredCopy(live) });
  const pauses = await copy.pauses();
  expect(pauses).toMatchObject([{ by: "kim", tool: "pay" }, RESTORING]);
  expect(pauses[1].reason).toContain("kim had already paused it: The bank is down.");
  const again = await openGate({ store: await restoredCopy(copy) });
  expect([await again.pauses(), (await again.verify()).problems]).toEqual([pauses, []]);
});
