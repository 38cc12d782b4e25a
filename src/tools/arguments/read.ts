import type { ActionContent, Repair } from "../../core/action.js";
import type { Schema, Validated } from "../../schema/compile.js";
import { isObject, type Json, type JsonObject, keeps } from "../../util/json.js";
import { describeProblem, type Problem } from "../../util/problems.js";
import {
  type ArgumentBounds,
  checkTextSize,
  copyJson,
  countValues,
  parseStrictly,
  TooManyValues,
  UNBOUNDED,
  Unreadable,
} from "../../util/strict-json.js";
import { clip } from "../../util/text.js";
import type { ResolvedSettings } from "../settings.js";
import { confiner, lostPaths, type PathRules } from "./confine.js";
import { asJson, hasStandIn } from "./recorded-form.js";
import { repair, undeclaredKeys } from "./repairs.js";

/** Everything that decides how a tool's arguments are read. */
export interface Reader extends Pick<ResolvedSettings, "coerce" | "extraArgs"> {
  schema: Schema;
  bounds: ArgumentBounds;
  pathRules?: PathRules;
}

export interface Arguments {
  /** What rules, digests and approvers see: the schema's output, as JSON. */
  args: JsonObject;
  /** What went into the schema, where that differs from `args`. */
  input: JsonObject | null;
  /** Where `args` has a `BigInt` or bytes as they were given: their real values, which tell one call from another. */
  exact?: JsonObject;
  /** What the tool receives. It shares nothing with `args`, so a tool cannot alter the record. */
  value: unknown;
  repairs: Repair[];
  /** Whether the schema changed no value. It may have added defaults, and paths may have been made absolute. */
  asGiven: boolean;
  problems?: undefined;
}

export type StoredArguments = Pick<ActionContent, "args" | "input">;

export interface BadArguments {
  problems: Problem[];
  /** As far as they could be read. */
  args?: JsonObject;
  /** They fit the schema, but a path leads where it may not. */
  forbidden?: boolean;
}

const RENAMED =
  "cannot be checked as a path, since the tool's schema renames or drops it. The tool's \"paths\" must name a field of the schema's output";

// One fault can hide others: a validator checks a union's fields only once its tag is right.
const MOST_REPAIR_ROUNDS = 4;
/** A schema's output may hold this many times the values that its input may. */
const ROOM_FOR_DEFAULTS = 2;

/** Reads a model's arguments, given as an object or as raw text. They are copied before anything is awaited. */
export async function readArguments(raw: unknown, reader: Reader): Promise<Arguments | BadArguments> {
  const decoded = decodeArguments(raw, reader);
  return decoded.problems ? decoded : applySchema(decoded, reader);
}

/** The rest of `readArguments`, after `decodeArguments`. It leaves `decoded` as it is. */
export async function applySchema(
  decoded: Pick<Arguments, "args" | "repairs">,
  reader: Reader,
): Promise<Arguments | BadArguments> {
  const { schema, bounds } = reader;
  let current = decoded;
  let validated = await validate(current.args, reader);
  for (let round = 0; validated.problems && reader.coerce && round < MOST_REPAIR_ROUNDS; round += 1) {
    try {
      const mended = repair(current.args, schema.shape, bounds, validated.places, current.repairs);
      if (mended.args === current.args) break;
      current = mended;
    } catch (error) {
      if (error instanceof TooManyValues) return { problems: [error.problem] };
      throw error;
    }
    validated = await validate(current.args, reader);
  }
  const { args: input, repairs } = current;
  const undeclared = reader.extraArgs === "reject" ? undeclaredKeys(input, schema.shape) : [];
  if (validated.problems || undeclared.length > 0) {
    return { problems: [...(validated.problems ?? []), ...undeclared], args: input };
  }

  const { argsValues = Infinity } = bounds;
  if (countValues(validated.value) > ROOM_FOR_DEFAULTS * argsValues) {
    const message = `With their defaults, the arguments are over the limit of ${ROOM_FOR_DEFAULTS * argsValues} values. Send fewer in each call`;
    return { problems: [{ path: [], message }] };
  }
  const output = asJson(validated.value, input, bounds.argsDepth);
  const problems: Problem[] = [];
  const confine = reader.pathRules ? confiner(reader.pathRules, problems) : <T>(value: T): T => value;
  const unconfined = isObject(output) ? output : input;
  const args = confine(unconfined);
  const value = confine(validated.value);
  // Only a Standard Schema can transform. A key that it does not declare is dropped, and reaches no tool.
  const lost = reader.pathRules && schema.standard ? lostPaths(reader.pathRules.paths, input, validated.value) : [];
  for (const name of lost) if (schema.shape.mayHold(name, true)) problems.push({ path: [name], message: RENAMED });
  if (problems.length > 0) return { problems, args: input, forbidden: true };
  const exact = schema.standard && hasStandIn(value, args) ? asJson(value, undefined, bounds.argsDepth) : undefined;
  const read = { args, input: isSame(args, input) ? null : input, value, repairs, asGiven: keeps(unconfined, input) };
  return isObject(exact) ? { ...read, exact } : read;
}

