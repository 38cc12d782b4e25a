import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { messageOf } from "../util/errors.js";
import { isObject, type Json, type JsonObject, type Path } from "../util/json.js";
import type { Problem } from "../util/problems.js";
import { replaceKeywords } from "./keywords.js";
import { compilePattern } from "./pattern.js";

type Draft = "draft-07" | "2020-12";

const DRAFTS = { "draft-07": Ajv, "2020-12": Ajv2020 };

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  ownProperties: true,
  addUsedSchema: false,
  logger: false,
  code: { regExp: Object.assign((source: string) => compilePattern(source), { code: "compilePattern" }) },
};

// An instance keeps every schema that it has compiled, so it is replaced before a long-lived process collects many.
const COMPILES_PER_INSTANCE = 2000;
const instances: Partial<Record<Draft, { ajv: Ajv; compiles: number }>> = {};

function instanceFor(draft: Draft): Ajv {
  let instance = instances[draft];
  if (!instance || instance.compiles >= COMPILES_PER_INSTANCE) {
    instance = { ajv: new DRAFTS[draft](OPTIONS), compiles: 0 };
    formats.default(instance.ajv);
    replaceKeywords(instance.ajv);
    instances[draft] = instance;
  }
  instance.compiles += 1;
  return instance.ajv;
}

/** Of JSON text. A compiled schema takes many times as much. */
const MOST_CACHED_LENGTH = 1024 * 1024;
const cache = { validators: new Map<string, ValidateFunction>(), length: 0 };

// Tools that are added for each session bring the same schemas, and compiling one costs more than judging a call.
function validatorFor(schema: JsonObject): ValidateFunction {
  const text = JSON.stringify(schema);
  const cached = cache.validators.get(text);
  if (cached) return cached;
  const validate = compile(withoutKeywords(JSON.parse(text), isNullNote) as JsonObject);
  if (cache.length + text.length > MOST_CACHED_LENGTH) {
    cache.validators.clear();
    cache.length = 0;
  }
  cache.validators.set(text, validate);
  cache.length += text.length;
  return validate;
}

const NOTES = ["description", "title", "$comment", "examples"];
const HOLDS_DATA = ["const", "enum", "default", "examples"];
const HOLDS_NAMES = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/** Serialisers write null for a description that is not set. It says nothing about a value, but Ajv refuses it. */
function isNullNote(keyword: string, value: Json): boolean {
  return value === null && NOTES.includes(keyword);
}

/** The same schema, with no default to fill in. */
export function withoutDefaults(schema: object): JsonObject {
  return withoutKeywords(JSON.parse(JSON.stringify(schema)), (keyword) => keyword === "default") as JsonObject;
}

function withoutKeywords(
  schema: Json,
  isDropped: (keyword: string, value: Json) => boolean,
  keysAreNames = false,
): Json {
  if (Array.isArray(schema)) return schema.map((item) => withoutKeywords(item, isDropped));
  if (!isObject(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([key, item]) => {
    if (keysAreNames) return [[key, withoutKeywords(item, isDropped)]];
    if (isDropped(key, item)) return [];
    return [[key, HOLDS_DATA.includes(key) ? item : withoutKeywords(item, isDropped, HOLDS_NAMES.includes(key))]];
  });
  return Object.fromEntries(entries);
}

/** Throws if the schema cannot compile. */
export function compileJsonSchema(schema: JsonObject): (value: Json) => Problem[] {
  const validate = validatorFor(schema);
  return (value) => {
    try {
      if (validate(value)) return [];
    } catch (error) {
      // Such as a schema that refers to itself without end.
      return [{ path: [], message: `The schema could not be applied: ${messageOf(error)}` }];
    }
    return explainChoices((validate.errors ?? []).slice(0, 100)).flatMap((error) => problemOf(error, value));
  };
}

function compile({ $schema, ...rest }: JsonObject): ValidateFunction {
  // An asynchronous validator returns a promise, which would read as "valid".
  if (rest.$async) throw new Error("$async schemas are not supported");
  // Without an id, Ajv cannot resolve `"$ref": "#"` in a schema that it does not keep.
  const schema = { $id: "countersign:/schema", ...rest };
  if (/draft-0[467]/.test(String($schema))) return instanceFor("draft-07").compile(schema);
  try {
    return instanceFor("2020-12").compile(schema);
  } catch (error) {
    if (String($schema).includes("2020-12")) throw error;
    return instanceFor("draft-07").compile(schema);
  }
}

/** Ajv lists each failed branch of a choice as a demand of its own: "must be string. must be null". */
function explainChoices(errors: ErrorObject[]): ErrorObject[] {
  const isChoice = ({ keyword, params }: ErrorObject): boolean =>
    keyword === "anyOf" || (keyword === "oneOf" && !params.passingSchemas);
  return errors.filter(isChoice).reduce((rest, choice) => {
    const within = rest.filter((e) => !isChoice(e) && `${e.instancePath}/`.startsWith(`${choice.instancePath}/`));
    const kinds = within.filter((e) => e.instancePath === choice.instancePath && /^(type|const|enum)$/.test(e.keyword));
    const others = rest.filter((error) => error !== choice && !kinds.includes(error));
    const particulars = within.length - kinds.length;
    if (particulars === 1 || within.length === 0) return others;
    const wanted = [...new Set(kinds.map(({ message }) => message?.replace("must be ", "")))].join(" or ");
    const message = particulars === 0 ? `must be ${wanted}` : "One of the allowed forms is enough, but none is met";
    return [...others, { ...choice, keyword: "choice", message }];
  }, errors);
}

function problemOf({ keyword, instancePath, params, message }: ErrorObject, root: Json): Problem[] {
  const path = pathOf(instancePath, root);
  switch (keyword) {
    case "required":
      return [{ path: [...path, params.missingProperty], message: "is required" }];
    case "additionalProperties":
    case "unevaluatedProperties":
      return [{ path: [...path, params.additionalProperty ?? params.unevaluatedProperty], message: UNDECLARED }];
    case "type":
      return [{ path, message: `must be ${[params.type].flat().join(" or ")}` }];
    case "if":
      return [];
    default:
      return [{ path, message: message?.replace("NOT", "not") ?? "is invalid" }];
  }
}

export const UNDECLARED = "is not a field of this tool. Leave it out.";

export function pointerParts(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function pathOf(pointer: string, root: Json): Path {
  let value: Json | undefined = root;
  return pointerParts(pointer).map((part) => {
    const parent = value;
    value = Array.isArray(parent) ? parent[Number(part)] : isObject(parent) ? parent[part] : undefined;
    return Array.isArray(parent) ? Number(part) : part;
  });
}
