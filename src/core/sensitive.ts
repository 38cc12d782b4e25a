import Big from "big.js";
import { canonical } from "../util/digest.js";
import { Hider, type IsPublic, MASK } from "../util/hider.js";
import { isObject, type Json, type JsonObject, pathsInside } from "../util/json.js";
import { digitsOf, significantDigits, spellingsOf } from "../util/numerals.js";
import type { ActionContent, Explanation } from "./action.js";
import type { Projection } from "./events.js";

/** Hides one action's sensitive values. */
export interface Masker {
  /** Replaces the named arguments. */
  args(args: JsonObject): JsonObject;
  /** Replaces their values where a preview, a result or a message quotes them. */
  quoted<T extends Json | undefined>(value: T): T;
  /** Replaces what a limit measured, if that came from one of them. */
  amount(amount: string): string;
}

export const UNMASKED: Masker = { args: (args) => args, quoted: (value) => value, amount: (amount) => amount };

export function maskerFor({ state, content }: Projection): Masker {
  return createMasker(state.sensitive, [content.args, content.input, content.proposedArgs], content.explanation);
}

/** `paths` are dotted, and pass through lists: `cards.number`. In them, `*` is any key and `**` is any depth. */
export function createMasker(
  paths: readonly string[] | undefined,
  versions: readonly (JsonObject | null | undefined)[],
  explanation?: Explanation,
): Masker {
  if (!paths?.length) return UNMASKED;
  const secrets: (string | number)[] = [];
  const amounts: number[] = [];
  for (const version of versions) {
    if (!version) continue;
    const rest = replaceAt(version, paths, (value) => {
      for (const leaf of leavesOf(value)) secrets.push(leaf);
      return MASK;
    });
    for (const leaf of leavesOf(rest)) if (isNumeric(leaf)) amounts.push(Number(leaf));
  }

  let hider: Hider | undefined;
  let publicDigits: Set<string> | undefined;
  const names = paths.map((path) => wordsOf(path.slice(path.lastIndexOf(".") + 1))).filter((name) => name !== "");
  // A number that is both a secret and an amount is taken for the amount, unless the secret's name leads up to it.
  const isPublicIn = (value: Json | undefined): IsPublic => {
    const figures = limitFiguresIn(value, explanation);
    return (numeral, before) => {
      publicDigits ??= new Set(amounts.flatMap((amount) => [amount, amount / 100].flatMap(spellingsOf)).map(digitsOf));
      if (!publicDigits.has(digitsOf(numeral)) && !figures.includes(numeral)) return false;
      const label = wordsOf(before.replace(/\b(is|was|of)\W*$/, ""));
      return !names.some((name) => label.endsWith(name));
    };
  };
  return {
    args: (args) => replaceAt(args, paths, () => MASK),
    quoted(value) {
      if (value === undefined) return value;
      hider ??= new Hider(secrets.flatMap((secret) => (typeof secret === "number" ? spellingsOf(secret) : secret)));
      return hider.hide(value, isPublicIn(value));
    },
    amount(amount) {
      const digits = significantDigits(amount);
      const isSource = (value: string | number): boolean => isNumeric(value) && significantDigits(value) === digits;
      // A limit that counts calls measures 1.
      return amount !== "1" && secrets.some(isSource) && !amounts.some(isSource) ? MASK : amount;
    },
  };
}

/** Past this many, every argument is masked. */
const MOST_CARRIED = 64;

/**
 * `paths`, with each field of the schema's output that a transform has carried a secret into. A value that the model also
 * gave in the open stays shown, so that it cannot hide an argument from an approver by calling it a secret.
 */
