import { z } from "zod";
import { isObject, type Json, type JsonObject } from "../util/json.js";
import { KEY_DESCRIPTIONS } from "./key-descriptions.js";
import { policySchema } from "./schema.js";

/** The JSON Schema of a policy file, which the build writes to `dist/policy.schema.json`. */
export function editorSchemaText(): string {
  // Draft-07 is the one that every editor reads.
  const schema = z.toJSONSchema(policySchema, { target: "draft-7", io: "input", unrepresentable: "any" }) as JsonObject;
  describeKeys(schema, KEY_DESCRIPTIONS);
  return `${JSON.stringify({ title: "Countersign policy", ...schema }, null, 2)}\n`;
}

/** Lists, maps and choices are passed through, so a description goes by the names of keys alone. */
function describeKeys(schema: Json | undefined, descriptions: typeof KEY_DESCRIPTIONS): void {
  if (!isObject(schema)) return;
  const { properties, items, additionalProperties, anyOf } = schema;
  for (const part of [items, additionalProperties, anyOf].flat()) describeKeys(part, descriptions);
  for (const [key, part] of Object.entries(isObject(properties) ? properties : {})) {
    const entry = descriptions[key];
    if (entry === undefined || !isObject(part)) continue;
    const [description, inner] = typeof entry === "string" ? [entry, {}] : entry;
    part.description ??= description;
    describeKeys(part, inner);
  }
}
