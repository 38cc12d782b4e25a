// The types of what json.ts and exact.ts make of a result.
import type { Json } from "../../util/json.js";

/** A value as the ledger's JSON has it. A `Date` is text, a `Set` is a list, and methods are gone. */
export type AsJson<Value> = unknown extends Value ? Json : Stored<Value, false>;

/** A result as `undo` gets it: as JSON, except that bytes are restored, and usually a `Date`, BigInt, `Map` or `Set`. */
export type AsKept<Value> = unknown extends Value ? Value : Stored<Value, true>;

type Stored<Value, IsKept> = Value extends Json
  ? Value
  : Value extends Unwritten
    ? undefined
    : Value extends Uint8Array | ArrayBufferLike
      ? IsKept extends true
        ? Value
        : { $countersign: string; base64: string }
      : (IsKept extends true ? Restored<Value> : never) | Written<Value, IsKept>;

// biome-ignore lint/suspicious/noConfusingVoidType: it is the result of a tool that returns nothing
type Unwritten = undefined | void | symbol | ((...args: never) => unknown);

type Restored<Value> =
  Value extends ReadonlyMap<infer Key, infer Item>
    ? Map<AsKept<Key>, AsKept<Item>>
    : Value extends ReadonlySet<infer Item>
      ? Set<AsKept<Item>>
      : Extract<Value, Date | bigint>;

type Written<Value, IsKept> = Value extends bigint
  ? number | string
  : Value extends { toJSON(...args: never): infer Own }
    ? Part<Own, IsKept>
    : Value extends ReadonlyMap<infer Key, infer Item>
      ? Record<string, Field<Item, IsKept>> | (Key extends string ? never : ListItem<Key | Item, IsKept>[][])
      : Value extends ReadonlySet<infer Item> | readonly (infer Item)[]
        ? ListItem<Item, IsKept>[]
        : Fields<Value, IsKept>;

type Part<Value, IsKept> = IsKept extends true ? AsKept<Value> : AsJson<Value>;
type ListItem<Value, IsKept> = Field<Value, IsKept> | (Value extends Unwritten ? null : never);
type Field<Value, IsKept> = Part<Exclude<Value, Unwritten>, IsKept>;

/** A field that may be undefined may be missing. */
type Fields<Value, IsKept> = Merged<
  {
    -readonly [Key in keyof Value as Presence<Key, Value[Key]> extends "always" ? Key : never]: Field<
      Value[Key],
      IsKept
    >;
  } & {
    -readonly [Key in keyof Value as Presence<Key, Value[Key]> extends "maybe" ? Key : never]?: Field<
      Value[Key],
      IsKept
    >;
  }
>;

type Presence<Key, Value> = Key extends symbol
  ? "never"
  : string extends Key
    ? "always"
    : unknown extends Value
      ? "maybe"
      : [Value] extends [Unwritten]
        ? "never"
        : [Extract<Value, Unwritten>] extends [never]
          ? "always"
          : "maybe";

type Merged<Value> = { [Key in keyof Value]: Value[Key] };

/** A type without its literals and tuples, which TypeScript does not infer for what a function returns. */
export type Widened<Value> = unknown extends Value
  ? Value
  : Value extends string
    ? string
    : Value extends number
      ? number
      : Value extends boolean
        ? boolean
        : Value extends readonly (infer Item)[]
          ? readonly Widened<Item>[]
          : Value extends Record<string, unknown>
            ? { [Key in keyof Value]: Widened<Value[Key]> }
            : Value;