/** Turns raw arguments into a JSON object of our own, with no schema involved. */
export function decodeArguments(
  raw: unknown,
  { coerce, bounds }: Pick<Reader, "coerce" | "bounds">,
): Pick<Arguments, "args" | "repairs" | "problems"> | BadArguments {
  const repairs: Repair[] = [];
  try {
    const value = typeof raw === "string" ? decodeText(raw, coerce, bounds, repairs) : copyJson(raw ?? {}, bounds);
    if (value === null || isObject(value)) return { args: value ?? {}, repairs };
    return { problems: [{ path: [], message: "The arguments must be one JSON object, with a key for each field" }] };
  } catch (error) {
    if (error instanceof Unreadable) return { problems: [error.problem] };
    throw error;
  }
}

function decodeText(raw: string, coerce: boolean, bounds: ArgumentBounds, repairs: Repair[]): Json {
  checkTextSize(raw, bounds);
  let text = raw.trim();
  const fenced = coerce && text.length >= 6 && text.startsWith("```") && text.endsWith("```");
  if (fenced) {
    text = text
      .slice(3, -3)
      .replace(/^(json[c5]?|javascript|js|text)\b/i, "")
      .trim();
    repairs.push({ path: "", repair: "unfenced" });
  }
  if (text === "") return {};
  const value = parseStrictly(text, bounds);
  if (!coerce || typeof value !== "string" || !value.trimStart().startsWith("{")) return value;
  repairs.push({ path: "", repair: "decoded" });
  return parseStrictly(value, bounds);
}

function validate(input: JsonObject, { schema }: Reader): Validated | Promise<Validated> {
  return schema.validate(copyJson(input, UNBOUNDED));
}

export function isSame(left: Json, right: Json): boolean {
  return keeps(left, right) && keeps(right, left);
}

/**
 * The tool's value for arguments from the ledger. A transform must not be applied twice, and a generated default must
 * not be generated again, so whichever stored form gives back `args` exactly is the one to use.
 */
export async function rereadArguments(
  { args, input }: StoredArguments,
  current: Reader,
): Promise<Arguments | BadArguments> {
  // They were within the limit on values when they were stored, if there was one then.
  const reader = { ...current, bounds: { ...current.bounds, argsValues: Infinity } };
  const fromInput = await readArguments(input ?? args, reader);
  if (!input || (!fromInput.problems && isSame(fromInput.args, args))) return fromInput;
  for (const form of [args, withGainedKeys(input, args)]) {
    const read = await readArguments(form, reader);
    if (!read.problems && isSame(read.args, args)) return read;
  }
  return fromInput;
}

/** The input with the defaults that its output gained, and none of its transforms. */
export function withGainedKeys(input: Json, output: Json | undefined): Json {
  if (Array.isArray(input) && Array.isArray(output)) return input.map((item, i) => withGainedKeys(item, output[i]));
  if (!isObject(input) || !isObject(output)) return input;
  const entries = Object.entries(input).map(([key, item]) => [key, withGainedKeys(item, output[key])]);
  return { ...output, ...Object.fromEntries(entries) };
}

const MOST_PROBLEMS_SHOWN = 12;

export function describeProblems(problems: readonly Problem[]): string {
  const lines = [...new Set(problems.slice(0, 200).map((problem) => clip(describeProblem(problem), 600)))];
  const more = lines.length > MOST_PROBLEMS_SHOWN ? ["There are more."] : [];
  return [...lines.slice(0, MOST_PROBLEMS_SHOWN), ...more].join(" ");
}
