import { EventEmitter } from "node:events";
import { types } from "node:util";
import { isObject, type Json } from "../../util/json.js";
import { checkDepth, plainOf, revivedResult, storedBytes } from "./json.js";

/**
 * A value as text that keeps what JSON loses: BigInts, Dates, Maps, Sets, bytes and cycles. Every array in it starts
 * with the kind of value that it stands for. An instance of another class keeps its `toJSON`, or else its fields.
 */
export function toExactText(root: unknown): string {
  const numbers = new Map<unknown, number>();
  const visit = (given: unknown, depth: number): Json => {
    const bytes = storedBytes(given);
    if (bytes) return ["bytes", bytes];
    if (types.isDate(given)) return ["date", String(given.getTime())];
    const number = numbers.get(given);
    if (number !== undefined) return ["same", number];
    const value = plainOf(given);
    if (typeof value === "bigint") return ["bigint", String(value)];
    if (typeof value === "number") return Number.isFinite(value) ? value : ["number", String(value)];
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    // A socket or a request cannot be brought back, and leads to the whole process.
    if (typeof value !== "object" || (depth > 1 && value instanceof EventEmitter)) return ["undefined"];
    checkDepth(depth);
    numbers.set(given, numbers.size);
    const part = (item: unknown): Json => visit(item, depth + 1);
    if (types.isMap(value)) return ["map", ...Array.from(value, ([key, item]) => [part(key), part(item)])];
    if (types.isSet(value)) return ["set", ...Array.from(value, part)];
    if (Array.isArray(value)) return ["list", ...Array.from(value, part)];
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, part(item)]));
  };
  return JSON.stringify(visit(root, 1));
}

export function fromExactText(text: string): unknown {
  const made: unknown[] = [];
  const noted = <T>(value: T): T => {
    made.push(value);
    return value;
  };
  const visit = (json: Json | undefined): unknown => {
    if (isObject(json)) {
      const object = noted({});
      // Assigning to a key named __proto__ would set the prototype.
      const field = { enumerable: true, writable: true, configurable: true };
      for (const [key, item] of Object.entries(json))
        Object.defineProperty(object, key, { ...field, value: visit(item) });
      return object;
    }
    if (!Array.isArray(json)) return json;
    const [kind, ...parts] = json;
    switch (kind) {
      case "bytes":
        return revivedResult(parts[0]);
      case "date":
        return new Date(Number(parts[0]));
      case "same":
        return made[Number(parts[0])];
      case "bigint":
        return BigInt(String(parts[0]));
      case "number":
        return Number(parts[0]);
      case "map":
        return (parts as Json[][]).reduce((map, [key, item]) => map.set(visit(key), visit(item)), noted(new Map()));
      case "set":
        return parts.reduce((set, item) => set.add(visit(item)), noted(new Set()));
      case "list": {
        const list = noted<unknown[]>([]);
        for (const item of parts) list.push(visit(item));
        return list;
      }
      default:
        return undefined;
    }
  };
  return visit(JSON.parse(text));
}
