import fc from "fast-check";
import { expect, test } from "vitest";
import { compilePattern } from "../../src/schema/pattern.js";
import { Shape } from "../../src/schema/shape.js";
import { repair } from "../../src/tools/arguments/repairs.js";
import { parseStrictly, Unreadable } from "../../src/util/strict-json.js";

const RUNS = { seed: 8785, numRuns: 500 };
const BOUNDS = { argsBytes: 1_000_000, argsDepth: 64 };

const number = fc.oneof(fc.integer(), fc.double({ min: -1e15, max: 1e15, noNaN: true })).map((value) => value + 0);
const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("12", "true", "null", "[]", '{"a":1}'));
const key = fc.constantFrom("a", "b", "constructor", "a b");

/** A schema, a value that fits it, and that value as a careless model might send it. */
const { node: sample, object: objectSample } = fc.letrec((tie) => {
  const quotedOrNot = (samples) =>
    fc
      .tuple(samples, fc.boolean())
      .map(([each, quote]) => (quote ? { ...each, sent: JSON.stringify(each.sent) } : each));
  const leaf = (type, values) => values.map((value) => ({ schema: { type }, value, sent: value }));
  const pick = (entries, part) => Object.fromEntries(entries.map(([name, each]) => [name, each[part]]));
  return {
    node: fc.oneof(
      { maxDepth: 3 },
      leaf("string", text),
      quotedOrNot(fc.oneof(leaf("number", number), leaf("boolean", fc.boolean()))),
      quotedOrNot(fc.oneof(tie("list"), tie("object"))),
    ),
    list: tie("node").map(({ schema, value, sent }) => ({
      schema: { type: "array", items: schema },
      value: [value, value],
      sent: [sent, value],
    })),
    object: fc.array(fc.tuple(key, tie("node")), { maxLength: 4 }).map((entries) => ({
      schema: { type: "object", properties: pick(entries, "schema") },
      value: pick(entries, "value"),
      sent: pick(entries, "sent"),
    })),
  };
});

test("repairs give back exactly the value that was meant, and leave a valid one alone", () => {
  const holds = ({ schema, value, sent }) => {
    expect(JSON.stringify(repair(sent, Shape.of(schema), BOUNDS).args)).toBe(JSON.stringify(value));
    expect(repair(value, Shape.of(schema), BOUNDS).repairs).toEqual([]);
  };
  fc.assert(fc.property(objectSample, holds), RUNS);
});

test("repairs are idempotent, even on a value made for another schema", () => {
  const holds = ({ schema }, { sent }) => {
    const shape = Shape.of({ properties: { a: schema } });
    const once = repair({ a: sent }, shape, BOUNDS);
    expect(repair(once.args, shape, BOUNDS).repairs).toEqual([]);
  };
  fc.assert(fc.property(sample, sample, holds), RUNS);
});

test("strict parsing accepts whatever JSON.stringify writes", () => {
  const holds = ({ value }, indent) => {
    expect(JSON.stringify(parseStrictly(JSON.stringify(value, null, indent), BOUNDS))).toBe(JSON.stringify(value));
  };
  fc.assert(fc.property(sample, fc.nat(2), holds), RUNS);
});

test("strict parsing of damaged text either refuses it or agrees with JSON.parse", () => {
  const damage = fc.constantFrom("", ...'{}[],:"\\/*-+.e0 \n\u00a0\ufeff', "//", "/**/");
  const seen = new Set();
  const holds = ({ value }, place, inserted, removed) => {
    const whole = JSON.stringify(value);
    const at = place % whole.length;
    const damaged = whole.slice(0, at) + inserted + whole.slice(at + removed);
    let parsed: unknown;
    try {
      parsed = parseStrictly(damaged, BOUNDS);
    } catch (error) {
      seen.add("refused");
      expect(error).toBeInstanceOf(Unreadable);
      return;
    }
    seen.add("accepted");
    expect(JSON.stringify(parsed)).toBe(JSON.stringify(JSON.parse(damaged)));
  };
  fc.assert(fc.property(objectSample, fc.nat(), damage, fc.nat(1), holds), { ...RUNS, numRuns: 2000 });
  expect(seen.size).toBe(2);
});

test("the linear matcher agrees with the built-in one", () => {
  const atom = fc.constantFrom(
    "a",
    ".",
    "\\.",
    "\\s",
    "\\S",
    "\\w",
    "\\d",
    "[^a]",
    "[\\s\\S]",
    "[^\\S\\n]",
    "[.a]",
    "😀",
  );
  const piece = fc.tuple(atom, fc.constantFrom("", "*", "+", "?", "{2}", "|")).map((parts) => parts.join(""));
  const subject = fc.string({ unit: fc.constantFrom(..."a1. \n\r\v\u0085\u00a0\u2028\u3000\ufeffé😀"), maxLength: 3 });
  const holds = (pieces, value) => {
    const source = `^(${pieces.join("")})$`;
    expect(compilePattern(source)).not.toBeInstanceOf(RegExp);
    expect(compilePattern(source).test(value)).toBe(new RegExp(source, "u").test(value));
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 3 }), subject, holds), { ...RUNS, numRuns: 2000 });
});
