// Inputs that once took exponential or quadratic work. None is timed: on such code they hang, or fail their assertions.
import { Ajv2020 } from "ajv/dist/2020.js";
import { scope } from "arktype";
import fc from "fast-check";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { restoreMasked } from "../../src/core/sensitive.js";
import { fileTools } from "../../src/index.js";
import { compileJsonSchema } from "../../src/schema/json-schema.js";
import { Shape } from "../../src/schema/shape.js";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { startProgram } from "../support/processes.js";
import { fields, gateWith } from "./support.js";

const OPS = ["and", "or", "not"];
const FILTER = { $ref: "#/$defs/filter" };
const LIST = { type: "array", items: FILTER };

function jsonFilter(keyword, propertiesOf, rest = {}) {
  const branches = OPS.map((op) => fields(propertiesOf({ const: op }), { required: ["op", "of"] }));
  const leaf = fields({ equals: { type: "number" } }, { required: ["equals"] });
  return fields({ filter: FILTER }, { $defs: { filter: { [keyword]: [...branches, leaf], ...rest } } });
}

function zodFilter(entriesOf) {
  const filter = z.lazy(() =>
    z.union([
      ...OPS.map((op) => z.object(entriesOf(z.literal(op), z.array(filter)))),
      z.object({ equals: z.number() }),
    ]),
  );
  return z.object({ filter });
}

function valibotFilter(entriesOf) {
  const filter = v.lazy(() =>
    v.union([
      ...OPS.map((op) => v.object(entriesOf(v.literal(op), v.array(filter)))),
      v.object({ equals: v.number() }),
    ]),
  );
  return v.object({ filter });
}

const tagFirst = (op, of = LIST) => ({ op, of });
const tagLast = (op, of = LIST) => ({ of, op });

function nest(leaf, depth = 24) {
  return depth === 0 ? leaf : { op: "not", of: [nest(leaf, depth - 1)] };
}

describe("a recursive union, 24 deep", () => {
  const arktype = scope({
    input: { filter: "filter" },
    filter: "and | or | not | leaf",
    ...Object.fromEntries(OPS.map((op) => [op, { op: `'${op}'`, of: "filter[]" }])),
    leaf: { equals: "number" },
  }).export().input;

  test.each([
    ["anyOf", jsonFilter("anyOf", tagFirst)],
    ["anyOf, with the tag last", jsonFilter("anyOf", tagLast)],
    ["oneOf", jsonFilter("oneOf", tagLast)],
    ["unevaluatedProperties", jsonFilter("anyOf", tagLast, { unevaluatedProperties: false })],
    ["draft-07", { ...jsonFilter("anyOf", tagLast), $schema: "http://json-schema.org/draft-07/schema#" }],
    ["zod", zodFilter(tagFirst)],
    ["zod, with the tag last", zodFilter(tagLast)],
    ["valibot", valibotFilter(tagFirst)],
    ["arktype", arktype],
  ])("%s: runs, is repaired, and names a wrong leaf", async (name, input) => {
    const { call, effects } = await gateWith({ input });
    await call({ filter: nest({ equals: 1 }) });
    await call({ filter: nest({ equals: "2" }) });
    expect(effects).toEqual([{ filter: nest({ equals: 1 }) }, { filter: nest({ equals: 2 }) }]);
    const { status, message } = await call({ filter: nest({ equals: true }) });
    expect(status).toBe("invalid");
    // Arktype words a failed union itself, from the outside in.
    if (name !== "arktype") expect(message).toContain(`filter${".of[0]".repeat(24)}`);
    expect(message).toMatch(/equals[^.]* number/);
  });

  test("a wrong tag is told the right ones", async () => {
    const { call } = await gateWith({ input: jsonFilter("anyOf", tagLast) });
    expect((await call({ filter: nest({ op: "xor", of: [] }, 2) })).message).toContain(
      'filter.of[0].of[0]: fits none of its allowed forms: op must be "and"; or op must be "or"; or op must be "not"; or equals is required.',
    );
  });

  test("a library that cannot check it in linear time is stopped, and the mend is named", async () => {
    const { call } = await gateWith({ input: valibotFilter(tagLast) });
    expect((await call({ filter: nest({ equals: 1 }, 3) })).status).toBe("executed");
    expect(await call({ filter: nest({ equals: 1 }) })).toMatchObject({
      status: "invalid",
      message: expect.stringContaining("discriminated union"),
    });
  });

  test("a check of the user's own that compares every pair of items is not stopped", async () => {
    const isDistinct = (rows) => rows.every((row, index) => rows.findIndex(({ id }) => id === row.id) === index);
    const input = zodFilter(tagFirst).extend({ rows: z.array(z.object({ id: z.number() })).refine(isDistinct) });
    const rows = Array.from({ length: 500 }, (_, id) => ({ id }));
    expect((await (await gateWith({ input })).call({ filter: nest({ equals: 1 }, 3), rows })).status).toBe("executed");
  });

  test.each([
    ["JSON Schema", jsonFilter("anyOf", tagLast)],
    ["valibot", valibotFilter(tagFirst)],
  ])("%s: checks a result", async (_name, output) => {
    const { call } = await gateWith({ input: { type: "object" }, output, execute: (leaf) => ({ filter: nest(leaf) }) });
    expect((await call({ equals: 1 })).result).toEqual({ filter: nest({ equals: 1 }) });
    expect((await call({ equals: true })).code).toBe("invalid_output");
  });

  test("is edited by an approver, read again at the claim, and has its secrets masked", async () => {
    const input = jsonFilter("anyOf", tagLast, { properties: { token: { type: "string", writeOnly: true } } });
    const { gate, call, effects } = await gateWith({ input, tier: 4 });
    const { actionId } = await call({ filter: nest({ equals: 1, token: "hunter2" }) });
    expect(JSON.stringify(await gate.get(actionId))).not.toContain("hunter2");
    await gate.approve(actionId, { by: "lead", args: { filter: nest({ equals: 2, token: "[masked]" }) } });
    expect(effects).toEqual([{ filter: nest({ equals: 2, token: "hunter2" }) }]);
  });
});