export function withCarriedSecrets(
  paths: string[] | undefined,
  { input, args }: Pick<ActionContent, "input" | "args">,
): string[] | undefined {
  if (!paths?.length || !input) return paths;
  const secrets: (string | number)[] = [];
  const rest = replaceAt(input, paths, (value) => {
    leavesOf(value, secrets);
    return null;
  });
  const normal = (value: Json): string => String(value).trim().toLowerCase();
  const [open, hider] = [
    new Set(leavesOf(rest).map(normal)),
    new Hider(secrets.map(String).flatMap((secret) => [secret, secret.toLowerCase(), secret.toUpperCase()])),
  ];
  const carried = new Set<string>();
  const visit = (value: Json, path: string[]): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, path);
    else if (isObject(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
    else if (!open.has(normal(value)) && hider.hide(value) !== value) carried.add(path.join("."));
  };
  visit(
    replaceAt(args, paths, () => null),
    [],
  );
  if (carried.size === 0) return paths;
  return [...paths, ...(carried.size > MOST_CARRIED ? ["*"] : carried)];
}

function leavesOf(value: Json, leaves: (string | number)[] = []): (string | number)[] {
  if (typeof value === "string" || typeof value === "number") leaves.push(value);
  else if (typeof value === "object" && value !== null) for (const item of Object.values(value)) leavesOf(item, leaves);
  return leaves;
}

function isNumeric(value: string | number): boolean {
  return typeof value === "number" || /^-?\d{1,20}(\.\d{1,20})?$/.test(value);
}

function wordsOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** What a text that names a limit may quote of it: its maximum, and what is left. */
function limitFiguresIn(value: Json | undefined, explanation: Explanation | undefined): string[] {
  const named = explanation?.limits.filter(({ name }) => typeof value === "string" && value.includes(`"${name}"`));
  return named?.flatMap(({ max, used }) => [max, new Big(max).minus(used).toFixed()]) ?? [];
}

/**
 * An edit made from a masked view keeps the real value wherever it left the mask in place. Undefined if a list was so
 * changed that a mask could stand for more than one value, or for none.
 */
export function restoreMasked(
  edited: JsonObject,
  original: JsonObject,
  paths: readonly string[] = [],
): JsonObject | undefined {
  const seen = createMasker(paths, []).args(original);
  let isClear = true;
  const restore = (value: Json, shown: Json | undefined, real: Json | undefined): Json => {
    if (value === MASK) {
      isClear &&= shown === MASK;
      return real ?? null;
    }
    if (Array.isArray(value)) {
      const [shownItems, realItems] = [shown, real].map((list) => (Array.isArray(list) ? list : []));
      const origins = originsOf(value, shownItems ?? []);
      return value.map((item, i) => restore(item, shownItems?.[origins[i] ?? -1], realItems?.[origins[i] ?? -1]));
    }
    if (!isObject(value)) return value;
    const part = (whole: Json | undefined, key: string): Json | undefined => (isObject(whole) ? whole[key] : undefined);
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, restore(item, part(shown, key), part(real, key))]),
    );
  };
  const restored = paths.length === 0 ? edited : (restore(edited, seen, original) as JsonObject);
  return isClear ? restored : undefined;
}

/** Which shown item each edited one came from, or -1 where that is in doubt. */
function originsOf(edited: Json[], shown: Json[]): number[] {
  const [editedTexts = [], shownTexts = []] = [edited, shown].map((list) => list.map(canonical));
  const places = new Map<string, number>();
  for (const [index, text] of shownTexts.entries()) places.set(text, places.has(text) ? -1 : index);
  const changed = editedTexts.filter((text, index) => text !== shownTexts[index]);
  const isInPlace = edited.length === shown.length && changed.length <= 1 && !places.has(changed[0] ?? "");
  return editedTexts.map((text, index) => (isInPlace ? index : (places.get(text) ?? -1)));
}

/** One pass over the arguments, however many paths there are. */
function replaceAt(args: JsonObject, paths: readonly string[], replace: (value: Json) => Json): JsonObject {
  const visit = (value: Json, open: readonly string[]): Json => {
    if (open.length === 0 || typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => visit(item, open));
    const entries = Object.entries(value).map(([key, item]) => {
      const inside = pathsInside(key, open);
      return [key, inside ? visit(item, inside) : replace(item)];
    });
    return Object.fromEntries(entries);
  };
  return visit(args, paths) as JsonObject;
}

export function maskPreview<T extends { summary: string }>(preview: T, mask: Pick<Masker, "quoted">): T {
  return Object.fromEntries(Object.entries(preview).map(([key, part]) => [key, mask.quoted(part)])) as T;
}
