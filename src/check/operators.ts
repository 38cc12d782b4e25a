import { regex } from "../policy/cel/patterns.js";
import { messageOf } from "../util/errors.js";
import type { Json, Path } from "../util/json.js";
import { didYouMean, sentence } from "../util/text.js";
import type { Kind } from "./kinds.js";
import {
  constant,
  distinct,
  equating,
  fieldOf,
  guarded,
  harmless,
  itemOf,
  needing,
  notNull,
  plainly,
  type Reading,
  type Remark,
  type Remarked,
  taggedBy,
  type Value,
} from "./readings.js";

const ORDERED: Kind[] = ["a number", "text", "a timestamp", "true or false"];
export const NUMBER: Value = { kinds: ["a number"] };

/** What CEL's operators make of operands that have already been read. Nothing here sees syntax or names in scope. */
export class Operators {
  readonly #path: Path;
  readonly #toolNames: readonly string[] | undefined;

  /** `path` is the expression's place in the policy. `toolNames` is every tool's name, if all are known. */
  constructor(path: Path, toolNames: readonly string[] | undefined) {
    this.#path = path;
    this.#toolNames = toolNames;
  }

  placed(remarks: readonly Remarked[]): Remark[] {
    return remarks.map((remark) => ({ ...remark, path: this.#path }));
  }

  /** A field that any part only probed counts as guarded either way: `args.?n.orValue(0) > 5` may well be a guard. */
  join(value: Value, parts: readonly Reading[], more: readonly Remarked[] = []): Reading {
    const probed = parts.flatMap(({ ifTrue, ifFalse }) => ifTrue.filter((guard) => ifFalse.includes(guard)));
    const remarks = [...parts.flatMap(({ remarks }) => remarks), ...this.placed(more)];
    return { value, remarks, ifTrue: probed, ifFalse: probed };
  }

  list(items: Reading[]): Reading {
    const constants = items.map(({ value }) => value.constant);
    return this.join(constants.includes(undefined) ? { kinds: ["a list"] } : constant(constants as Json[]), items);
  }

  field(holder: Reading, key: string, isProbe: boolean): Reading {
    const { name, isOptional } = holder.value;
    if (name === "session.calls") return this.join(NUMBER, [holder], this.#naming(key));
    const { value, remark } = fieldOf(holder.value, key);
    if (!isProbe && !isOptional) {
      const ofNull = holder.value.kinds?.includes("null") ? needing(holder.value, ["a map"], "have fields") : [];
      return this.join(value, [holder], [...ofNull, ...(remark ? [remark] : [])]);
    }
    const joined = this.join(
      { ...value, isOptional: true },
      [holder],
      [...holding(holder.value, isProbe), ...(remark ? [harmless(remark)] : [])],
    );
    const probed = [...joined.ifTrue, value.name ?? ""];
    return { ...joined, ifTrue: probed, ifFalse: probed };
  }

  /** `holder[index]`, where the index is not a known text. */
  item(holder: Reading, index: Reading, isProbe: boolean): Reading {
    const isOptional = isProbe || holder.value.isOptional;
    return this.join({ ...itemOf(holder.value), isOptional }, [holder, index]);
  }

  presence(holder: Reading, key: string): Reading {
    const { value, isPresent, remark } = fieldOf(holder.value, key);
    const known = isPresent === undefined || holder.value.kinds?.includes("null") ? {} : constant(isPresent);
    const remarks = [...holding(holder.value), ...(remark ? [harmless(remark)] : [])];
    return { ...this.join(known, [holder], remarks), ifTrue: [value.name ?? ""], ifFalse: [] };
  }

  #naming(tool: Json | undefined): Remarked[] {
    if (typeof tool !== "string" || !this.#toolNames || this.#toolNames.includes(tool)) return [];
    const fault = `no tool is named "${tool}".${didYouMean(tool, this.#toolNames)}`;
    return [{ subject: tool, fault, effect: "guarded" }];
  }

  binary(operator: string, left: Reading, right: Reading): Reading {
    if (operator === "==") return this.#equality(left, right);
    if (operator === "!=") return negated(this.#equality(left, right));
    if (operator === "in") return this.#membership(left, right);
    const isOrdering = /^[<>]/.test(operator);
    const demands = (value: Value, other: Value): Remarked[] => {
      if (isOrdering && other.kinds?.some((kind) => kind !== "null")) {
        return needing(value, other.kinds, `be compared with ${other.kinds.join(" or ")}`);
      }
      const wanted: Kind[] = /[*/%-]/.test(operator) ? ["a number", "a timestamp"] : [...ORDERED, "a list"];
      return needing(value, wanted, `take ${operator}`);
    };
    const remarks = [...demands(left.value, right.value), ...demands(right.value, left.value)];
    const result = isOrdering ? ordering(operator, left.value, right.value) : /[*/%]/.test(operator) ? NUMBER : {};
    // One fault is enough: the other side would say the same in reverse.
    const errors = remarks.filter(({ effect }) => effect === "error");
    return this.join(
      result,
      [left, right],
      remarks.filter((remark) => !errors.slice(1).includes(remark)),
    );
  }

  #equality(left: Reading, right: Reading): Reading {
    const isReversed = left.value.name === undefined;
    const [value, other] = isReversed ? [right.value, left.value] : [left.value, right.value];
    const isKnown = [value, other].every((each) => each.constant !== undefined && typeof each.constant !== "object");
    const remarks = value.name === "tool.name" ? this.#naming(other.constant) : equating(value, other);
    const joined = this.join(isKnown ? constant(value.constant === other.constant) : {}, [left, right], remarks);
    if (other.constant === null) return { ...joined, ifFalse: [...joined.ifFalse, notNull(value.name)] };
    return { ...joined, ifTrue: [...joined.ifTrue, ...taggedBy(value, other)] };
  }

  #membership(item: Reading, whole: Reading): Reading {
    const { constant: one, name } = item.value;
    const { constant: many, kinds } = whole.value;
    if (typeof one === "string" && kinds?.includes("a map")) return this.presence(whole, one);
    if (!Array.isArray(many)) {
      const remarks = [
        needing(whole.value, ["a list", "a map"], 'follow "in"'),
        equating(itemOf(whole.value), item.value),
      ];
      return this.join({}, [item, whole], remarks.flat());
    }
    const remarks = many.flatMap((each) =>
      name === "tool.name" ? this.#naming(each) : equating(item.value, constant(each)),
    );
    const joined = this.join(
      one === undefined || typeof one === "object" ? {} : constant(many.includes(one)),
      [item],
      remarks,
    );
    const [tags = [], ...others] = many.map((each) => taggedBy(item.value, constant(each)));
    return {
      ...joined,
      ifTrue: [...joined.ifTrue, ...tags.filter((tag) => others.every((each) => each.includes(tag)))],
    };
  }
}

/** Only a map can be asked for a field that may be absent. `.?` also takes null. */
function holding(holder: Value, takesNull = false): Remarked[] {
  const remarks = needing({ ...holder, isOptional: false }, ["a map"], "have fields");
  return takesNull ? remarks.filter(({ effect }) => effect !== "risk") : remarks;
}

export function negated({ value, remarks, ifTrue, ifFalse }: Reading): Reading {
  const known = typeof value.constant === "boolean" ? constant(!value.constant) : {};
  return { value: known, remarks, ifTrue: ifFalse, ifFalse: ifTrue };
}

/** In CEL, a false side hides an error on the other, whichever comes first. */
export function both(left: Reading, right: Reading): Reading {
  const decisive = [left, right].filter(({ value }) => value.constant === false);
  if (decisive.length > 0) return { ...plainly(constant(false)), remarks: decisive.flatMap(({ remarks }) => remarks) };
  const open = [left, right].filter(({ value }) => value.constant !== true);
  return {
    value: open.length === 0 ? constant(true) : {},
    // Named expressions are shared, so their remarks would otherwise double at each use.
    remarks: distinct([...guarded(left.remarks, right.ifTrue), ...guarded(right.remarks, left.ifTrue)]),
    ifTrue: [...new Set([...left.ifTrue, ...right.ifTrue])],
    ifFalse: open[0]?.ifFalse.filter((guard) => open.every(({ ifFalse }) => ifFalse.includes(guard))) ?? [],
  };
}

function ordering(operator: string, { constant: left }: Value, { constant: right }: Value): Value {
  if (typeof left !== "number" || typeof right !== "number") return {};
  return constant(left === right ? operator.endsWith("=") : left < right === operator.startsWith("<"));
}

/** A literal pattern is checked as the policy loads. One that comes through a name is first seen here. */
export function patternFaults({ constant: pattern }: Value): Remarked[] {
  if (typeof pattern !== "string") return [];
  try {
    regex(pattern);
    return [];
  } catch (error) {
    return [{ subject: pattern, fault: sentence(messageOf(error)), effect: "error" }];
  }
}

export function textTest(name: string, { constant: text }: Value, { constant: part }: Value): Value {
  if (typeof text !== "string" || typeof part !== "string") return {};
  if (name === "matches") return constant(regex(part).test(text));
  return constant(name === "contains" ? text.includes(part) : text[name as "startsWith" | "endsWith"](part));
}

export function orValue(optional: Value, { constant: fallback, kinds }: Value): Value {
  if (fallback === undefined || !optional.kinds || !kinds) return {};
  // A map or a list in its place has none of the schema's fields.
  const shape = typeof fallback === "object" ? undefined : optional.shape;
  return { name: optional.name, shape, fallback, kinds: [...new Set([...optional.kinds, ...kinds])] };
}
