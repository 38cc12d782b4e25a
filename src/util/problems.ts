import { z } from "zod";
import { parseDuration } from "./duration.js";
import { CountersignError, type ErrorCode } from "./errors.js";
import { formatPath, type Path } from "./json.js";
import { clip, didYouMean, nearest, sentence } from "./text.js";

/** Something wrong at one place in a value. */
export interface Problem {
  path: Path;
  message: string;
}

export function describeProblem({ path, message }: Problem): string {
  return sentence(path.length === 0 ? message : `${clip(formatPath(path), 400)}: ${message}`);
}

const MOST_UNKNOWN_KEYS = 20;

/** An object that refuses an unknown key, and names the nearest valid one. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const valid = Object.keys(shape);
  return z.strictObject(shape, {
    // One line for each key; `problemsOf` takes them apart again.
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .slice(0, MOST_UNKNOWN_KEYS)
            .map((key) => `unknown key. The nearest valid key is "${nearest(key, valid)}"`)
            .join("\n")
        : undefined,
  });
}

export function oneOf<const Values extends readonly [string, ...string[]]>(
  values: Values,
): z.ZodEnum<{ [Value in Values[number]]: Value }> {
  return z.enum(values, {
    error: ({ input }) =>
      `must be one of ${values.join(", ")}.${typeof input === "string" ? didYouMean(clip(input, 100), values) : ""}`,
  });
}

/** One object, or a list of them. `problemsOf` reports the faults of the form that was given. */
export function oneOrList<Schema extends z.ZodType>(schema: Schema): z.ZodUnion<[Schema, z.ZodArray<Schema>]> {
  return z.union([schema, z.array(schema).min(1)], ONE_OR_LIST);
}

const ONE_OR_LIST = "must be a map, or a list of maps";

/** In YAML, a section whose entries are all commented out is null. */
export function section<Schema extends z.ZodType>(schema: Schema): z.ZodOptional<z.ZodNullable<Schema>> {
  return schema.nullish();
}

export const callback = z.custom((value) => typeof value === "function", "must be a function");

const DURATION = "must be a duration with a unit, such as 500ms, 45s, 10m, 24h or 7d";

export const duration = z
  .string(DURATION)
  .refine((text) => parseDuration(text) !== undefined, DURATION)
  .meta({ title: "duration" });

export function problemsOf({ issues }: Pick<z.ZodError, "issues">, under: Path = []): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...under, ...(issue.path as Path)];
    if (issue.code === "invalid_union" && issue.message === ONE_OR_LIST) {
      const meant = issue.errors.find(([first]) => first?.code !== "invalid_type" || first.path.length > 0);
      if (meant) return problemsOf({ issues: meant }, path);
    }
    if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message.replace(/^Invalid input: /, "") }];
    const messages = issue.message.split("\n");
    return issue.keys
      .slice(0, MOST_UNKNOWN_KEYS)
      .map((key, index) => ({ path: [...path, key], message: messages[index] ?? "unknown key" }));
  });
}

/** Zod generates code for an object at its first parse. For a large one that is seldom parsed, that only slows the start. */
export const SELDOM_PARSED = { jitless: true };

/** Checks what a programmer passed to `where`. */
export function parseInput<T>(
  schema: z.ZodType<T>,
  input: unknown,
  where: string,
  code: ErrorCode = "invalid_usage",
): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw invalidInput(parsed.error, where, code);
}

export function invalidInput(error: z.ZodError, where: string, code: ErrorCode): CountersignError {
  return new CountersignError(code, `${where}: ${problemsOf(error).map(describeProblem).join(" ")}`);
}
