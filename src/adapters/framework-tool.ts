// The form in which each adapter describes its framework's tools, and the helpers for doing so.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isStandardSchema } from "../schema/compile.js";
import type { JsonSchema, Tool } from "../tools/define.js";
import type { ToolSettings } from "../tools/settings.js";
import { CountersignError } from "../util/errors.js";
import type { Json, JsonObject } from "../util/json.js";

/** What the gate needs of a framework's own tool. `Native` is what that framework passes beside the arguments. */
export interface FrameworkTool<Native> {
  name: string;
  /** For a tool in a namespace: its name without it. */
  shortName?: string;
  description?: string;
  input(): Tool["input"] | Promise<Tool["input"]>;
  /** The tool's own settings in its framework, such as a timeout. */
  hints?: ToolSettings;
  /** Its framework checks a call only after a pause, so the context from before the pause must not run it. */
  isGuarded?: boolean;
  /** Calls the tool, and rejects with whatever it threw. `native` is missing for a standalone tool after a restart. */
  run(value: unknown, native: Native | undefined, signal: AbortSignal): Promise<unknown>;
  /** What the ledger keeps of a result, where that is not the result itself. */
  stored?(result: unknown): unknown;
  inPlan: InPlan<Native>;
}

/** What a framework would do around a direct call of the tool, and does not do for a step of a plan. */
export interface InPlan<Native> {
  /** The `native` of the plan's call, as that of a call of this tool. */
  native(ofPlan: Native, callId: string, args: unknown): Native;
  /** Applies the tool's own guards. `barred` says why it cannot be a step, such as "it has guardrails". */
  check(args: JsonObject, native: Native): Promise<{ barred?: string; needsPerson?: boolean }>;
  /** What a model may see of a stored result, where that is not all of it. */
  shown?(result: Json, callId: string, args: unknown): Json | undefined | Promise<Json | undefined>;
}

/** A tool's schema for the gate. Zod 3 validates but cannot describe itself, so the framework's description is added. */
export function inputOf(schema: unknown, describe: () => JsonSchema): Tool["input"] {
  if (!isStandardSchema(schema)) return describe();
  const { vendor, validate } = schema["~standard"];
  return vendor === "zod" && !("_zod" in schema) ? describedSchema(validate, describe()) : schema;
}

export function describedSchema(validate: StandardSchemaV1.Props["validate"], json: JsonSchema): StandardSchemaV1 {
  const standard = { version: 1 as const, vendor: "countersign", validate, jsonSchema: { input: () => json } };
  return { "~standard": standard };
}

/** A streaming tool has ended only when its last value is out, and may throw until then. */
export async function drain(
  result: unknown,
  keep: "last" | "returned",
  onValue?: (value: unknown) => unknown,
): Promise<unknown> {
  const iterator = (result as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator]?.();
  if (!iterator) return result;
  for (let last: unknown; ; ) {
    const { done, value } = await iterator.next();
    if (done) return keep === "last" ? last : value;
    last = value;
    await onValue?.(value);
  }
}

export function cannotWrap(name: string, why: string): CountersignError {
  return new CountersignError("invalid_tool", `gateTools: "${name}" cannot be gated, because ${why}.`);
}