describe("references that multiply", () => {
  const chain = (leaf, depth = 40) => (depth === 0 ? leaf : { next: chain(leaf, depth - 1) });

  test("allOf applies one schema twice at each level", async () => {
    const part = fields({ next: { $ref: "#" }, size: { type: "number" } });
    const { call, effects } = await gateWith({ input: { allOf: [part, part] } });
    await call(chain({ size: "1" }));
    expect(effects).toEqual([chain({ size: 1 })]);
    expect((await call(chain({ size: true }))).message).toContain(".next.size: must be number.");
  });

  test.each(["allOf", "anyOf"])("each of 40 definitions names the next twice, in %s", async (keyword) => {
    const link = (index) => ({ $ref: `#/$defs/${index}` });
    const links = Array.from({ length: 40 }, (_, index) => ({ [keyword]: [link(index + 1), link(index + 1)] }));
    const input = fields({ size: link(0) }, { $defs: { ...links, 40: { type: "number" } } });
    const { call } = await gateWith({ input });
    expect((await call({ size: 1 })).status).toBe("executed");
    expect((await call({ size: true })).message).toContain("size: ");
  });

  test("a schema that names itself in place is refused, and does not hang", async () => {
    const self = { $ref: "#" };
    const { call } = await gateWith({ input: fields({}, { allOf: [self, self, self], if: self, else: self }) });
    expect((await call({ a: 1 })).status).toBe("invalid");
  });

  test("keys that a model chooses lead to shapes that are already known", () => {
    const shape = Shape.of({ type: "object", additionalProperties: { $ref: "#" } });
    expect(shape.child("a").child("b").child("c")).toBe(shape.child("d"));
  });

  test("remembering answers and dropping errors changes no verdict", () => {
    const ref = fc.constantFrom({ $ref: "#/$defs/a" }, { $ref: "#/$defs/b" });
    const simple = fc.constantFrom(true, false, { type: "number" }, { required: ["x"] }, { maxItems: 1 }, { const: 1 });
    const inner = fc.oneof(ref, ref, simple, fc.constantFrom({ uniqueItems: true }, { enum: [[], { x: 1 }, "a"] }));
    const descending = fc.record(
      {
        properties: fc.dictionary(fc.constantFrom("x", "y"), inner, { noNullPrototype: true }),
        items: inner,
        contains: inner,
        additionalProperties: inner,
      },
      { requiredKeys: [], noNullPrototype: true },
    );
    const several = fc.array(fc.oneof(descending, descending, simple), { minLength: 1, maxLength: 3 });
    const definition = fc.record(
      { anyOf: several, oneOf: several, allOf: several, not: descending, unevaluatedProperties: inner },
      { requiredKeys: [], noNullPrototype: true },
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(1, "a"),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom("x", "y", "z"), tie("value"), { noNullPrototype: true }),
        fc.array(fc.constantFrom(1, "a"), { minLength: 25, maxLength: 25 }),
      ),
    }));
    const plain = new Ajv2020({ strict: false, allErrors: true });
    const verdicts = new Set();
    const agrees = (a, b, values) => {
      const schema = { $ref: "#/$defs/a", $defs: { a, b } };
      const [ours, theirs] = [compileJsonSchema(schema), plain.compile(schema)];
      for (const each of values) {
        verdicts.add(theirs(each));
        expect(ours(each).length === 0).toBe(theirs(each));
      }
    };
    const values = fc.array(value, { minLength: 30, maxLength: 30 });
    fc.assert(fc.property(definition, definition, values, agrees), { seed: 4127, numRuns: 15 });
    expect(verdicts.size).toBe(2);
  });
});

