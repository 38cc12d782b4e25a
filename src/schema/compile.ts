import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { toJsonSchema as valibotToJsonSchema } from "@valibot/to-json-schema";
import { z } from "zod";
import { withDefaults } from "../tools/arguments/repairs.js";
import { sameJson } from "../util/digest.js";
import { messageOf } from "../util/errors.js";
import { formatPath, isObject, type Json, type JsonObject, type Path } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { compileJsonSchema, UNDECLARED } from "./json-schema.js";
import { Shape } from "./shape.js";

export type Validated = { value: unknown; problems?: undefined } | { problems: Problem[] };

/** A Standard Schema or a JSON Schema, behind one face. */
export interface Schema {
  json: JsonObject;
  /** False if a Standard Schema could not say what it accepts, so that `json` is only a stand-in. */
  described: boolean;
  /** A Standard Schema can take values that are not JSON. */
  standard: boolean;
  shape: Shape;
  /** Leaves `value` as it is, though the result may share parts with it. */
  validate(value: unknown): Validated | Promise<Validated>;
}

export function isStandardSchema(value: unknown): value is StandardSchemaV1 {
  return typeof (value as Partial<StandardSchemaV1> | null)?.["~standard"]?.validate === "function";
}

/** Throws if the schema cannot compile. */
export function compileSchema(source: object, side: "input" | "output"): Schema {
  return isStandardSchema(source) ? fromStandard(source, side) : fromJson(JSON.parse(JSON.stringify(source)));
}

function fromJson(json: JsonObject): Schema {
  const problemsIn = compileJsonSchema(json);
  const shape = Shape.of(json);
  const hasDefaults = JSON.stringify(json).includes('"default":');
  return {
    json,
    described: true,
    standard: false,
    shape,
    validate(given) {
      // Real schemas have defaults that they themselves refuse. The model is not to blame for those.
      const filled = hasDefaults ? withDefaults(given as Json, shape) : undefined;
      if (filled !== undefined && problemsIn(filled).length === 0) return { value: filled };
      const problems = problemsIn(given as Json);
      return problems.length === 0 ? { value: given } : { problems };
    },
  };
}

function fromStandard(schema: StandardSchemaV1, side: "input" | "output"): Schema {
  const first = describe(schema, side);
  const described = first && (withoutGeneratedDefaults(first, describe(schema, side)) as JsonObject);
  const json = described ?? { type: "object" };
  const hasInheritedName = side === "input" && INHERITED_NAME.test(JSON.stringify(json));
  return {
    json,
    described: described !== undefined,
    standard: true,
    shape: Shape.of(json),
    async validate(value) {
      try {
        const result = await schema["~standard"].validate(hasInheritedName ? withoutPrototypes(value) : value);
        if (!result.issues) return { value: result.value };
        return {
          problems: Array.from(result.issues, (issue) => ({ path: pathOf(issue), message: wordingOf(issue) })),
        };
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
  /** Of a union that fails, zod says only "Invalid input", and keeps each branch's reasons here. */
  errors?: Issue[][];
  /** The value, as valibot quotes it in the message. */
  received?: unknown;
}

function wordingOf({ message, errors, received }: Issue): string {
  if (/received undefined$|\(was missing\)$/.test(message)) return "is required";
  if (message.startsWith("Invalid key: Expected never")) return UNDECLARED;
  if (message !== "Invalid input" || !errors?.length) {
    // The model knows what it sent, and a secret that is quoted in part, or inside other text, would escape its mask.
    const unquoted =
      typeof received === "string" && received.startsWith('"') ? message.replace(received, "other text") : message;
    return unquoted.replace(/^Invalid (input|type): /, "");
  }
  const reasons = errors.flatMap(([first]) => (first ? `${formatPath(pathOf(first))} ${wordingOf(first)}`.trim() : []));
  return `fits none of its allowed forms: ${[...new Set(reasons)].join("; or ")}`;
}

function pathOf({ path = [] }: StandardSchemaV1.Issue): Path {
  return Array.from(path, (part) => {
    const key = typeof part === "object" ? part.key : part;
    return typeof key === "number" ? key : String(key);
  });
}

// Parts that JSON Schema cannot express, such as a custom check, are left unconstrained: the validator has them.
function describe(schema: StandardSchemaV1, side: "input" | "output"): JsonObject | undefined {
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
