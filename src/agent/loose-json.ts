// Compatible servers stray from the SDKs' types, so what they send is read through these. None of them throws.
import { isObject, type Json, type JsonObject } from "../util/json.js";

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? (value as JsonObject) : {};
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject).map(objectOf) : [];
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function sumOf(...counts: (Json | undefined)[]): number {
  return counts.reduce<number>((sum, each) => sum + (typeof each === "number" ? each : 0), 0);
}

/** Undefined unless the text is one whole JSON object. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? objectOf(value) : undefined;
  } catch {
    return undefined;
  }
}
