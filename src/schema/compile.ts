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
      const refused = new Set<string>();
      for (let round = 0; hasDefaults && round < 2; round += 1) {
        const filled = withDefaults(given as Json, shape, refused);
        const faults = problemsIn(filled);
        if (faults.length === 0) return { value: filled };
        for (const { path } of faults) for (const end of path.keys()) refused.add(path.slice(0, end + 1).join("/"));
      }
      const problems = problemsIn(given as Json);
      return problems.length === 0 ? { value: given } : { problems };
    },
  };
}

/** The value with the schema's defaults filled in for absent keys, except at the places that are `refused`. */
function withDefaults(value: Json, shape: Shape, refused: ReadonlySet<string>, place = ""): Json {
  if (typeof value !== "object" || value === null || shape.saysNothing) return value;
  const parent = shape.narrowTo(value);
  if (Array.isArray(value))
    return value.map((item, index) => withDefaults(item, parent.child(index), refused, `${place}${index}/`));
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withDefaults(item, parent.child(key), refused, `${place}${key}/`),
  ]);
  for (const [key, fallback] of parent.defaults()) {
    if (!Object.hasOwn(value, key) && !refused.has(place + key))
      entries.push([key, typeof fallback === "object" ? structuredClone(fallback) : fallback]);
  }
  return Object.fromEntries(entries);
}