describe("many values", () => {
  const numbers = fields({ list: { type: "array", items: { type: "number" } } });
  const ones = (count) => `[${'"1",'.repeat(count - 1)}"1"]`;

  test.each([
    ["text", `{"list":${ones(1_000_000)}}`],
    ["an object", { list: Array(100_000).fill(1) }],
    ["text inside text", { list: `[${"1,".repeat(100_000)}1]` }],
    ["several texts that are each within it", { list: `[${"1,".repeat(60_000)}1]`, more: `[${"1,".repeat(60_000)}1]` }],
  ])("past the limit, as %s, are refused and not stored", async (_form, args) => {
    const { gate, call } = await gateWith({ input: fields({ ...numbers.properties, more: { type: "array" } }) });
    const { status, message, actionId } = await call(args);
    expect(status).toBe("invalid");
    expect(message).toContain("over the limit of 100000 values. Send fewer");
    expect(JSON.stringify(await gate.get(actionId)).length).toBeLessThan(5000);
  });

  test("the limit is exact, and holds for an edit", async () => {
    const { gate, call } = await gateWith({ input: numbers, tier: 4 }, { policy: { bounds: { argsValues: 5 } } });
    for (const form of [(args) => args, JSON.stringify]) {
      const { status, actionId } = await call(form({ list: [1, 2, 3] }));
      expect(status).toBe("pending");
      expect((await call(form({ list: [1, 2, 3, 4] }))).status).toBe("invalid");
      const edit = gate.approve(actionId, { by: "lead", args: form({ list: [1, 2, 3, 4] }) });
      await expect(edit).rejects.toThrow("limit of 5 values");
    }
  });

  test("defaults cannot multiply them", async () => {
    const row = z.object({ a: z.number().default(1), b: z.number().default(2), c: z.number().default(3) });
    const input = z.object({ rows: z.array(row) });
    const { call } = await gateWith({ input }, { policy: { bounds: { argsValues: 100 } } });
    expect((await call({ rows: Array(40).fill({}) })).status).toBe("executed");
    expect((await call({ rows: Array(90).fill({}) })).message).toContain("With their defaults");
  });

  test("repairs past the twentieth are counted", async () => {
    const { gate, call, effects } = await gateWith({ input: numbers });
    const { repairs } = await gate.get((await call(`{"list":${ones(5000)}}`)).actionId);
    expect(effects).toEqual([{ list: Array(5000).fill(1) }]);
    expect(repairs.slice(19)).toEqual([
      { path: "list[19]", repair: "number" },
      { path: "list[20]", repair: "number", more: 4979 },
    ]);
  });

  test("each item's errors do not pile up", () => {
    const row = { required: ["a"], properties: { rows: { $ref: "#" } } };
    const problemsIn = compileJsonSchema({ items: { $ref: "#/$defs/row" }, $defs: { row } });
    expect(problemsIn(Array.from({ length: 99_000 }, () => ({})))).toHaveLength(20);
  });

  test.each([
    ["zod", (check) => z.object({ rows: z.array(z.object(check(z.number()))) })],
    ["valibot", (check) => v.object({ rows: v.array(v.object(check(v.number()))) })],
  ])("%s is not left to list millions of issues", async (_name, inputOf) => {
    const input = inputOf((number) => Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`f${n}`, number])));
    const { message } = await (await gateWith({ input })).call({ rows: Array(99_000).fill({}) });
    expect(message).toContain("invalid. rows[0].f0: is required. Correct them");
  });

  test("zod is not left to copy each failed check at each level of a tree", async () => {
    let checks = 0;
    const name = z
      .string()
      .min(2)
      .refine(() => ++checks);
    const tree = z.object({ op: name, of: z.array(z.lazy(() => tree)).optional() });
    const { message } = await (await gateWith({ input: tree })).call(
      nest({ op: "or", of: Array(5000).fill({ op: "" }) }),
    );
    expect(message).toContain("op: must not have fewer than 2 characters.");
    expect(checks).toBe(0);
  });

  test("a long list that was reordered keeps its secrets", () => {
    const cards = Array.from({ length: 20_000 }, (_, id) => ({ id, pin: `pin-${id}` }));
    const edited = { cards: cards.map(({ id }) => ({ id, pin: "[masked]" })).reverse() };
    expect(restoreMasked(edited, { cards }, ["cards.pin"]).cards[0]).toEqual(cards.at(-1));
  });
});

