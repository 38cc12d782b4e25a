import type { Shape } from "../schema/shape.js";
import type { Json, Path } from "../util/json.js";
import { didYouMean } from "../util/text.js";
import { someOf } from "./finding.js";
import { constantsIn, itemsOf, type Kind, kindOf, kindsOf, lacks, narrowed } from "./kinds.js";

/** What is known of a value before any call is made. */
export interface Value {
  /** How a message names it, such as `args.items[].price`. Guards go by it too. */
  name?: string;
  shape?: Shape;
  /** Keys that the shape does not declare are refused. */
  isClosed?: boolean;
  kinds?: Kind[];
  constant?: Json;
  /** It was reached through `.?`, so that its absence is no error. */
  isOptional?: boolean;
  /** What `orValue` gives in its place. */
  fallback?: Json;
  /** The guards that each item of this list has passed. */
  filteredBy?: string[];
  /** For a field: the map that holds it. */
  holder?: { value: Value; key: string };
}

/** One thing that was looked at, for one tool. */
export interface Remark {
  /** The expression's place in the policy. */
  path: Path;
  /** The same for every tool. */
  subject: string;
  /** Absent if all is well. */
  fault?: string;
  /**
   * `error`: evaluation fails. `risk`: it fails for some calls. `idle`: a comparison can never hold.
   * `guarded`: a test for something that is never there.
   */
  effect?: "error" | "risk" | "idle" | "guarded";
  /** The guard that would make it harmless. */
  guard?: string;
}

export type Remarked = Omit<Remark, "path">;

/** What an expression gives, and what was noticed on the way. */
export interface Reading {
  value: Value;
  remarks: Remark[];
  /** The guards that hold if it is true, and if it is false. */
  ifTrue: string[];
  ifFalse: string[];
}

export function plainly(value: Value): Reading {
  return { value, remarks: [], ifTrue: [], ifFalse: [] };
}

export function constant(value: Json): Value {
  return { constant: value, kinds: [kindOf(value)] };
}

export function shaped(name: string, shape: Shape | undefined, isClosed = false): Value {
  return { name, shape, isClosed, kinds: shape && kindsOf(shape) };
}

export function itemOf({ name, shape, isClosed }: Value): Value {
  return shape ? shaped(`${name}[]`, itemsOf(shape), isClosed) : {};
}

/** The guard that `x != null` is. That of `has(x)` is the name itself. */
export function notNull(name: string | undefined): string {
  return `${name} != null`;
}

/** A field's value, and whether it is there, if that is certain. */
export function fieldOf(holder: Value, key: string): { value: Value; isPresent?: boolean; remark?: Remarked } {
  const name = holder.name && `${holder.name}.${key}`;
  if (!holder.shape || name === undefined) return { value: { name } };
  const shape = narrowed(holder.shape, {});
  const isMap = holder.kinds?.includes("a map") ?? true;
  if (!isMap || lacks(shape, key, holder.isClosed ?? false)) {
    const hint = isMap ? didYouMean(key, shape.keys()) : ` ${holder.name} is ${holder.kinds?.join(" or ")}.`;
    const fault = `there is no ${name} in {tools}.${hint}`;
    return { value: { name }, isPresent: false, remark: { subject: name, fault, effect: "error", guard: name } };
  }
  const child = shape.child(key);
  const value = { ...shaped(name, child, holder.isClosed), holder: { value: { ...holder, shape }, key } };
  const isPresent = shape.requires(key) || child.defaultValue() !== undefined;
  if (isPresent || !shape.keys().includes(key)) {
    return { value, isPresent: isPresent || undefined, remark: { subject: name } };
  }
  const fault = `${name} is optional in {tools}. Guard it with has(), or give it a fallback with .? and orValue().`;
  return { value, remark: { subject: name, fault, effect: "risk", guard: name } };
}

/** For a value that must be one of these kinds, or evaluation fails. `use` ends the sentence "so it cannot…". */
export function needing({ name, kinds, isOptional }: Value, wanted: readonly Kind[], use: string): Remarked[] {
  if (name === undefined || isOptional) return [];
  const subject = `${name} ${use}`;
  if (kinds && !kinds.some((kind) => kind !== "null" && wanted.includes(kind))) {
    return [{ subject, fault: `${name} is ${kinds.join(" or ")} in {tools}, so it cannot ${use}.`, effect: "error" }];
  }
  if (!kinds?.includes("null")) return [{ subject }];
  const guard = notNull(name);
  return [{ subject: guard, fault: `${name} may be null. Guard it with ${guard}.`, effect: "risk", guard }];
}

/** For `value == other`, which is quietly false where it cannot hold. */
export function equating(value: Value, other: Value): Remarked[] {
  const { name, kinds, shape, fallback } = value;
  const { constant: given } = other;
  if (name === undefined || !other.kinds || given === null || (given !== undefined && given === fallback)) return [];
  const shown = given === undefined ? (other.name ?? other.kinds.join(" or ")) : JSON.stringify(given);
  const subject = `${name} == ${shown}`;
  if (!kinds || value.isOptional) return [{ subject }];
  if (!kinds.some((kind) => other.kinds?.includes(kind))) {
    return [
      { subject, fault: `${name} is ${kinds.join(" or ")} in {tools}, so it never equals ${shown}.`, effect: "idle" },
    ];
  }
  const values = shape ? constantsIn(shape) : [];
  if (given === undefined || values.length === 0 || shape?.admits(given)) return [{ subject }];
  const listed = someOf(
    values.map((each) => JSON.stringify(each)),
    8,
  );
  return [{ subject, fault: `${name} is never ${shown} in {tools}. It is one of ${listed}.`, effect: "idle" }];
}

/** What `value == other` shows to be present, where the value is the tag of a union. */
export function taggedBy({ holder }: Value, { constant: tag }: Value): string[] {
  const shape = tag === undefined ? undefined : holder?.value.shape?.narrowTo({ [holder.key]: tag });
  return shape?.keys().flatMap((key) => (shape.requires(key) ? `${holder?.value.name}.${key}` : [])) ?? [];
}

/** The remarks that remain once these guards hold. */
export function guarded(remarks: readonly Remark[], guards: readonly string[]): Remark[] {
  return remarks.map((remark) =>
    remark.guard !== undefined && guards.includes(remark.guard) ? harmless(remark) : remark,
  );
}

/** A field that is only tested for may well be optional. One that is never there is still worth a word. */
export function harmless<Noted extends Remarked>(remark: Noted): Noted {
  return remark.effect === "risk" || remark.fault === undefined
    ? { ...remark, fault: undefined, effect: undefined }
    : { ...remark, effect: "guarded" };
}

export function distinct(remarks: readonly Remark[]): Remark[] {
  return [...new Map(remarks.map((remark) => [JSON.stringify(remark), remark])).values()];
}
