import fc from "fast-check";
import { expect, inject, test, vi } from "vitest";
import { seal } from "../../src/core/events.js";
import { eventsIn, packBody, unpackBody } from "../../src/store/compact.js";
import { fakeClock } from "../../src/testing/index.js";
import { outsider as postgresOutsider } from "../postgres/support.js";
import { outsider } from "../recovery/support.js";
import { contentsOf } from "../released/support.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { HOUR } from "../support/time.js";

const PIECES = ['"', "\\", ",", '","index":1', ',"contentDigest":"a"}', "{", "}", "]", "$1", "\u2028", "\n", "😀", "a"];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => pieces.join(""));
const optional = (value) => fc.option(value, { nil: undefined, freq: 2 });

test("any body comes back as the text that was hashed", () => {
  const place = fc.record({ tenant: text, session: text, index: fc.nat(), at: fc.integer({ min: -9, max: 99 }) });
  const state = fc.dictionary(fc.oneof(text, fc.constant("contentDigest")), fc.oneof(text, fc.dictionary(text, text)));
  const change = fc.record({ by: optional(text), state, content: optional(fc.constant({})) });
  let packed = 0;
  const property = fc.property(place, change, (place, change) => {
    const filing = { ...place, prev: "ab", actionId: "act_1" };
    const { bodyText } = seal(filing, { type: "proposed", ...change }, "salt");
    const stored = packBody(bodyText);
    packed += Number(stored !== bodyText);
    expect(unpackBody(stored, filing)).toBe(bodyText);
    expect(eventsIn(`[${stored},null]`, filing)).toEqual(eventsIn(`[${bodyText},null]`, filing));
  });
  fc.assert(property, { seed: 19, numRuns: 500 });
  expect(packed).toBeGreaterThan(50);
});

test("an allowed call's arguments and result are stored once", async () => {
  const store = ledgerPath();
  const gate = await openGate({ tools: [recordingTool({ tier: 2, execute: () => "the-result" }).tool], store });
  const { actionId } = await gate.propose(pay(1, { to: "the-payee" }));
  expect(await gate.get(actionId)).toMatchObject({ args: { to: "the-payee" }, result: "the-result" });
  const stored = JSON.stringify(await contentsOf(store));
  expect(stored.match(/the-(payee|result)/g)).toEqual(["the-payee", "the-result"]);
});

test("an overdue action whose events were damaged stops its own repeats, and no other call", async () => {
  const [store, clock] = [ledgerPath(), fakeClock()];
  const stuck = recordingTool({ tier: 2, execute: () => new Promise(() => {}) });
  const dying = await openGate({ tools: [stuck.tool], store, clock, background: false, onWarning() {} });
  for (const session of ["damaged", "whole"]) dying.propose(pay(1, { session })).catch(() => {});
  await vi.waitFor(() => expect(stuck.effects).toHaveLength(2), 30_000);
  await dying.close({ timeoutMs: 0 });
  const damage = "DELETE FROM events WHERE session = 'damaged'";
  if (inject("postgres")) await (await postgresOutsider(store))(damage);
  else outsider(store).exec(damage);
  clock.advance(HOUR);

  const { tool, effects } = recordingTool({ tier: 2 });
  const gate = await openGate({ tools: [tool], store, clock, onWarning() {} });
  expect(await gate.propose(pay(2))).toMatchObject({ status: "executed" });
  expect((await gate.list({ session: "whole" })).actions).toMatchObject([{ status: "unknown" }]);
  await expect(gate.propose(pay(1, { session: "damaged" }))).rejects.toThrow("run countersign verify");
  expect([effects.length, (await gate.verify()).ok]).toEqual([1, false]);
});
