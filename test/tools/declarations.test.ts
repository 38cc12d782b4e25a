import { type } from "arktype";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { openGate, recordingTool } from "../support/gates.js";
import { fields, gateWith } from "./support.js";

const NUMBER = { type: "number" };

async function declaredInput(input) {
  return (await gateWith({ input })).gate.declarations("anthropic")[0].input_schema;
}

test.each([
  ["zod", z.object({ amount: z.number() })],
  ["valibot", v.object({ amount: v.number() })],
  ["arktype", type({ amount: "number" })],
  ["JSON Schema", fields({ amount: NUMBER }, { required: ["amount"] })],
])("%s is declared in each format", async (_name, input) => {
  const { gate } = await gateWith({ description: "Pays", input, output: input });
  const named = { name: "pay", description: "Pays" };
  const schema = fields({ amount: NUMBER }, { required: ["amount"] });
  expect(gate.declarations("openai")).toEqual([{ type: "function", function: { ...named, parameters: schema } }]);
  expect(gate.declarations("anthropic")).toEqual([{ ...named, input_schema: schema }]);
  expect(gate.declarations("gemini")).toEqual([{ ...named, parametersJsonSchema: schema }]);
  expect(gate.declarations("mcp")).toMatchObject([{ ...named, inputSchema: schema, outputSchema: schema }]);
});

test.each([
  [1, { readOnlyHint: true }],
  [2, { readOnlyHint: false, destructiveHint: false }],
  [3, { readOnlyHint: false, destructiveHint: true }],
])("tier %i sets MCP's hints", async (tier, annotations) => {
  expect((await gateWith({ tier })).gate.declarations("mcp")[0].annotations).toEqual(annotations);
});

test("aliases are distinct and valid, and each calls its own tool", async () => {
  const names = ["stock.move", "stock_move", "stock/move", "x".repeat(70), "x".repeat(71), "2fa", "查询", "删除"];
  const gate = await openGate({
    tools: names.map((name) => recordingTool({ name, tier: 1, execute: () => name }).tool),
  });
  for (const [format, valid] of [
    ["anthropic", /^[A-Za-z_][\w-]{0,63}$/],
    ["mcp", /^[\w.-]{1,128}$/],
  ]) {
    const reached = [];
    for (const { name } of gate.declarations(format)) {
      expect(name).toMatch(valid);
      reached.push((await gate.propose({ session: "s", tool: name, args: { to: "a", amount: 1 } })).result);
    }
    expect(reached).toEqual(names);
  }
});

test("the policy sees a tool's own name when it is called by its alias", async () => {
  const policy = { allowlist: ["stock.move"], rules: [{ name: "frozen", tool: "stock.move", then: "deny" }] };
  const { gate, call } = await gateWith({ name: "stock.move" }, { policy });
  const [{ name }] = gate.declarations("gemini");
  expect(await call({ to: "a", amount: 1 }, { tool: name })).toMatchObject({ status: "denied", rule: "frozen" });
});

test("tools outside the allowlist are left out", async () => {
  expect((await gateWith({}, { policy: { allowlist: ["get_*"] } })).gate.declarations("openai")).toEqual([]);
});

test("an unknown format is the programmer's mistake", async () => {
  const { gate } = await gateWith({});
  expect(() => gate.declarations("claude")).toThrow(expect.objectContaining({ code: "invalid_usage" }));
});

test("changing a declaration changes no later one", async () => {
  const { gate } = await gateWith({});
  gate.declarations("gemini")[0].parametersJsonSchema.required.pop();
  expect(gate.declarations("gemini")[0].parametersJsonSchema.required).toEqual(["to", "amount"]);
});

test("a union at the top becomes one object", async () => {
  const input = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("card"), amount: z.number(), cvc: z.number() }),
    z.object({ kind: z.literal("cash"), amount: z.number() }),
  ]);
  const kind = { anyOf: ["card", "cash"].map((name) => ({ type: "string", const: name })) };
  const required = ["kind", "amount"];
  expect(await declaredInput(input)).toEqual(fields({ kind, amount: NUMBER, cvc: NUMBER }, { required }));
});

test("references still resolve once the top is flattened", async () => {
  const input = { anyOf: [fields({ a: NUMBER }), fields({ b: { $ref: "#/anyOf/0/properties/a" } })] };
  const declared = await declaredInput(input);
  expect(declared).not.toHaveProperty("anyOf");
  const { call } = await gateWith({ input: declared });
  expect([(await call({ b: 1 })).status, (await call({ b: "x" })).status]).toEqual(["executed", "invalid"]);
});

test("the top has properties, lists have items, and tuples are written for 2020-12", async () => {
  expect(await declaredInput({})).toEqual(fields({}));
  expect(await declaredInput(fields({ items: { type: "array" }, pair: { type: "array", items: [NUMBER] } }))).toEqual(
    fields({ items: { type: "array", items: {} }, pair: { type: "array", prefixItems: [NUMBER], items: {} } }),
  );
});

test("a list's length is declared in words, and still checked", async () => {
  const pair = { type: "array", description: "A point.", prefixItems: [NUMBER, NUMBER], items: false, minItems: 2 };
  const { gate, call } = await gateWith({ input: fields({ pair }) });
  expect(gate.declarations("gemini")[0].parametersJsonSchema.properties.pair).toEqual({
    type: "array",
    description: "A point.\nNumber of items: at least 2, at most 2.",
    prefixItems: [NUMBER, NUMBER],
    items: {},
  });
  expect((await call({ pair: [1, 2, 3] })).status).toBe("invalid");
});

test.each([
  ["#/definitions/a%20b", { definitions: { "a b": NUMBER } }],
  ["#/$defs/x/properties/a", { $defs: { x: fields({ a: NUMBER }) } }],
  ["#/$defs/x", { $defs: { x: { $ref: "#/definitions/x" } }, definitions: { x: NUMBER } }],
  ["#count", { $defs: { x: { $anchor: "count", ...NUMBER } } }],
  ["Count", { $defs: { x: { $id: "Count", ...NUMBER } } }],
])("the reference %s is declared as one into $defs", async ($ref, more) => {
  const declared = await declaredInput(fields({ b: { $ref } }, more));
  expect(declared.properties.b.$ref).toMatch(/^#\/\$defs\/\w+$/);
  const { call } = await gateWith({ input: declared });
  expect([(await call({ b: 1 })).status, (await call({ b: "x" })).status]).toEqual(["executed", "invalid"]);
});
