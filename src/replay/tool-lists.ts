import { CountersignError } from "../util/errors.js";
import { readRecords } from "../util/files/records.js";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { sentence } from "../util/text.js";
import { CLIENT_TOOLS } from "./items.js";
import { ANY_ARGUMENTS, faultOf, permissiveTool, type ToolOutline } from "./outlines.js";
import { BrokenRow } from "./recording.js";

const annotations = new WeakMap<ToolOutline, JsonObject>();

/** An MCP definition's own account of what the tool does. It is no part of the outline, so it changes no verdict. */
export function annotationsOf(outline: ToolOutline): JsonObject | undefined {
  return annotations.get(outline);
}

/** Reads definitions in OpenAI's, Anthropic's, Gemini's or MCP's format, or throws `BrokenRow`. The last of a name wins. */
export function readToolList(definitions: readonly Json[]): ToolOutline[] {
  const outlines = definitions.flatMap(readDefinition);
  return [...new Map(outlines.map((outline) => [outline.name, outline])).values()];
}

function readDefinition(definition: Json): ToolOutline[] {
  if (!isObject(definition)) throw new BrokenRow("a tool must be an object");
  const { type, tools, functionDeclarations } = definition;
  if (Array.isArray(functionDeclarations)) return functionDeclarations.flatMap(readDefinition);
  if (type === "namespace" && Array.isArray(tools)) {
    const inside = tools.map((tool) => (isObject(tool) ? { ...tool, name: `${definition.name}.${tool.name}` } : tool));
    return inside.flatMap(readDefinition);
  }
  const clientTool = CLIENT_TOOLS.find((name) => type === name || type === `${name}_use_preview`);
  if (clientTool) return [permissiveTool(clientTool)];
  const body = definition.function ?? definition.custom ?? definition;
  if (!isObject(body) || typeof body.name !== "string") {
    // Such as `{ "type": "web_search" }`, which the provider runs itself.
    const builtIn = body === definition && typeof type === "string" && type !== "function";
    if (builtIn) return [];
    throw new BrokenRow('a tool has no "name"');
  }
  const input = body.parameters ?? body.input_schema ?? body.inputSchema ?? body.parametersJsonSchema ?? ANY_ARGUMENTS;
  if (!isObject(input)) throw new BrokenRow(`the schema of the tool "${body.name}" must be an object`);
  const outline = {
    name: body.name,
    input,
    ...(typeof body.description === "string" && { description: body.description }),
  };
  const fault = faultOf(outline);
  if (fault !== undefined) throw new BrokenRow(fault);
  if (isObject(body.annotations)) annotations.set(outline, body.annotations);
  return [outline];
}

/** The tools of all the files. A fault throws, since a list that lacks a tool would make the verdicts wrong. */
export async function readToolFiles(paths: readonly string[], warn: (message: string) => void): Promise<ToolOutline[]> {
  const tools = new Map<string, ToolOutline>();
  for (const path of paths) {
    for (const tool of await readToolFile(path)) {
      const earlier = tools.get(tool.name);
      if (earlier && JSON.stringify(earlier.input) !== JSON.stringify(tool.input)) {
        warn(`${path} defines "${tool.name}" again, with another schema. The later one is used.`);
      }
      tools.set(tool.name, tool);
    }
  }
  return [...tools.values()];
}

async function readToolFile(path: string): Promise<ToolOutline[]> {
  const lists: ToolOutline[][] = [];
  for await (const record of readRecords(path)) {
    try {
      if (record.fault !== undefined) throw new BrokenRow(record.fault);
      lists.push(readToolList(definitionsIn(record.value)));
    } catch (error) {
      if (!(error instanceof BrokenRow)) throw error;
      throw new CountersignError("invalid_file", sentence(`${path}:${record.line}: ${error.message}`));
    }
  }
  const tools = lists.flat();
  if (tools.length === 0) throw new CountersignError("invalid_file", `${path} defines no tools.`);
  return tools;
}

/** A row is a definition, `{ tool }`, `{ tools }`, or an MCP server's whole answer to `tools/list`. */
function definitionsIn(row: Json): Json[] {
  if (!isObject(row)) return [row];
  if (isObject(row.result)) return definitionsIn(row.result);
  return Array.isArray(row.tools) && row.type !== "namespace" ? row.tools : [row.tool ?? row];
}
