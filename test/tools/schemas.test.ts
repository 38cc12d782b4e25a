import { type } from "arktype";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { openGate, recordingTool } from "../support/gates.js";
import { fields, gateWith } from "./support.js";

describe("defaults and transforms", () => {
  const toCents = (amount) => amount * 100;

  test.each([
    ["zod", z.object({ amount: z.number().transform(toCents) })],
    ["valibot", v.object({ amount: v.pipe(v.number(), v.transform(toCents)) })],
    ["arktype", type({ amount: type("number").pipe(toCents) })],
  ])("%s: a held call is transformed once", async (_name, input) => {
    const { gate, call, effects } = await gateWith({ input, tier: 4 });
    const { actionId } = await call({ amount: "2" });
    expect((await gate.get(actionId)).args).toEqual({ amount: 200 });
    await gate.approve(actionId, { by: "lead" });
    expect(effects).toEqual([{ amount: 200 }]);
  });

  test.each([
    ["alone", z.number()],
    ["beside a transform", z.number().transform(toCents)],
  ])("a generated default %s is the one that was approved", async (_what, amount) => {
    const input = z.object({ id: z.string().default(() => crypto.randomUUID()), amount });
    const { gate, call, effects } = await gateWith({ input, tier: 4 });
    const { actionId } = await call({ amount: 2 });
    const { args } = await gate.get(actionId);
    await gate.approve(actionId, { by: "lead" });
    expect(effects).toEqual([args]);
  });

  test("a value that JSON cannot carry reaches the tool, and its input is recorded for it", async () => {
    const input = z.object({
      row: z.string().transform(BigInt),
      due: z.string().transform((text) => new Date(text)),
      amount: z.number().transform(toCents),
    });
    const { gate, call, effects } = await gateWith({ input, tier: 4 });
    const { actionId } = await call({ row: "1234567890123456781", due: "1970-01-01", amount: 2 });
    const { args } = await gate.get(actionId);
    expect(args).toEqual({ row: "1234567890123456781", due: "1970-01-01T00:00:00.000Z", amount: 200 });
    await gate.approve(actionId, { by: "lead" });
    expect(effects).toEqual([{ row: 1234567890123456781n, due: new Date(0), amount: 200 }]);
  });

  test("a generated default is not declared, and a fixed one is", async () => {
    const input = z.object({ id: z.string().default(() => crypto.randomUUID()), unit: z.string().default("kg") });
    const [{ input_schema }] = (await gateWith({ input })).gate.declarations("anthropic");
    expect(input_schema.properties).toEqual({ id: { type: "string" }, unit: { type: "string", default: "kg" } });
  });

  test("a value that a preprocessor accepts is not repaired along with the others", async () => {
    const tags = z.preprocess((text) => String(text).split(","), z.array(z.string()));
    const { call, effects } = await gateWith({ input: z.object({ tags, sizes: z.array(z.number()) }) });
    await call({ tags: "[1]", sizes: Array(1000).fill("1") });
    expect(effects).toEqual([{ tags: ["[1]"], sizes: Array(1000).fill(1) }]);
  });

  test("a transform that throws makes the call invalid", async () => {
    const { call } = await gateWith({ input: z.object({ row: z.string().transform(BigInt) }) });
    expect((await call({ row: "abc" })).status).toBe("invalid");
  });

  test("an asynchronous check is awaited", async () => {
    const input = z.object({ to: z.string().refine(async (to) => to === "known", "is not an account") });
    const { call } = await gateWith({ input });
    expect((await call({ to: "other" })).message).toContain("to: is not an account.");
  });

  test("a default that its own schema refuses is left out", async () => {
    const { call, effects } = await gateWith({ input: fields({ page: { type: "number", minimum: 1, default: 0 } }) });
    await call({});
    expect(effects).toEqual([{}]);
  });

  test("a tool that alters its arguments alters neither the record nor the caller's object", async () => {
    const { gate, call } = await gateWith({ input: { type: "object" }, execute: (args) => args.list.push(2) });
    const args = { list: [1] };
    const { actionId } = await call(args);
    expect([args, (await gate.get(actionId)).args]).toEqual([{ list: [1] }, { list: [1] }]);
  });
});

