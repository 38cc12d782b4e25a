import type { Shape } from "../schema/shape.js";
import type { Json, Path } from "../util/json.js";
import { itemsOf, type Kind, kindOf, kindsOf } from "./kinds.js";

/** What is known of an expression before any call is made. */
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
  holder?: { name?: string; shape: Shape; key: string };
  /** Fields that are known without a schema. */
  fields?: Record<string, Value>;
  /** For `tool.name` and `session.calls`: every tool's name, if all are known. */
  toolNames?: string[];
  /** What was noticed on the way. */
  remarks?: Remark[];
  /** The guards that hold if it is true, and if it is false. */
  ifTrue?: string[];
  ifFalse?: string[];
}

/** One thing that was looked at, for one tool. */
export interface Remark {
  /** The expression's place in the policy, once the whole of it has been read. */
  path?: Path;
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

/** For a value that must be one of these kinds, or evaluation fails. `use` ends the sentence "so it cannot…". */
export function needing({ name, kinds, isOptional }: Value, wanted: readonly Kind[], use: string): Remark[] {
  if (name === undefined || isOptional) return [];
  const subject = `${name} ${use}`;
  if (kinds && !kinds.some((kind) => kind !== "null" && wanted.includes(kind))) {
    return [{ subject, fault: `${name} is ${kinds.join(" or ")} in {tools}, so it cannot ${use}.`, effect: "error" }];
  }
  if (!kinds?.includes("null")) return [{ subject }];
  const guard = notNull(name);
  return [{ subject: guard, fault: `${name} may be null. Guard it with ${guard}.`, effect: "risk", guard }];
}

/** The value, with a remark if it is not one of these kinds. */
export function expecting(value: Value, wanted: readonly Kind[], use: string): Value {
  return { ...value, remarks: distinct([value.remarks, needing(value, wanted, use)]) };
}

/** The remarks that remain once these guards hold. */
export function guarded(remarks: Remark[] = [], guards: string[] = []): Remark[] {
  return remarks.map((remark) => (remark.guard && guards.includes(remark.guard) ? harmless(remark) : remark));
}

/** A field that is only tested for may well be optional. One that is never there is still reported. */
export function harmless(remark: Remark): Remark {
  return remark.effect === "risk" || remark.fault === undefined
    ? { ...remark, fault: undefined, effect: undefined }
    : { ...remark, effect: "guarded" };
}

/** A named expression is shared, so its remarks would otherwise double at each use. */
export function distinct(lists: (Remark[] | undefined)[]): Remark[] {
  const remarks = lists.flatMap((each) => each ?? []);
  return [...new Map(remarks.map((remark) => [JSON.stringify(remark), remark])).values()];
}
