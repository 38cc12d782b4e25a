import { type Tool as McpTool, specTypeSchemas } from "@modelcontextprotocol/client";
import { compileSchema } from "../../schema/compile.js";
import { standardForm } from "../../schema/rewrite.js";
import { checkTool } from "../../tools/define.js";
import type { ToolSettings } from "../../tools/settings.js";
import { digestOf } from "../../util/digest.js";
import { messageOf } from "../../util/errors.js";
import { isObject, type JsonObject } from "../../util/json.js";
import { clip } from "../../util/text.js";

/** One of a server's tools, as it is now. */
export interface Definition {
  tool: McpTool;
  /** Of all that a model is told, or that the gate relies on. */
  digest: string;
}

/** Without annotations, a tool is taken for a dangerous one. */
const SPARE_FIELDS: Record<string, string> = {
  outputSchema: "output schema",
  annotations: "annotations",
  title: "title",
  icons: "icons",
  execution: "execution",
  _meta: "_meta",
};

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
  if (!isObject(item)) throw new Error("its definition is not an object");
  const { name, title, description, inputSchema = {}, outputSchema, annotations, execution } = item;
  const digest = digestOf({ name, title, description, inputSchema, outputSchema, annotations });
  if (known?.digest === digest) return known;
  if (isObject(execution) && execution.taskSupport === "required") {
    throw new Error("it runs only as a task, and the gateway does not speak the tasks extension");
  }

  const tool: Record<string, unknown> = { ...item, inputSchema: asObjectSchema(inputSchema) };
  if (isObject(outputSchema)) tool.outputSchema = standardForm(outputSchema as JsonObject);
  // Some clients refuse the whole list over one bad field, so a tool is offered without any that it can spare.
  const spare = (field: string, fault: string): void => {
    warn(`has a tool, "${name}", that is offered without its ${SPARE_FIELDS[field]}: ${fault}.`);
    delete tool[field];
  };
  for (const { path = [], message } of specTypeSchemas.Tool["~standard"].validate(tool).issues ?? []) {
    const fault = `its ${path.join(".")} is not valid MCP (${message})`;
    if (!Object.hasOwn(SPARE_FIELDS, String(path[0]))) throw new Error(fault);
    spare(String(path[0]), fault);
  }
  checkTool({ name, input: inputSchema, execute() {} });
  const inputFault = faultOf(tool.inputSchema as object, "input");
  if (inputFault) throw new Error(inputFault);
  const outputFault = isObject(tool.outputSchema) && faultOf(tool.outputSchema, "output");
  if (outputFault) spare("outputSchema", outputFault);
  return { tool: tool as McpTool, digest };
}

/** Arguments are always an object, whether or not their schema says so. Clients insist that it does. */
function asObjectSchema(given: unknown): unknown {
  if (!isObject(given)) return given;
  const schema = standardForm(given as JsonObject);
  return [schema.type ?? "object"].flat().includes("object") ? { ...schema, type: "object" } : schema;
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
