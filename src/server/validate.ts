import { z } from "zod";
import { problemsOf } from "../util/problems.js";
import { badField, badFields } from "./problem.js";

type JsonSchema = z.core.JSONSchema.JSONSchema;

export function validate<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw badFields(problemsOf(parsed.error));
}

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
  return described;
}

/** Reads each parameter as the type that the schema gives it. A list is repeated, or has commas. */
export function queryReader<T>(schema: z.ZodType<T>): (query: Record<string, string[]>) => T {
  const { properties = {} } = jsonSchemaOf(schema);
  const types = new Map(Object.entries(properties).map(([key, each]) => [key, (each as JsonSchema).type]));
  const decode = (key: string, texts: string[]): unknown => {
    const type = types.get(key);
    const [text = ""] = texts;
    if (type === "array") return texts.flatMap((each) => each.split(","));
    if (texts.length > 1) throw badField(key, "appears twice");
    if (type === "boolean" && (text === "true" || text === "false")) return text === "true";
    return (type === "integer" || type === "number") && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
  };
  return (query) =>
    validate(schema, Object.fromEntries(Object.entries(query).map(([key, texts]) => [key, decode(key, texts)])));
}
