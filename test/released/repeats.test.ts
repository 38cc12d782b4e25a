import { expect, test } from "vitest";
import { z } from "zod";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { releasedPackage } from "../support/released.js";
import { openReleased } from "./support.js";

/** Lets the release act on a new ledger, and then opens it with today's code and the same tool. */
async function upgradedAfter(context, fields, act) {
  const { tool, effects } = recordingTool({ tier: 2, ...fields });
  const options = { store: ledgerPath(), tools: [tool], policy: {} };
  const old = await openReleased(releasedPackage(context), options);
  const acted = await act(old);
  await old.close();
  return { gate: await openGate(options), effects, acted };
}

test("a redelivery of any call that the release ran is not run again", async (context) => {
  const { gate, effects } = await upgradedAfter(context, { repeat: "allow" }, async (old) => {
    for (const callId of ["c1", "c2", "c3"]) await old.propose(pay(10, { callId }));
  });
  expect([(await gate.propose(pay(10, { callId: "c1" }))).status, effects.length]).toEqual(["duplicate", 3]);
});

test("a person is asked where the release's record does not say whether a call collects or repeats", async (context) => {
  const { gate, effects, acted } = await upgradedAfter(context, {}, async (old) => {
    const { actionId } = await old.propose(pay(1, { hold: true }));
    await old.approve(actionId, { by: "lead" });
    await old.propose(pay(2));
    return actionId;
  });
  const { actionId } = await gate.propose(pay(1));
  expect([await gate.get(actionId), effects.length]).toMatchObject([{ status: "pending", repeats: acted }, 2]);
});

test("an action whose list the release recorded as it was given can be undone", async (context) => {
  const input = z.object({
    lines: z.array(z.object({ to: z.string().toLowerCase(), cents: z.number().transform(BigInt) })),
  });
  const undo = ({ lines }) => lines[0].to;
  const { gate, acted } = await upgradedAfter(context, { input, undo }, (old) =>
    old.propose({ session: "s1", tool: "pay", args: { lines: [{ to: "Ann", cents: 7 }] } }),
  );
  expect(await gate.undo(acted.actionId, { by: "ops" })).toMatchObject({ status: "executed", result: "ann" });
});

test("actions that the release held are only reserved under a limit that is then lowered", async (context) => {
  const limited = (max) => ({ limits: [{ sum: "args.amount", max }] });
  const { gate, acted } = await upgradedAfter(context, { tier: 3 }, async (old) => {
    await old.reload(limited(300));
    return Promise.all(["a", "b", "c"].map((to) => old.propose(pay(100, { to }))));
  });
  await gate.reload(limited(100));
  const statuses = [];
  for (const { actionId } of acted) statuses.push((await gate.approve(actionId, { by: "lead" })).status);
  expect(statuses).toEqual(["executed", "denied", "denied"]);
});
