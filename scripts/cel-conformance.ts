// Runs the CEL specification's conformance cases through the code that compiles a policy's expressions.
//
//   git clone https://github.com/google/cel-spec
//   npx jiti scripts/cel-conformance.ts cel-spec [--all]
//
// It lists each failure and promised departure, or with --all every case, and exits 1 if any fails.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import { environmentFor } from "../src/policy/cel/environment.js";
import { compileExpression } from "../src/policy/expressions.js";
import { type Field, type Message, parseTextproto } from "./textproto.js";

type Verdict = "passes" | "promised departure" | "does not apply" | "wrong value" | "wrongly refused";

const PROTOBUF = "protobuf messages and enums";
const EXTENSION = "an extension that policies do not offer";
const HOST = "containers, dotted variables, host functions and deduced types";

/** The cases that do not apply are chosen by what they use. */
const FILES_LEFT_OUT: [RegExp, string][] = [
  [/^(dynamic|enums|proto[23](_ext)?|wrappers)$/, PROTOBUF],
  [/^(macros2|(block|encoders|math|network)_ext)$/, EXTENSION],
];
const SYNTAX_LEFT_OUT: [RegExp, string][] = [
  [/TestAllTypes|\bgoogle\.protobuf\.(?!Timestamp\b|Duration\b)|protobuf\.\w+\{/, PROTOBUF],
  [/\.(charAt|replace|format|quote|reverse|optMap|optFlatMap|ofNonZeroValue)\(|\boptional_type\b/, EXTENSION],
  // Optional entries in a list or a map, and field names in backticks.
  [/(^|[(,]\s*)\[\?|[{,]\s*\?|\.`/, EXTENSION],
];

/** What docs/guides/policy.md promises in place of the specification. Such a case must give just what is stated here. */
const DEPARTURES = [
  { promise: "dividing by zero is an error", source: /\d\.\d+ ?\/ ?0\.0\b/, gives: "error" },
  { promise: "decimals have a remainder", source: /^47\.5 % 5\.5$/, gives: 'double("3.5")' },
];

const one = (message: Field | undefined, field: string): Field | undefined => all(message, field)[0];
const all = (message: Field | undefined, field: string): Field[] => (message as Message | undefined)?.[field] ?? [];
const text = (message: Field | undefined, field: string): string => String(one(message, field) ?? "");

/** A value of the suite, as CEL source. Undefined for a protobuf message. */
function literal(value: Field | undefined): string | undefined {
  const [kind = "", [given] = []] = Object.entries(value as Message)[0] ?? [];
  switch (kind) {
    case "null_value":
      return "null";
    case "bool_value":
      return String(/^t/i.test(String(given)));
    case "int64_value":
      return show(BigInt(String(given)));
    case "uint64_value":
      return `${given}u`;
    case "double_value":
      return show(Number(String(given).replace(/inf(inity)?/i, "Infinity")));
    case "string_value":
      return show(String(given));
    case "bytes_value":
      return show(given);
    case "type_value":
      return String(given);
    case "list_value":
      return enclosed("[]", all(given, "values").map(literal));
    case "map_value":
      return enclosed("{}", all(given, "entries").map(entry).sort());
    default: {
      const duration = one(given, "[type.googleapis.com/google.protobuf.Duration]");
      return duration && `duration("${text(duration, "seconds") || 0}s${text(duration, "nanos") || 0}ns")`;
    }
  }
}

function entry(pair: Field): string | undefined {
  const value = literal(one(pair, "value"));
  return value && `${literal(one(pair, "key"))}: ${value}`;
}

function enclosed([open, close]: string, parts: (string | undefined)[]): string | undefined {
  return parts.includes(undefined) ? undefined : `${open}${parts.join(", ")}${close}`;
}

/** A result in the same form, so that the comparison takes in its type and does not rest on CEL's own `==`. */
function show(value: unknown): string | undefined {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") return `double("${Object.is(value, -0) ? "-0" : value}")`;
  if (value instanceof UnsignedInt) return `${value.value}u`;
  if (value instanceof Uint8Array) return `b"${Buffer.from(value).toString("hex").replace(/../g, "\\x$&")}"`;
  if (Array.isArray(value)) return enclosed("[]", value.map(show));
  if (value instanceof Map)
    return enclosed("{}", [...value].map(([key, item]) => `${show(key)}: ${show(item)}`).sort());
  return String(value);
}

function whyLeftOut(file: string, test: Field): string | undefined {
  const declared = all(test, "type_env");
  const values = [...all(test, "bindings").map(boundValue), ...expectedValues(test)];
  const reason =
    FILES_LEFT_OUT.find(([pattern]) => pattern.test(file)) ??
    SYNTAX_LEFT_OUT.find(([pattern]) => pattern.test(text(test, "expr")));
  if (reason) return reason[1];
  if (values.some((value) => literal(value) === undefined)) return PROTOBUF;
  const needsHost = declared.some((each) => one(each, "function") || text(each, "name").includes("."));
  return needsHost || one(test, "container") || one(test, "check_only") ? HOST : undefined;
}

function boundValue(binding: Field): Field | undefined {
  return one(one(binding, "value"), "value");
}

function expectedValues(test: Field): Field[] {
  return [...all(test, "value"), ...all(one(test, "typed_result"), "result")];
}

/** The value, or "error", whether that came at load or at evaluation. */
function run(test: Field): { got: string | undefined; message?: string; isLoaded: boolean } {
  const environment = environmentFor("sum").clone();
  const names = [
    ...all(test, "type_env").map((each) => text(each, "name")),
    ...all(test, "bindings").map((each) => text(each, "key")),
  ];
  let isLoaded = false;
  try {
    for (const name of new Set(names)) environment.registerVariable(name, "dyn");
    const variables = all(test, "bindings").map((binding) => [
      text(binding, "key"),
      compileExpression(literal(boundValue(binding)) ?? "", environment)({}),
    ]);
    const evaluate = compileExpression(text(test, "expr"), environment);
    isLoaded = true;
    return { got: show(evaluate(Object.fromEntries(variables))), isLoaded };
  } catch (error) {
    return { got: "error", message: (error as Error).message, isLoaded };
  }
}

function judge(file: string, test: Field): [Verdict, string] {
  const reason = whyLeftOut(file, test);
  if (reason) return ["does not apply", reason];
  const [value] = expectedValues(test);
  const wanted = one(test, "eval_error") || one(test, "any_eval_errors") ? "error" : value ? literal(value) : "true";
  const { got, message, isLoaded } = run(test);
  if (got === wanted) return ["passes", ""];
  const detail = `${text(test, "expr")} gives ${got}${message ? ` (${message})` : ""}, not ${wanted}`;
  const departure = DEPARTURES.find(({ source, gives }) => source.test(text(test, "expr")) && gives === got);
  if (departure) return ["promised departure", `${departure.promise}: ${detail}`];
  // The one exclusion that looks at a result: such a case is still held to its value if it does load.
  if (one(test, "disable_check") && !isLoaded) return ["does not apply", "needs the type check turned off"];
  return [got === "error" ? "wrongly refused" : "wrong value", detail];
}

const [checkout, flag] = process.argv.slice(2);
if (checkout === undefined) {
  console.error("Give the path of a checkout of https://github.com/google/cel-spec.");
  process.exit(2);
}
const folder = join(checkout, "tests/simple/testdata");
const counts = new Map<string, number>();
for (const path of readdirSync(folder).filter((each) => each.endsWith(".textproto"))) {
  const file = basename(path, ".textproto");
  for (const section of all(parseTextproto(readFileSync(join(folder, path), "utf8")), "section")) {
    for (const test of all(section, "test")) {
      const name = `${file}/${text(section, "name")}/${text(test, "name")}`;
      const [verdict, detail] = judge(file, test);
      const heading = verdict === "does not apply" ? `${verdict}: ${detail}` : verdict;
      counts.set(heading, (counts.get(heading) ?? 0) + 1);
      if (flag === "--all" || !["passes", "does not apply"].includes(verdict))
        console.log(`${verdict}: ${name} ${detail}`);
    }
  }
}
const failures = (counts.get("wrong value") ?? 0) + (counts.get("wrongly refused") ?? 0);
console.log();
for (const heading of [...counts.keys()].sort()) console.log(`${String(counts.get(heading)).padStart(5)}  ${heading}`);
console.log(
  `${String(failures).padStart(5)}  fail, of ${[...counts.values()].reduce((sum, count) => sum + count, 0)} cases`,
);
process.exitCode = failures > 0 || !counts.has("passes") ? 1 : 0;
