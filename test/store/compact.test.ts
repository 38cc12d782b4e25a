import fc from "fast-check";
import { expect, test } from "vitest";
import { seal } from "../../src/core/events.js";
import { fromLog, packBody, unpackBody } from "../../src/store/compact.js";
import { contentsOf } from "../released/support.js";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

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
    expect(fromLog(`[${stored},null]`, filing)).toEqual(fromLog(`[${bodyText},null]`, filing));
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
