import { sameJson } from "../../util/digest.js";
import { toJson } from "../../util/escape.js";
import { formatPath, isObject, type Json, type JsonObject, type Path } from "../../util/json.js";
import { describeProblem } from "../../util/problems.js";
import { type ArgumentBounds, parseStrictly, Unreadable } from "../../util/strict-json.js";
import { note } from "../output/print.js";
import { formatCell } from "../output/table.js";
import type { Prompt } from "./prompt.js";

/** As wide as any policy allows. The gate applies the policy's own. */
const BOUNDS: ArgumentBounds = { argsBytes: Infinity, argsDepth: 500 };

const REMOVE = "-";

const CORRECTION = /^([^\s=,:]+)\s*=\s*(.*)$/s;

/** Whether an answer has the form `field=value`. */
export function isCorrection(answer: string): boolean {
  return CORRECTION.test(answer);
}

/** Applies `field=value`. The start of a field's name will do. An answer that cannot be read is reported, and changes nothing. */
export function correct(prompt: Prompt, args: JsonObject, answer: string): JsonObject {
  const [, name = "", text = ""] = CORRECTION.exec(answer) ?? [];
  const keys = Object.keys(args);
  try {
    const [key, ...others] = keys.includes(name) ? [name] : keys.filter((each) => each.startsWith(name));
    if (key === undefined || others.length > 0) throw new Unreadable([name], `must name one of ${keys.join(", ")}`);
    const value = readField(key, args[key] ?? null, text);
    const { [key]: _replaced, ...rest } = args;
    return value === undefined ? rest : { ...args, [key]: value };
  } catch (error) {
    reportUnreadable(prompt, error);
    return args;
  }
}

/** Asks for the arguments that are to replace `args`. */
export async function askForArguments(prompt: Prompt, args: JsonObject): Promise<JsonObject> {
  const whole = await untilReadable(prompt, () => askForObject(prompt));
  if (whole) return whole;
  note(`Enter keeps a value, and ${REMOVE} removes the field.`);
  const entries: [string, Json][] = [];
  for (const [key, current] of Object.entries(args)) {
    const value = await untilReadable(prompt, () => askForField(prompt, key, current));
    if (value !== undefined) entries.push([key, value]);
  }
  return Object.fromEntries(entries);
}

async function askForObject(prompt: Prompt): Promise<JsonObject | undefined> {
  let line = await prompt.ask("All the arguments as a JSON object, or Enter to go field by field: ");
  if (line === "") return undefined;
  const lines = [line];
  for (let depth = depthChange(line); depth > 0 && line !== ""; depth += depthChange(line)) {
    line = await prompt.more("... ");
    lines.push(line);
  }
  const value = parseStrictly(lines.join("\n"), BOUNDS);
  if (isObject(value)) return value;
  throw new Unreadable([], "The arguments must be one JSON object");
}

/** How many more brackets a line of JSON opens than it closes. */
function depthChange(line: string): number {
  const bare = line.replace(/\\./g, "").replace(/"[^"]*"?/g, "");
  return bare.split(/[{[]/).length - bare.split(/[}\]]/).length;
}

async function askForField(prompt: Prompt, key: string, current: Json): Promise<Json | undefined> {
  const answer = await prompt.ask(`  ${formatCell(formatPath([key]), 30)} [${formatCell(toJson(current), 30)}]: `);
  return readField(key, current, answer);
}

/** Text stays text, so that an account number keeps its zeros. Undefined removes the field. */
function readField(key: string, current: Json, answer: string): Json | undefined {
  if (answer === "") return current;
  if (answer === REMOVE) return undefined;
  if (typeof current === "string" && !answer.startsWith('"')) return answer;
  try {
    return parseStrictly(answer, BOUNDS);
  } catch (error) {
    if (!(error instanceof Unreadable) || error.problem.path.length > 0) throw error;
    throw new Unreadable([key], 'must be a JSON value, such as 12.5, true or "text". Put a long number in quotes');
  }
}

async function untilReadable<T>(prompt: Prompt, ask: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      reportUnreadable(prompt, error);
    }
  }
}

function reportUnreadable(prompt: Prompt, error: unknown): void {
  if (!(error instanceof Unreadable)) throw error;
  prompt.refuseAnswer(describeProblem(error.problem));
}

/** One line for each value that differs. */
export function describeChanges(before: Json | undefined, after: Json | undefined, path: Path = []): string[] {
  if (isObject(before) && isObject(after)) {
    const [old, edited] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    const keys = [...new Set([...old.keys(), ...edited.keys()])];
    return keys.flatMap((key) => describeChanges(old.get(key), edited.get(key), [...path, key]));
  }
  if (before !== undefined && after !== undefined && sameJson(before, after)) return [];
  const [from, to] = [before, after].map((value) => (value === undefined ? "(absent)" : toJson(value)));
  return [`${formatPath(path)}: ${from} -> ${to}`];
}
