import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canonical } from "../../src/util/digest.js";
import { openGate, recordingTool } from "../support/gates.js";
import { sharedData } from "../support/shared.js";

/** A value with every field that the schema names. */
function exampleOf(schema) {
  const choice = schema.oneOf?.[0] ?? schema.anyOf?.[0];
  if (choice && !schema.properties) return exampleOf(choice);
  if (schema.enum || "const" in schema) return schema.enum?.[0] ?? schema.const;
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([key, each]) => [key, exampleOf(each)]));
    case "array":
      return [exampleOf(schema.items ?? {})];
    case "number":
    case "integer":
      return schema.minimum ?? 1;
    case "boolean":
      return true;
    default:
      return "text";
  }
}

test("all 117 tools of GitHub's MCP server load, are declared, and take a call", async (context) => {
  const lines = readFileSync(sharedData(context, "github-mcp/tools.jsonl"), "utf8").trim().split("\n");
  expect(lines).toHaveLength(117);
  const warnings = [];
  const gate = await openGate({ onWarning: (message) => warnings.push(message) });

  // Some are variants of one tool, under one name, so each gets a session of its own.
  for (const { file: session, tool: listed } of lines.map((line) => JSON.parse(line))) {
    const { name, description, inputSchema: input } = listed;
    const { tool, effects } = recordingTool({ name, description, input, tier: 1 });
    gate.addTools([tool], { session });
    expect(gate.declarations("mcp", { session })).toMatchObject([{ name, inputSchema: input }]);
    for (const format of ["openai", "anthropic", "gemini"]) {
      expect(gate.declarations(format, { session })).toHaveLength(1);
    }
    const args = exampleOf(input);
    expect((await gate.propose({ session, tool: name, args: JSON.stringify(args) })).message).toBe(`${name} ran.`);
    expect(effects).toMatchObject([args]);
    if (input.required?.length) expect((await gate.propose({ session, tool: name })).status).toBe("invalid");
  }
  expect(warnings).toEqual([]);
});

test("the RFC 8785 vectors pass", (context) => {
  const folder = sharedData(context, "rfc8785");
  const names = readdirSync(join(folder, "input"));
  expect(names).toHaveLength(6);
  for (const name of names) {
    const [input, output] = ["input", "output"].map((side) => readFileSync(join(folder, side, name), "utf8"));
    expect(canonical(JSON.parse(input)), name).toBe(output);
  }
});
