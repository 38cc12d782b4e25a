import { matches, regex } from "../policy/cel/patterns.js";
import { Shape } from "../schema/shape.js";
import { messageOf } from "../util/errors.js";
import { type Json, ownValue } from "../util/json.js";
import { didYouMean, sentence } from "../util/text.js";
import { someOf } from "./finding.js";
import { constantsIn, type Kind, lacks, narrowed } from "./kinds.js";
import { constant, distinct, harmless, itemOf, needing, notNull, type Remark, shaped, type Value } from "./values.js";

/** What an operator or function makes of its first two operands. Its remarks and guards are only those that it adds. */
type Operator = (left: Value, right: Value, name: string) => Value;

const NUMBER: Value = { kinds: ["a number"] };

const TEXT = { type: "string" };
const URL_PARTS = Shape.of({
  type: "object",
  properties: { scheme: TEXT, host: TEXT, port: { type: "integer" }, path: TEXT },
  required: ["scheme", "host", "port", "path"],
});

const OPERATORS: Record<string, Operator> = {
  "[]": select,
  "[?]": select,
  has: (holder, key) => presence(holder, String(key.constant)),
  "==": equality,
  "!=": (left, right) => negated(equality(left, right)),
  in: membership,
  ...Object.fromEntries(["<", "<=", ">", ">=", "+", "-", "*", "/", "%"].map((sign) => [sign, arithmeticOrOrder])),
  ...Object.fromEntries(["startsWith", "endsWith", "contains", "matches"].map((name) => [name, textTest])),
  ...Object.fromEntries(["int", "uint", "double"].map((name) => [name, () => NUMBER])),
  "-_": (value) => ({ remarks: needing(value, ["a number"], "be negated") }),
  size: (value) => ({ ...NUMBER, remarks: needing(value, ["text", "a list", "a map"], "have a size") }),
  map: () => ({ kinds: ["a map"] }),
  string: () => ({ kinds: ["text"] }),
  date: () => ({ kinds: ["a timestamp"] }),
  timestamp: () => ({ kinds: ["a timestamp"] }),
  url: (text) => ({ ...shaped("url()", URL_PARTS, true), remarks: needing(text, ["text"], "be read as a URL") }),
  orValue,
};

/** A field that an operand only probed counts as guarded either way: `args.?n.orValue(0) > 5` may well be a guard. */
export function apply(name: string, operands: Value[]): Value {
  const [left = {}, right = {}] = operands;
  const result = name === "list" ? list(operands) : (ownValue(OPERATORS, name)?.(left, right, name) ?? {});
  const probing = name === "has" ? [] : operands;
  const probed = probing.flatMap(({ ifTrue = [], ifFalse }) => ifTrue.filter((guard) => ifFalse?.includes(guard)));
  const withProbed = (guards: string[] = []): string[] => [...new Set([...probed, ...guards])];
  const remarks = distinct([...operands, result].map((each) => each.remarks));
  return { ...result, remarks, ifTrue: withProbed(result.ifTrue), ifFalse: withProbed(result.ifFalse) };
}

export function negated({ constant: known, remarks, ifTrue, ifFalse }: Value): Value {
  return { ...(typeof known === "boolean" && constant(!known)), remarks, ifTrue: ifFalse, ifFalse: ifTrue };
}

function list(items: Value[]): Value {
  const constants = items.map((item) => item.constant);
  // Through `define`, a list of lists can double at each line.
  const isKnown = !constants.includes(undefined) && JSON.stringify(constants).length < 1_000_000;
  return isKnown ? constant(constants as Json[]) : { kinds: ["a list"] };
}

