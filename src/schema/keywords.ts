import type { Ajv } from "ajv";
import Big from "big.js";
import { canonical } from "../util/digest.js";
import type { Json } from "../util/json.js";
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
    (wanted: boolean) => (items: Json[]) => !wanted || new Set(items.map(canonical)).size === items.length,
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
  const texts = new Set(values.map(canonical));
  return (data) => texts.has(canonical(data));
}

function listed(values: Json[]): string {
  return clip(values.map((value) => JSON.stringify(value)).join(", "), 400);
}