describe("unions and references", () => {
  const tree = z.object({ size: z.number(), parts: z.array(z.lazy(() => tree)).optional() });

  test.each([
    ["zod", tree],
    ["JSON Schema", z.toJSONSchema(tree, { io: "input" })],
  ])("%s: a schema may refer to itself", async (_name, input) => {
    const { call, effects } = await gateWith({ input });
    await call({ size: 1, parts: [{ size: "2" }] });
    expect(effects).toEqual([{ size: 1, parts: [{ size: 2 }] }]);
    expect((await call({ size: 1, parts: [{ size: 2, x: 1 }] })).message).toContain("parts[0].x: is not a field");
  });

  test("the chosen branch leads repairs and declares the keys", async () => {
    const input = z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("count"), value: z.number(), unit: z.string().optional() }),
      z.object({ kind: z.literal("label"), value: z.string() }),
    ]);
    const { call, effects } = await gateWith({ input });
    await call({ kind: "count", value: "1" });
    await call({ kind: "label", value: "1" });
    expect(effects.map(({ value }) => value)).toEqual([1, "1"]);
    expect((await call({ kind: "label", value: "1", unit: "kg" })).message).toContain("unit: is not a field");
  });

  test.each([
    ["zod", z.object({ top: z.union([z.number(), z.literal("all")]) })],
    ["JSON Schema", fields({ top: { anyOf: [{ type: "number" }, { const: "all" }] } })],
  ])("%s: a failed choice names its alternatives", async (_name, input) => {
    const { call, effects } = await gateWith({ input });
    expect((await call({ top: "some" })).message).toMatch(/top: [^.]*number[^.]* or [^.]*"all"\./);
    await call({ top: "5" });
    expect(effects).toEqual([{ top: 5 }]);
  });

  test("a repaired tag lets its branch be repaired", async () => {
    const input = v.variant("version", [
      v.object({ version: v.literal(1), size: v.number() }),
      v.object({ version: v.literal(2) }),
    ]);
    const { call, effects } = await gateWith({ input });
    await call({ version: "1", size: "2" });
    expect(effects).toEqual([{ version: 1, size: 2 }]);
  });

  test("a nullable field's fault is not blamed on its type", async () => {
    const input = fields({ code: { anyOf: [{ type: "string", maxLength: 2 }, { type: "null" }] } });
    const { message } = await (await gateWith({ input })).call({ code: "abc" });
    expect(message).toContain("code: must not have more than 2 characters.");
    expect(message).not.toContain("null");
  });

  test.each([
    ["a draft-07 tuple", { items: [{ type: "string" }, { type: "number" }], additionalItems: { type: "boolean" } }],
    ["a 2020-12 tuple", { prefixItems: [{ type: "string" }, { type: "number" }], items: { type: "boolean" } }],
  ])("%s needs no $schema", async (_what, tuple) => {
    const { call, effects } = await gateWith({ input: fields({ row: { type: "array", ...tuple } }) });
    await call({ row: ["1", "2", "true", "false"] });
    expect(effects).toEqual([{ row: ["1", 2, true, false] }]);
  });

  test.each([
    ["additionalProperties", fields({}, { additionalProperties: true })],
    ["patternProperties", fields({}, { patternProperties: { "^x": {} } })],
    ["allOf", { allOf: [fields({}), fields({ x: {} })] }],
    ["a loose object", z.looseObject({})],
    ["a record", z.record(z.string(), z.number())],
  ])("a key is declared by %s", async (_what, input) => {
    expect((await (await gateWith({ input })).call({ x: 1 })).status).toBe("executed");
  });
});

