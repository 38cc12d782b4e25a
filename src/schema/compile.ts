import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Json, JsonObject } from "../util/json.js";
import { compileJsonSchema } from "./json-schema.js";
import { standardForm } from "./rewrite.js";
import type { Schema } from "./schema.js";
import { Shape } from "./shape.js";
import { fromStandard } from "./standard-schema.js";

export type { Schema, Validated } from "./schema.js";

export function isStandardSchema(value: unknown): value is StandardSchemaV1 {
  return typeof (value as Partial<StandardSchemaV1> | null)?.["~standard"]?.validate === "function";
}

/** Throws if the schema cannot compile. */
export function compileSchema(source: object, side: "input" | "output"): Schema {
  return isStandardSchema(source) ? fromStandard(source, side) : fromJson(JSON.parse(JSON.stringify(source)));
}

function fromJson(json: JsonObject): Schema {
  const problemsIn = compileJsonSchema(json);
  const shape = Shape.of(standardForm(json));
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

/** The value with the schema's defaults filled in for absent keys. */
function withDefaults(value: Json, shape: Shape): Json {
  if (typeof value !== "object" || value === null || shape.saysNothing) return value;
  const parent = shape.narrowTo(value);
  if (Array.isArray(value)) return value.map((item, index) => withDefaults(item, parent.child(index)));
  const entries = Object.entries(value).map(([key, item]) => [key, withDefaults(item, parent.child(key))]);
  for (const [key, fallback] of parent.defaults()) {
    if (!Object.hasOwn(value, key))
      entries.push([key, typeof fallback === "object" ? structuredClone(fallback) : fallback]);
  }
  return Object.fromEntries(entries);
}
