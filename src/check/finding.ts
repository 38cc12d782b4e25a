import type { Path } from "../util/json.js";

export interface Finding {
  /** A problem fails the check. A warning does so only under `--strict`. */
  level: "problem" | "warning";
  /** The part of the policy that it is about, if any. */
  path?: Path;
  message: string;
}

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[], most = 3): string {
  if (names.length <= most + 1) return names.join(", ");
  return `${names.slice(0, most).join(", ")} and ${names.length - most} more`;
}