function select(holder: Value, { constant: key }: Value, operator: string): Value {
  const isOptional = operator === "[?]" || holder.isOptional;
  if (typeof key !== "string") return { ...itemOf(holder), isOptional };
  if (holder.name === "session.calls") return { ...NUMBER, remarks: naming(holder, key) };
  const known = ownValue(holder.fields ?? {}, key);
  if (known) return known;
  const { remarks = [], ...field } = fieldOf(holder, key);
  if (!isOptional) {
    const ifNull = holder.kinds?.includes("null") ? needing(holder, ["a map"], "have fields") : [];
    return { ...field, remarks: [...ifNull, ...remarks] };
  }
  // Only a map can be asked for a field that may be absent. `.?` also takes null.
  const ofHolder = holding(holder).filter(({ effect }) => operator !== "[?]" || effect !== "risk");
  const probed = [field.name ?? ""];
  return { ...field, isOptional, remarks: [...ofHolder, ...remarks.map(harmless)], ifTrue: probed, ifFalse: probed };
}

function presence(holder: Value, key: string): Value {
  const { name = "", isPresent, remarks = [] } = fieldOf(holder, key);
  const known = isPresent === undefined || holder.kinds?.includes("null") ? {} : constant(isPresent);
  return { ...known, remarks: [...holding(holder), ...remarks.map(harmless)], ifTrue: [name] };
}

function holding(holder: Value): Remark[] {
  return needing({ ...holder, isOptional: false }, ["a map"], "have fields");
}

/** `isPresent` is set only if it is certain. */
function fieldOf(holder: Value, key: string): Value & { isPresent?: boolean } {
  const name = holder.name && `${holder.name}.${key}`;
  if (!holder.shape || name === undefined) return { name };
  const shape = narrowed(holder.shape, {});
  const isMap = holder.kinds?.includes("a map") ?? true;
  if (!isMap || lacks(shape, key, holder.isClosed ?? false)) {
    const hint = isMap ? didYouMean(key, shape.keys()) : ` ${holder.name} is ${holder.kinds?.join(" or ")}.`;
    const fault = `there is no ${name} in {tools}.${hint}`;
    return { name, isPresent: false, remarks: [{ subject: name, fault, effect: "error", guard: name }] };
  }
  const child = shape.child(key);
  const field = { ...shaped(name, child, holder.isClosed), holder: { name: holder.name, shape, key } };
  if (shape.requires(key) || child.defaultValue() !== undefined)
    return { ...field, isPresent: true, remarks: [{ subject: name }] };
  if (!shape.keys().includes(key)) return { ...field, remarks: [{ subject: name }] };
  const fault = `${name} is optional in {tools}. Guard it with has(), or give it a fallback with .? and orValue().`;
  return { ...field, remarks: [{ subject: name, fault, effect: "risk", guard: name }] };
}

function naming({ toolNames }: Value, tool: Json | undefined): Remark[] {
  if (typeof tool !== "string" || !toolNames || toolNames.includes(tool)) return [];
  return [{ subject: tool, fault: `no tool is named "${tool}".${didYouMean(tool, toolNames)}`, effect: "guarded" }];
}

function equality(left: Value, right: Value): Value {
  const [value, other] = left.name === undefined ? [right, left] : [left, right];
  const isKnown = [value, other].every((each) => each.constant !== undefined && typeof each.constant !== "object");
  return {
    ...(isKnown && constant(value.constant === other.constant)),
    remarks: equating(value, other),
    ...(other.constant === null ? { ifFalse: [notNull(value.name)] } : { ifTrue: taggedBy(value, other.constant) }),
  };
}

function membership(item: Value, whole: Value): Value {
  const [one, many] = [item.constant, whole.constant];
  if (typeof one === "string" && whole.kinds?.includes("a map")) return presence(whole, one);
  if (!Array.isArray(many))
    return { remarks: [...needing(whole, ["a list", "a map"], 'follow "in"'), ...equating(itemOf(whole), item)] };
  const [tags = [], ...others] = many.map((each) => taggedBy(item, each));
  return {
    ...(one !== undefined && typeof one !== "object" && constant(many.includes(one))),
    remarks: many.flatMap((each) => equating(item, constant(each))),
    ifTrue: tags.filter((tag) => others.every((each) => each.includes(tag))),
  };
}

