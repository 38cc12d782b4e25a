import { hash } from "node:crypto";
import canonicalize from "canonicalize";

export function sha256(text: string): string {
  return hash("sha256", text, "hex");
}

/** RFC 8785. Throws on a number that is not finite and on a lone surrogate. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? "null";
}

export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}

export function sameJson(left: unknown, right: unknown): boolean {
  return left === right || canonical(left) === canonical(right);
}
