import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CountersignError } from "../util/errors.js";
import { readText } from "../util/files/encoding.js";
import { merge } from "../util/json.js";
import { isBundled } from "../util/package.js";
import { describeProblem } from "../util/problems.js";
import { compilePolicy, type Policy } from "./compile.js";
import { findProject, POLICY_FILE } from "./project.js";
import type { PolicyData } from "./schema.js";

const MOST_POLICY_BYTES = 1024 * 1024;

export interface PolicySource {
  /** The policy file's absolute path, if it came from one. */
  file?: string;
  /** Where its relative paths start. */
  folder: string;
  /** False when there was none to load, and the defaults stand in. */
  given: boolean;
  /** The file was not named: it is the project's. */
  isFound?: boolean;
  /** Keys that a command's flags replace, at each reload too. */
  overrides?: PolicyData;
}

export interface LoadedPolicy extends PolicySource {
  policy: Policy;
}

/** The policy that was given, or else the project's, if it has one. A bundle must have one or the other. */
export async function loadPolicyOrDefault(given: unknown): Promise<LoadedPolicy> {
  const found = given === undefined ? findProject()?.policyFile : undefined;
  if (found !== undefined) return { ...(await loadPolicy(found)), isFound: true };
  if (given === undefined && isBundled()) {
    throw new CountersignError(
      "invalid_policy",
      `There is no ${POLICY_FILE} in ${process.cwd()} or above it. This code is bundled, and a bundler leaves that ` +
        "file behind. Copy it there, or give createGate the policy: a path, the data itself, or {} for none.",
    );
  }
  return loadPolicy(given);
}

/** `source` is a file's path or URL, the same data as an object, or nothing. A bad policy throws: there is no fallback. */
export async function loadPolicy(source: unknown): Promise<LoadedPolicy> {
  if (source instanceof URL) {
    if (source.protocol === "file:") return loadPolicy(fileURLToPath(source));
    throw new CountersignError("invalid_policy", "policy: a URL must start with file:.");
  }
  if (typeof source !== "string") {
    return {
      policy: policyFromData(source === undefined ? {} : source),
      folder: resolve(),
      given: source !== undefined,
    };
  }
  const { parsePolicyText } = await import("./yaml.js");
  const text = await readText(source, MOST_POLICY_BYTES, "invalid_policy");
  const file = resolve(source);
  return { policy: parsePolicyText(text, source), file, folder: dirname(file), given: true };
}

/** The policy with some top-level keys replaced. An undefined one is left as it is. */
export function withOverrides(loaded: LoadedPolicy, overrides: PolicyData | undefined): LoadedPolicy {
  return overrides ? { ...loaded, overrides, policy: policyFromData(merge(loaded.policy.data, overrides)) } : loaded;
}

export function policyFromData(data: unknown): Policy {
  const policy = compilePolicy(data);
  if (!Array.isArray(policy)) return policy;
  throw new CountersignError(
    "invalid_policy",
    policy.map((problem) => `policy: ${describeProblem(problem)}`).join("\n"),
  );
}