describe("a preview", () => {
  test.each([
    ["bytes", () => "a".repeat(3_000_000), "2097152 bytes"],
    ["values", () => ({ summary: "Rows", details: Array(300_000).fill(1) }), "262144 values"],
  ])("with too many %s denies the call, and is not stored", async (_unit, preview, limit) => {
    const { gate, call } = await gateWith({ input: { type: "object" }, tier: 4, preview });
    const { status, code, message, actionId } = await call({});
    expect([status, code]).toEqual(["denied", "preview_failed"]);
    expect(message).toContain(`over the limit of ${limit}. Have the tool show less, or raise bounds.previewBytes`);
    expect(JSON.stringify(await gate.get(actionId)).length).toBeLessThan(5000);
  });

  test("that an edit would take past the limit refuses the edit", async () => {
    const tool = { input: { type: "object" }, tier: 4, preview: ({ size }) => "a".repeat(size) };
    const { gate, call } = await gateWith(tool, { policy: { bounds: { previewBytes: 100 } } });
    const { actionId } = await call({ size: 50 });
    await expect(gate.approve(actionId, { by: "lead", args: { size: 100 } })).rejects.toThrow("100 bytes");
  });

  test("of a ready file tool is within the limit, even if each character of its diff needs an escape", async () => {
    const workspace = scratch();
    const gate = await openGate({ tools: fileTools(), policy: { workspace, rules: [{ then: "ask" }] } });
    const args = { path: "a.txt", content: "\u0001".repeat(199_000) };
    const { status, actionId } = await gate.propose({ session: "s", tool: "write_file", args });
    expect(status).toBe("pending");
    expect((await gate.get(actionId)).preview.details.diff).toContain(args.content);
  });
});

test("the schemas of removed tools are freed", async () => {
  const { ended } = startProgram(`
    const { setFlagsFromString } = await import("node:v8");
    setFlagsFromString("--expose-gc");
    const collect = (await import("node:vm")).runInNewContext("gc");
    const gate = await createGate({ store: ":memory:", policy: {} });
    for (let n = 0; n < 100; n += 1) {
      const choices = Array.from({ length: 500 }, (_, index) => (n + "-" + index).padEnd(1000));
      const input = { type: "object", properties: { choice: { enum: choices } } };
      const remove = gate.addTools([defineTool({ name: "pick", input, tier: 1, execute() {} })], { session: "s" });
      if (gate.declarations("mcp", { session: "s" }).length !== 1) process.exit(1);
      remove();
    }
    collect();
    console.log(process.memoryUsage().heapUsed);
    await gate.close();
  `);
  const { code, output } = await ended;
  expect(code).toBe(0);
  // Their text alone is 50 MB.
  expect(Number(output)).toBeLessThan(50_000_000);
});

test("a schema may refer to its draft's own", () => {
  const problemsIn = compileJsonSchema(fields({ schema: { $ref: "https://json-schema.org/draft/2020-12/schema" } }));
  expect(problemsIn({ schema: { type: "string" } })).toEqual([]);
  expect(problemsIn({ schema: { minimum: "1" } })).toEqual([
    { path: ["schema", "minimum"], message: "must be number" },
  ]);
});

test("an action that was held before the limits were lowered still runs", async () => {
  const tool = { input: { type: "object" }, tier: 4, preview: ({ list }) => ({ summary: "Rows", details: list }) };
  const store = ledgerPath();
  const args = { list: Array(100).fill(1) };
  const { actionId } = await (await gateWith(tool, { store })).call(args);
  const { gate, effects } = await gateWith(tool, { store, policy: { bounds: { argsValues: 10, previewBytes: 50 } } });
  expect((await gate.approve(actionId, { by: "lead" })).status).toBe("executed");
  expect(effects).toEqual([args]);
});
