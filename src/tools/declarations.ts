import { providerSchema } from "../schema/provider-schema.js";
import { standardForm } from "../schema/rewrite.js";
import { sha256 } from "../util/digest.js";
import type { JsonObject } from "../util/json.js";
import type { GatedTool } from "./gated-tool.js";
import { PLAN_DESCRIPTION, PLAN_SCHEMA, PLAN_TOOL } from "./plan-tool.js";

type ObjectSchema = { type: "object"; [keyword: string]: unknown };

interface Named {
  name: string;
  description: string;
}

/** One tool, as each format's list wants it. */
export interface Declarations {
  /** For Chat Completions. */
  openai: { type: "function"; function: Named & { parameters: ObjectSchema } };
  anthropic: Named & { input_schema: ObjectSchema };
  /** One entry of `functionDeclarations`. */
  gemini: Named & { parametersJsonSchema: ObjectSchema };
  mcp: Named & {
    inputSchema: ObjectSchema;
    outputSchema?: ObjectSchema;
    annotations: { readOnlyHint: boolean; destructiveHint?: boolean };
  };
}

export type DeclarationFormat = keyof Declarations;

/** A name that every provider accepts. It is the tool's own where it can be, and depends on no other tool. */
export function providerName(name: string): string {
  if (/^[A-Za-z_][A-Za-z0-9_-]{0,63}$/.test(name)) return name;
  const readable = name.replace(/[^A-Za-z0-9_-]/g, "_").replace(/^[^A-Za-z_]/, "_$&");
  return `${readable.slice(0, 55)}_${sha256(name).slice(0, 8)}`;
}

/** Disabled tools are left out. */
export function declare<Format extends DeclarationFormat>(tools: GatedTool[], format: Format): Declarations[Format][] {
  return tools.flatMap((tool) => {
    const compiled = tool.compile();
    if (compiled.fault !== undefined) return [];
    const { description = "" } = tool.definition;
    const input = standardForm(compiled.reader.schema.json);
    const output = compiled.output?.described ? standardForm(compiled.output.json) : undefined;
    return [write({ name: tool.name, description, tier: tool.settings.tier, input, output }, format)];
  });
}

export function declarePlanTool<Format extends DeclarationFormat>(format: Format): Declarations[Format] {
  return write({ name: PLAN_TOOL, description: PLAN_DESCRIPTION, tier: 3, input: PLAN_SCHEMA }, format);
}

function write<Format extends DeclarationFormat>(
  tool: Named & { tier: number; input: JsonObject; output?: JsonObject },
  format: Format,
): Declarations[Format] {
  const { description, tier, input, output } = tool;
  const parameters = (): ObjectSchema => objectSchema(providerSchema(input));
  const name = providerName(tool.name);
  const writers: { [Each in DeclarationFormat]: () => Declarations[Each] } = {
    openai: () => ({ type: "function", function: { name, description, parameters: parameters() } }),
    anthropic: () => ({ name, description, input_schema: parameters() }),
    gemini: () => ({ name, description, parametersJsonSchema: parameters() }),
    mcp: () => ({
      name: /^[A-Za-z0-9_.-]+$/.test(tool.name) ? tool.name : name,
      description,
      inputSchema: objectSchema(input),
      ...(output?.type === "object" && { outputSchema: objectSchema(output) }),
      annotations: tier === 1 ? { readOnlyHint: true } : { readOnlyHint: false, destructiveHint: tier !== 2 },
    }),
  };
  return writers[format]();
}

function objectSchema(schema: JsonObject): ObjectSchema {
  return { ...structuredClone(schema), type: "object" };
}
