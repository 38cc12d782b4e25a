import { type Tool as McpTool, specTypeSchemas } from "@modelcontextprotocol/client";
import { compileSchema } from "../../schema/compile.js";
import { checkTool } from "../../tools/define.js";
import type { ToolSettings } from "../../tools/settings.js";
import { digestOf } from "../../util/digest.js";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { clip } from "../../util/text.js";

/** One of a server's tools, as it is now. */
export interface Definition {
  tool: McpTool;
  /** Of all that a model is told, or that the gate relies on. */
  digest: string;
}

/** The usable tools of a list, by name. Each other one gets a warning. `known` spares compiling schemas again. */
export function readDefinitions(
  listed: unknown[],
  known: ReadonlyMap<string, Definition>,
  warn: (fault: string) => void,
): Map<string, Definition> {
  const definitions = new Map<string, Definition>();
  for (const item of listed) {
    const name = clip(String(isObject(item) ? item.name : item), 200);
    try {
      if (definitions.has(name)) throw new Error("an earlier one has the same name");
      definitions.set(name, readDefinition(item, known.get(name), warn));
    } catch (error) {
      warn(`has a tool, "${name}", that is left out: ${messageOf(error).replace(/\.$/, "")}.`);
    }
  }
  return definitions;
}

function readDefinition(item: unknown, known: Definition | undefined, warn: (fault: string) => void): Definition {
  const [issue] = specTypeSchemas.Tool["~standard"].validate(item).issues ?? [];
  if (issue) throw new Error(`its ${issue.path?.join(".") || "definition"} is not valid MCP (${issue.message})`);
  const tool = item as McpTool;
  const { name, title, description, inputSchema, outputSchema, annotations } = tool;
  const digest = digestOf({ name, title, description, inputSchema, outputSchema, annotations });
  if (known?.digest === digest) return known;

  checkTool({ name, input: inputSchema, execute() {} });
  const inputFault = faultOf(inputSchema, "input");
  if (inputFault) throw new Error(inputFault);
  const outputFault = outputSchema && faultOf(outputSchema, "output");
  if (!outputFault) return { tool, digest };
  // Some clients refuse the whole list over one such schema.
  warn(`has a tool, "${name}", that is offered without its output schema: ${outputFault}.`);
  const { outputSchema: _broken, ...rest } = tool;
  return { tool: rest, digest };
}

function faultOf(schema: object, side: "input" | "output"): string | undefined {
  try {
    compileSchema(schema, side);
    return undefined;
  } catch (error) {
    return `its ${side} schema cannot compile: ${messageOf(error)}`;
  }
}

/** What a tool's annotations suggest. One that is left out counts as the more dangerous answer, as MCP says. */
export function hintsOf({ annotations = {} }: McpTool): Required<Pick<ToolSettings, "tier">> {
  const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
  if (readOnlyHint === true) return { tier: 1 };
  return { tier: destructiveHint === false && openWorldHint === false ? 2 : 3 };
}
