// Turns a JSON Schema into a nested list of its fields.
import type { z } from "zod";
import { code, entry, series } from "./markdown.js";

export type Schema = z.core.JSONSchema.JSONSchema;

export interface Field {
  name: string;
  schema: Schema;
  isRequired: boolean;
}

/** Lists, maps and choices are passed through. */
export function fieldsOf(schema: Schema): Field[] {
  const { properties, required = [], items, additionalProperties, anyOf } = schema;
  if (properties) {
    return Object.entries(properties).map(([name, part]) => ({
      name,
      schema: part as Schema,
      isRequired: required.includes(name),
    }));
  }
  const parts = [items, additionalProperties, anyOf].flat().filter((part) => typeof part === "object");
  return parts.map(fieldsOf).find((fields) => fields.length > 0) ?? [];
}

export function listFields(schema: Schema, depth = 0): string[] {
  return fieldsOf(schema).flatMap(({ name, schema, isRequired }) => [
    entry(`${code(name)} (${typeOf(schema)}${isRequired ? ", required" : ""})`, schema.description, depth),
    ...listFields(schema, depth + 1),
  ]);
}

/** A schema's `title` names a kind of text, such as a duration. Null is left out, since it stands for an absent value. */
export function typeOf(schema: Schema): string {
  if (schema.title) return schema.title;
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return series(values.map(String).map(code), "or");
  const choices = schema.anyOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
  if (choices) return series([...new Set(choices.filter(({ type }) => type !== "null").map(typeOf))], "or");
  switch (schema.type) {
    case "string":
      return schema.maxLength ? `text of up to ${number(schema.maxLength)} characters` : "text";
    case "integer":
    case "number":
      return schema.type + rangeOf(schema);
    case "boolean":
      return "boolean";
    case "array":
      return collection("list", schema.items);
    case "object":
      return schema.properties ? "object" : collection("map", schema.additionalProperties);
    default:
      return "any";
  }
}

function collection(kind: string, member: unknown): string {
  const type = typeOf((member ?? {}) as Schema);
  return type === "any" ? kind : `${kind} of ${type.replace(/^(object|glob|expression|map|list)\b/, "$1s")}`;
}

function rangeOf({ minimum, maximum = Infinity, exclusiveMinimum, type }: Schema): string {
  const least = type === "integer" && typeof exclusiveMinimum === "number" ? exclusiveMinimum + 1 : minimum;
  if (least === undefined || least <= Number.MIN_SAFE_INTEGER) return "";
  return maximum >= Number.MAX_SAFE_INTEGER ? ` from ${least}` : ` from ${least} to ${number(maximum)}`;
}

export function number(value: number): string {
  return value.toLocaleString("en-US");
}
