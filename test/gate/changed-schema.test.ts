import { describe, expect, test } from "vitest";
import { z } from "zod";
import { loseAnswer, site } from "../recovery/support.js";
import { pay, statusesOf } from "../support/calls.js";

const BASE = z.object({ to: z.string(), amount: z.number() });
const inCurrency = (currency) => BASE.extend({ currency: z.string().default(currency) });
const TEXT_AMOUNT = '{"to":"acct-1","amount":"10"}';

/** The tool before a deploy and after it, with the arguments that the model sends to both. */
const DEPLOYS = [
  { change: "adds a default", before: {}, after: { input: inCurrency("usd") } },
  { change: "removes a default", before: { input: inCurrency("usd") }, after: {} },
  { change: "changes a default", before: { input: inCurrency("usd") }, after: { input: inCurrency("eur") } },
  { change: "adds a transform", before: {}, after: { input: BASE.transform((args) => ({ ...args, amount: 1000 })) } },
  { change: "makes a repair needless", args: TEXT_AMOUNT, after: { input: BASE.extend({ amount: z.string() }) } },
  { change: "makes a repair needed", args: TEXT_AMOUNT, before: { input: BASE.extend({ amount: z.string() }) } },
  { change: "demands a new field", before: {}, after: { input: BASE.extend({ memo: z.string() }) } },
  { change: "breaks the key", before: {}, after: { key: () => JSON.parse("{") } },
  { change: "takes the tool off the allowlist", before: {}, after: {}, policy: { allowlist: ["other"] } },
  { change: "removes the tool", before: {}, after: { name: "pay_v2" } },
];

describe.each(DEPLOYS)(
  "after a deploy that $change, the same bytes",
  ({ before, after, policy, args = pay().args }) => {
    async function deployed(fields, proposal) {
      const { open } = site();
      const old = await open({ ...fields, ...before });
      const first = await old.gate.propose({ ...proposal, args });
      const { gate, effects } = await open({ ...fields, ...after }, policy);
      return { first, effects, old, again: (more) => gate.propose({ ...proposal, args, ...more }) };
    }

    test.each([
      ["no key", {}, {}],
      ["a key", { key: ({ to }) => to }, {}],
      ["a request key", {}, { requestKey: "r1" }],
    ])("with %s get the first action's outcome", async (_, fields, more) => {
      const { first, effects, again } = await deployed(fields, pay(10, { callId: "c1", ...more }));
      for (const callId of ["c1", "c2"]) {
        expect(await again({ callId })).toMatchObject({
          status: "duplicate",
          actionId: first.actionId,
          result: first.result,
        });
      }
      expect(effects).toEqual([]);
    });

    test("get the doubt of an action that is unknown", async () => {
      const { first, effects, again } = await deployed({ execute: loseAnswer }, pay(10, { callId: "c1" }));
      expect([await again(), effects]).toMatchObject([{ status: "unknown", actionId: first.actionId }, []]);
    });

    test("are still a redelivery once the call has been repeated on purpose", async () => {
      const { first, effects, again, old } = await deployed({ repeat: "allow" }, pay(10, { callId: "c1" }));
      for (const callId of ["c2", "c3"]) await old.gate.propose({ ...pay(), args, callId });
      expect([await again(), effects]).toMatchObject([{ status: "duplicate", actionId: first.actionId }, []]);
    });
  },
);

test("a call that is held again under one new default is still recognised under the next", async () => {
  const { open } = site({ rules: [] });
  const first = await open();
  const { actionId } = await first.gate.propose(pay());
  // Its timer could claim the approved action, and run it under the old schema.
  await first.gate.close();
  const second = await open({ input: inCurrency("usd") });
  const { code, digest } = await second.gate.approve(actionId, { by: "lead" });
  expect([code, (await second.gate.approve(actionId, { by: "lead", digest })).status]).toEqual([
    "edit_changed",
    "executed",
  ]);
  const { gate } = await open({ input: inCurrency("eur") });
  expect(await gate.propose(pay())).toMatchObject({ status: "duplicate", actionId });
});

test("other bytes, and the bytes of a call that failed, are judged by the new schema", async () => {
  const { open } = site();
  await (await open()).gate.propose(pay(10));
  await (await open({ execute: () => Promise.reject({ status: 402 }) })).gate.propose(pay(20));
  const { gate } = await open({ input: BASE.extend({ memo: z.string() }) });
  expect(await statusesOf(gate, pay(20), pay(30), pay(10, { session: "s2" }))).toEqual([
    "invalid",
    "invalid",
    "invalid",
  ]);
});
