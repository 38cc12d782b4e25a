import type { Ajv } from "ajv";
import Big from "big.js";
import { sha256 } from "../util/digest.js";
import { isObject, type Json } from "../util/json.js";
import { clip } from "../util/text.js";

/**
 * Replaces the checks that Ajv gets wrong on a model's input. Its equality calls a key named `valueOf` or `toString`,
 * its `uniqueItems` and `url` take quadratic time, and its `multipleOf` divides in binary.
 */
export function replaceKeywords(ajv: Ajv): void {
  function replace<Given, Data>(
    keyword: string,
    type: "number" | "array" | undefined,
    compile: (given: Given) => (data: Data) => boolean,
    message: (given: Given) => string,
  ): void {
    ajv.removeKeyword(keyword);
    ajv.addKeyword({ keyword, type, compile, errors: false, error: { message: ({ schema }) => message(schema) } });
  }
  replace("enum", undefined, isAmong, (values) => `must be one of ${listed(values)}`);
  replace(
    "const",
    undefined,
    (value: Json) => isAmong([value]),
    (value) => `must be ${listed([value])}`,
  );
  replace(
    "uniqueItems",
    "array",
    (wanted: boolean) => (items: Json[]) => !wanted || new Set(items.map(fingerprint)).size === items.length,
    () => "must not hold the same item twice",
  );
  replace(
    "multipleOf",
    "number",
    (step: number) => (value: number) => new Big(value).mod(step).eq(0),
    (step) => `must be a multiple of ${step}`,
  );
  // Draft-04's name for `$id`, which Ajv refuses outright.
  ajv.removeKeyword("id");
  ajv.addFormat("url", (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text));
}

function isAmong(values: Json[]): (data: Json) => boolean {
  const isScalar = (value: Json): boolean => typeof value !== "object" || value === null;
  const scalars = new Set(values.filter(isScalar));
  const others = new Set(values.filter((value) => !isScalar(value)).map(fingerprint));
  return (data) => (isScalar(data) ? scalars.has(data) : others.size > 0 && others.has(fingerprint(data)));
}

/** Validators are given copies, which nothing alters before their last validation. */
const fingerprints = new WeakMap<object, string>();
const LONGEST_FINGERPRINT = 100;

/** Short text that equal values share. Each part is read once, however many of the lists around it are compared. */
function fingerprint(value: Json): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const known = fingerprints.get(value);
  if (known !== undefined) return known;
  const text = isObject(value)
    ? `{${Object.entries(value)
        .map(([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)}`)
        .sort()}}`
    : `[${value.map(fingerprint)}]`;
  const short = text.length > LONGEST_FINGERPRINT ? `#${sha256(text)}` : text;
  fingerprints.set(value, short);
  return short;
}

function listed(values: Json[]): string {
  return clip(values.map((value) => JSON.stringify(value)).join(", "), 400);
}