describe("keywords", () => {
  const distinct = Array.from({ length: 49_000 }, (_, index) => ({ index }));

  test.each([
    ["a pattern that backtracks", { pattern: "^(a+)+$" }, "aaa", `${"a".repeat(5000)}!`],
    ["the same with a class", { pattern: "^([\\s\\S]+)+!$" }, "a\n😀!", "a".repeat(5000)],
    ["lookahead", { pattern: "^(?!admin)\\w+$" }, "user", "admin"],
    ["Unicode spaces", { pattern: "\\S" }, "字", "\u3000\u00a0"],
    ["an escaped surrogate pair", { pattern: "^\\uD83D\\uDE00$" }, "😀", "x"],
    ["a needless escape", { pattern: "^a\\_b$" }, "a_b", "ab"],
    ["multipleOf", { multipleOf: 0.01 }, 123456789.07, 1e-10],
    ["uniqueItems", { uniqueItems: true }, distinct, [{ toString: 1 }, { toString: 1 }]],
    ["enum", { enum: [{ a: 1, b: 2 }] }, { b: 2, a: 1 }, { valueOf: 1 }],
    ["a date", { format: "date" }, "2028-02-29", "2027-02-29"],
    ["a URL", { format: "url" }, "https://example.com/a?b", `http://${":".repeat(500_000)}`],
  ])("%s", async (_what, value, good, bad) => {
    const { call } = await gateWith({ input: fields({ value }) });
    expect((await call({ value: good })).status).toBe("executed");
    expect(await call({ value: bad })).toMatchObject({ status: "invalid", message: expect.stringMatching(/value: /) });
  });

  test.each([
    ["zod", z.object({ constructor: z.string().optional() })],
    ["valibot", v.object({ constructor: v.optional(v.string()) })],
    ["JSON Schema", fields({ constructor: { type: "string" } })],
  ])("%s: a field may be named constructor", async (_name, input) => {
    const { call, effects } = await gateWith({ input });
    await call({});
    await call({ constructor: "Ferrari" });
    expect(effects.map(Object.entries)).toEqual([[], [["constructor", "Ferrari"]]]);
  });
});

describe("a schema that cannot compile", () => {
  test.each([
    ["an unknown type", { input: { type: "objekt" } }],
    ["a dangling reference", { input: fields({ a: { $ref: "#/$defs/none" } }) }],
    ["a broken pattern", { input: fields({ a: { pattern: "(" } }) }],
    ["$async", { input: { $async: true, type: "object" } }],
    ["an input that is no object", { input: z.string() }],
    ["a bad output", { output: { type: "objekt" } }],
  ])("disables only its own tool, loudly: %s", async (_what, schemas) => {
    const broken = recordingTool({ name: "broken", tier: 1, ...schemas });
    const warnings = [];
    const tools = [broken.tool, recordingTool({ tier: 1 }).tool];
    const gate = await openGate({ tools, onWarning: (message) => warnings.push(message) });
    const call = (tool) => gate.propose({ session: "s", tool, args: { to: "a", amount: 1 } });

    expect(await call("broken")).toMatchObject({ status: "denied", message: expect.stringContaining("disabled") });
    expect((await call("pay")).status).toBe("executed");
    expect(gate.declarations("mcp").map(({ name }) => name)).toEqual(["pay"]);
    expect(warnings).toEqual([expect.stringContaining('"broken" is disabled')]);
    expect(broken.effects).toEqual([]);
  });
});

test("a Standard Schema that cannot describe itself still validates, with a warning", async () => {
  const validate = (value) => (value.ok ? { value } : { issues: [{ message: "must be true", path: ["ok"] }] });
  const { call, warnings } = await gateWith({ input: { "~standard": { version: 1, vendor: "own", validate } } });
  expect((await call({ ok: true })).status).toBe("executed");
  expect((await call({})).message).toContain("ok: must be true.");
  expect(warnings).toEqual([expect.stringContaining("cannot describe itself")]);
});
