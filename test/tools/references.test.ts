import { describe, expect, test } from "vitest";
import { likelyPaths } from "../../src/mcp/likely-paths.js";
import { fields, gateWith } from "./support.js";

const count = { type: "integer" };
const secret = { type: "string", writeOnly: true };
const file = (more, pin = secret) => fields({ path: { type: "string" }, count, pin }, more);
// The root has a `pin` of its own, which a pointer inside a part with an `$id` does not mean.
const embedded = file({ $id: "https://example.com/file", $defs: { pin: secret } }, { $ref: "#/$defs/pin" });

describe.each([
  ["a pointer", "#/$defs/file", file()],
  ["an anchor", "#file", file({ $anchor: "file" })],
  ["draft-07's anchor", "#file", file({ $id: "#file" })],
  ["an $id", "https://example.com/file", embedded],
  ["a pointer to a part with an $id", "#/$defs/file", embedded],
  ["an $id and a pointer", "urn:x:all#/$defs/file", { $id: "urn:x:all", $defs: { file: file() } }],
])("a field behind %s", (_how, $ref, target) => {
  const input = fields({ a: { $ref } }, { $defs: { file: target, pin: count } });

  test("is repaired, masked and checked for undeclared keys", async () => {
    const { gate, call, effects } = await gateWith({ input });
    const { actionId } = await call({ a: { count: "2", pin: "hunter22" } });
    expect(effects).toEqual([{ a: { count: 2, pin: "hunter22" } }]);
    expect((await gate.get(actionId)).args).toEqual({ a: { count: 2, pin: "[masked]" } });
    expect((await call({ a: { cuont: 2 } })).message).toContain('Did you mean "count"?');
  });

  test("is declared to a model as it is", async () => {
    const { gate } = await gateWith({ input });
    const { call } = await gateWith({ input: gate.declarations("anthropic")[0].input_schema, coerce: false });
    expect((await call({ a: { pin: "text" } })).status).toBe("executed");
    expect((await call({ a: { pin: 1 } })).status).toBe("invalid");
  });

  test("is taken for a path, behind MCP", () => {
    expect(likelyPaths({ name: "read", inputSchema: input })).toEqual(["a.path"]);
  });
});
