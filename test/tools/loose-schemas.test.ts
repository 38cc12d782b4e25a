import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createGate, fileTools } from "../../src/index.js";
import { ALLOW } from "../support/calls.js";
import { scratch } from "../support/gates.js";

async function open(tools, policy = {}) {
  const gate = await createGate({ store: ":memory:", policy: { ...ALLOW, ...policy }, tools });
  onTestFinished(() => gate.close());
  return { gate, call: (tool, args) => gate.propose({ session: "s", tool, args }) };
}

const echo = (input) => open([{ name: "echo", tier: 1, coerce: false, input, execute: (args) => args }]);
const text = { type: "string" };

test.each([
  [{ type: "object", properties: {} }, [{ stage: "test" }], ["test"]],
  [{ type: "array", items: { type: "object", properties: [] } }, [[{ stage: 1 }]], [[1]]],
  [{ type: "number", minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false }, [0.1, 5], [0, 6]],
  [{ type: "number", maximum: 5, exclusiveMaximum: true, exclusiveMinimum: true }, [-1], [5]],
  [{ nullable: true }, [null, 1], []],
  [{ nullable: false, enum: ["a"] }, ["a"], [null]],
  [{ nullable: true, enum: ["a"] }, [null, "a"], ["b"]],
  [{ nullable: true, $ref: "#/$defs/text" }, [null, "a"], [1]],
  [{ nullable: true, allOf: [{ $ref: "#/$defs/text" }, { minLength: 2 }] }, [null, "ab"], ["a", 1]],
  [
    { nullable: true, oneOf: [text, { type: "array", items: { $ref: "#/properties/a/oneOf/0" } }] },
    [null, ["a"]],
    [[1]],
  ],
  [{ type: "string", enum: null, format: null, maxLength: null, examples: "a" }, ["b"], [1]],
  [{ const: null }, [null], [1]],
  [{ properties: { b: { ...text, required: true }, c: { required: false } } }, [{ b: "" }], [{ c: 1 }]],
  [{ properties: { nullable: text, required: text }, required: ["required", "required"] }, [{ required: "" }], [{}]],
])("a field of %j is offered, takes %j and refuses %j", async (a, good, bad) => {
  const { gate, call } = await echo({ type: "object", properties: { a }, required: null, $defs: { text } });
  for (const value of good) expect(await call("echo", { a: value })).toMatchObject({ result: { a: value } });
  for (const value of bad) expect((await call("echo", { a: value })).status).toBe("invalid");
  new Ajv2020({ strict: false }).compile(gate.declarations("anthropic")[0].input_schema);
});

test.each([
  ["at the top", { type: "object", properties: {} }],
  ["where zod would drop its keys", z.object({ a: z.object({}) })],
])("an object with no properties stays closed %s", async (_where, input) => {
  expect((await (await echo(input)).call("echo", { a: { stage: "test" } })).status).toBe("invalid");
});

test.each([
  ["NFD", "NFC"],
  ["NFC", "NFD"],
])("a name that is %s on disk is the one meant by %s", async (onDisk, sent) => {
  const workspace = scratch();
  const folder = join(workspace, "résumés".normalize(onDisk));
  const name = "한글.txt".normalize(onDisk);
  mkdirSync(folder);
  writeFileSync(join(folder, name), "old");
  symlinkSync(scratch(), join(folder, "é".normalize(onDisk)));
  const { call } = await open(fileTools(), { workspace });
  const path = "résumés/한글.txt".normalize(sent);

  expect(JSON.stringify((await call("read_file", { path })).result)).toContain("old");
  expect((await call("write_file", { path, content: "new" })).status).toBe("executed");
  expect([readdirSync(workspace).length, readdirSync(folder).length]).toEqual([1, 2]);
  expect(readFileSync(join(folder, name), "utf8")).toBe("new");
  const outside = await call("write_file", { path: "résumés/é/a".normalize(sent), content: "" });
  expect(outside).toMatchObject({ status: "denied", message: expect.stringContaining("outside the workspace") });
});

test("of several names that look alike, only an exact one is taken", async () => {
  const workspace = scratch();
  for (const name of ["e\u0301e\u0301", "\u00e9e\u0301"]) writeFileSync(join(workspace, name), name);
  const { call } = await open(fileTools(), { workspace });
  expect((await call("write_file", { path: "\u00e9\u00e9", content: "" })).message).toContain("Unicode form");
  expect(JSON.stringify((await call("read_file", { path: "\u00e9e\u0301" })).result)).toContain("\u00e9e\u0301");
});
