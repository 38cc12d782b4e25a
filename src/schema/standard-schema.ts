import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { toJsonSchema as valibotToJsonSchema } from "@valibot/to-json-schema";
import { z } from "zod";
import { sameJson } from "../util/digest.js";
import { messageOf } from "../util/errors.js";
import { isObject, type Json, type JsonObject, type Path } from "../util/json.js";
import { explain, type Fault, MOST_FAULTS, UNDECLARED } from "./faults.js";
import { manyDeepProblems, meteredValidator } from "./metering.js";
import type { Schema } from "./schema.js";
import { Shape } from "./shape.js";

export function fromStandard(schema: StandardSchemaV1, side: "input" | "output"): Schema {
  const first = describe(schema, side);
  const hasDefaults = first && JSON.stringify(first).includes('"default":');
  const described = hasDefaults ? (withoutGeneratedDefaults(first, describe(schema, side)) as JsonObject) : first;
  const json = described ?? { type: "object" };
  const hasInheritedName = side === "input" && INHERITED_NAME.test(JSON.stringify(json));
  const validate = meteredValidator(schema, described);
  return {
    json,
    described: described !== undefined,
    standard: true,
    shape: Shape.of(json, { dropsUndeclared: true }),
    async validate(value) {
      try {
        const problems = side === "input" && described && manyDeepProblems(described, value as Json);
        if (problems) return { problems };
        const result = await validate(hasInheritedName ? withoutPrototypes(value) : value);
        if (!result.issues) return { value: result.value };
        // The issues that were not listed are likely to lie in the same field as the first.
        const places = Array.from(result.issues, (issue) => pathOf(issue).slice(0, result.isPartial ? 1 : undefined));
        return { problems: explain(faultsOf(result.issues, [])), places };
      } catch (error) {
        return { problems: [{ path: [], message: messageOf(error) }] };
      }
    },
  };
}

// A default such as a fresh id differs from one description to the next. Shown one, a model would send it every time.
function withoutGeneratedDefaults(first: Json, second: Json | undefined): Json {
  if (Array.isArray(first) && Array.isArray(second))
    return first.map((item, i) => withoutGeneratedDefaults(item, second[i]));
  if (!isObject(first) || !isObject(second)) return first;
  const kept = Object.entries(first).filter(([key, item]) => key !== "default" || sameJson(item, second[key]));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutGeneratedDefaults(item, second[key])]));
}

// Validators read `value[key]`, so an absent field with one of these names would be found, as a function.
const INHERITED_NAME = /"(constructor|toString|valueOf)":/;

function withoutPrototypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutPrototypes);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutPrototypes(item)]);
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

interface Issue extends StandardSchemaV1.Issue {
  /** What kind of issue it is, to zod and to valibot. */
  code?: string;
  type?: string;
  /** Of a union that fails, zod keeps each branch's issues here. Their paths start at the union. */
  errors?: Issue[][];
  /** The value, as valibot quotes it in the message. */
  received?: unknown;
  /** Of a union that fails, valibot keeps the issues of all branches in one list. */
  issues?: Issue[];
}

function faultsOf(issues: readonly Issue[], under: Path): Fault[] {
  return Array.from({ length: Math.min(issues.length, MOST_FAULTS) }, (_, index) =>
    faultOf(issues[index] as Issue, under),
  );
}

function faultOf(issue: Issue, under: Path): Fault {
  const { message, code, type, errors, issues, received } = issue;
  const path = [...under, ...pathOf(issue)];
  if (/received undefined$|\(was missing\)$/.test(message)) return { path, message: "is required", kind: "missing" };
  if (message.startsWith("Invalid key: Expected never")) return { path, message: UNDECLARED };
  // A union's own message is kept if its author wrote one.
  const anyForm = { path, message: "fits none of its allowed forms" };
  if (message === "Invalid input" && errors?.length)
    return { ...anyForm, branches: () => errors.map((each) => faultsOf(each, path)) };
  if (message.startsWith("Invalid type") && type === "union" && issues?.some((each) => each.path))
    return { ...anyForm, branches: () => faultsOf(issues, path).map((fault) => [fault]) };
  // The model knows what it sent, and a secret that is quoted in part, or inside other text, would escape its mask.
  const unquoted =
    typeof received === "string" && received.startsWith('"') ? message.replace(received, "other text") : message;
  const isConstant = code === "invalid_value" || type === "literal" || type === "picklist";
  const isType = code === "invalid_type" || message.startsWith("Invalid type");
  const kind = isConstant ? "constant" : isType ? "type" : undefined;
  return { path, message: unquoted.replace(/^Invalid (input|type): /, ""), kind };
}

function pathOf({ path = [] }: StandardSchemaV1.Issue): Path {
  return Array.from(path, (part) => {
    const key = typeof part === "object" ? part.key : part;
    return typeof key === "number" ? key : String(key);
  });
}

/**
 * The schema as JSON Schema, or undefined if its library cannot give one. Parts that JSON Schema cannot express, such as
 * a custom check, are left unconstrained: the validator has them.
 */
export function describe(schema: StandardSchemaV1, side: "input" | "output"): JsonObject | undefined {
  const { vendor, jsonSchema } = schema["~standard"] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>;
  const target = "draft-2020-12";
  const lenient: Record<string, Record<string, unknown>> = {
    zod: { unrepresentable: "any" },
    valibot: { errorMode: "ignore" },
    arktype: { fallback: ({ base }: { base: unknown }) => base },
  };
  try {
    let json: unknown;
    if (jsonSchema) json = jsonSchema[side]({ target, libraryOptions: lenient[vendor] });
    else if (vendor === "zod") json = z.toJSONSchema(schema as z.ZodType, { target, io: side, ...lenient.zod });
    else if (vendor === "valibot")
      json = valibotToJsonSchema(schema as never, { target, typeMode: side, ...lenient.valibot });
    return json === undefined ? undefined : JSON.parse(JSON.stringify(json));
  } catch {
    return undefined;
  }
}