/** For `value == other`, which is quietly false where it cannot hold. */
function equating(value: Value, other: Value): Remark[] {
  const { name, kinds, shape, fallback } = value;
  const { constant: given } = other;
  if (name === "tool.name") return naming(value, given);
  if (name === undefined || !other.kinds || given === null || (given !== undefined && given === fallback)) return [];
  const shown = given === undefined ? (other.name ?? other.kinds.join(" or ")) : JSON.stringify(given);
  const subject = `${name} == ${shown}`;
  const idle = (fault: string): Remark[] => [{ subject, fault, effect: "idle" }];
  if (!kinds || value.isOptional) return [{ subject }];
  if (!kinds.some((kind) => other.kinds?.includes(kind)))
    return idle(`${name} is ${kinds.join(" or ")} in {tools}, so it never equals ${shown}.`);
  const values = (shape ? constantsIn(shape) : []).map((each) => JSON.stringify(each));
  if (given === undefined || values.length === 0 || shape?.admits(given)) return [{ subject }];
  return idle(`${name} is never ${shown} in {tools}. It is one of ${someOf(values, 8)}.`);
}

/** The fields that `value == tag` shows to be present, where the value tells the members of a union apart. */
function taggedBy({ holder }: Value, tag: Json | undefined): string[] {
  const shape = tag === undefined ? undefined : holder?.shape.narrowTo({ [holder.key]: tag });
  return shape?.keys().flatMap((key) => (shape.requires(key) ? `${holder?.name}.${key}` : [])) ?? [];
}

function arithmeticOrOrder(left: Value, right: Value, sign: string): Value {
  const isOrder = /^[<>]/.test(sign);
  const demands = (value: Value, { kinds }: Value): Remark[] => {
    if (isOrder && kinds?.some((kind) => kind !== "null"))
      return needing(value, kinds, `be compared with ${kinds.join(" or ")}`);
    const more: Kind[] = isOrder || sign === "+" ? ["text", "true or false", "a list"] : [];
    return needing(value, ["a number", "a timestamp", ...more], `take ${sign}`);
  };
  const [first, second] = [demands(left, right), demands(right, left)];
  // One error is enough: the other side would say the same in reverse.
  const remarks = [first, second].every(([remark]) => remark?.effect === "error") ? first : [...first, ...second];
  const [a, b] = [left.constant, right.constant];
  if (isOrder && typeof a === "number" && typeof b === "number")
    return { ...constant(a === b ? sign.endsWith("=") : a < b === sign.startsWith("<")), remarks };
  return { ...(/[*/%]/.test(sign) && NUMBER), remarks };
}

/** A literal pattern is checked as the policy loads. One that comes through a name is first seen here. */
function textTest(receiver: Value, { constant: part }: Value, name: string): Value {
  const remarks = needing(receiver, ["text"], `take ${name}()`);
  if (typeof part !== "string") return { remarks };
  try {
    const pattern = name === "matches" && regex(part);
    const text = receiver.constant;
    if (typeof text !== "string") return { remarks };
    const method = (name === "contains" ? "includes" : name) as "includes" | "startsWith" | "endsWith";
    return { ...constant(pattern ? matches(text, pattern) : text[method](part)), remarks };
  } catch (error) {
    return { remarks: [...remarks, { subject: part, fault: sentence(messageOf(error)), effect: "error" }] };
  }
}

function orValue(optional: Value, { constant: fallback, kinds }: Value): Value {
  if (fallback === undefined || !optional.kinds || !kinds) return {};
  // A map or a list in its place has none of the schema's fields.
  const shape = typeof fallback === "object" ? undefined : optional.shape;
  return { name: optional.name, shape, fallback, kinds: [...new Set([...optional.kinds, ...kinds])] };
}
