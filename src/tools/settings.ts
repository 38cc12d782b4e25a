import { z } from "zod";
import type { Repeat, Tier } from "../core/action.js";
import { LONGEST_TIMER_MS, MINUTE, parseDuration } from "../util/duration.js";
import { flag, share } from "../util/fields.js";
import { merge } from "../util/json.js";
import { duration, oneOf } from "../util/problems.js";
import { harmlessGlobs } from "./harmless.js";

/** These go on the tool or under `tools:` in the policy. */
export interface ToolSettings {
  /** 1 reads. 2 writes locally and reversibly. 3 reaches the outside world. 4 (the default) is irreversible. */
  tier?: Tier;
  /** What an identical proposal gets once the first has executed. The default depends on the tier. */
  repeat?: Repeat;
  /** Running it again with the same `idempotencyKey` is harmless. The default is true for tier 1 alone. */
  retrySafe?: boolean;
  /** Globs on host and path, such as a token endpoint, whose requests do not put a failed call in doubt. */
  harmless?: readonly string[];
  /** Such as `"30s"`, or milliseconds. Then `signal` aborts. The default is 60 seconds. */
  timeout?: string | number;
  /** Arguments that hold file paths or lists of them, as dotted paths. They must lie in the workspace. */
  paths?: readonly string[];
  /** From 0 to 1. A proposal whose confidence is lower or missing is held. */
  minConfidence?: number;
  /** From 0 to 1: the share of allowed calls that is held anyway, as a fair sample. */
  spotCheck?: number;
  /** Its results taint the session. */
  untrusted?: boolean;
  /** Arguments to mask, as dotted paths, beside those that the schema marks `writeOnly` or `format: "password"`. */
  sensitive?: readonly string[];
  /** Whether keys that the schema does not declare are refused (the default) or left to the schema. */
  extraArgs?: "reject" | "allow";
  /** Whether lossless repairs are tried on arguments that fail as given. The default is true. */
  coerce?: boolean;
}

/** Not a setting that a policy can give, so its key is not text. Registered, so that two copies of the package agree. */
export const GUESSED_PLACES = Symbol.for("countersign.guessed-places");

/** Settings that are only guesses. */
export interface Hints extends ToolSettings {
  [GUESSED_PLACES]?: {
    /** Where the guessed `paths` may lead, if that is not the policy's workspace. */
    roots(): string[] | undefined;
    /** The tool is told which folder to work in, so it may name one that holds the gate's own files. */
    hasWorkingFolder: boolean;
  };
}

/** The settings that name arguments. */
export type NameList = "sensitive" | "paths";

export interface ResolvedSettings
  extends Required<Pick<ToolSettings, "tier" | "repeat" | "retrySafe" | "extraArgs" | "coerce">>,
    Pick<ToolSettings, "minConfidence" | "spotCheck" | "untrusted" | "harmless"> {
  /** False where the tier is the default, or comes from a hint. */
  isTierDeclared: boolean;
  timeoutMs: number;
  paths: string[] | undefined;
  /** Whether the hints alone name `paths`. */
  arePathsGuessed: boolean;
  sensitive: string[] | undefined;
  /** The names that the code and the policy's exact entry give. A glob's, or a guess, may be meant for another tool. */
  ownNames: Record<NameList, string[]>;
}

/** The policy's entries for one tool: its globs, already merged, and its exact name. */
export interface PolicySettings {
  globs: ToolSettings;
  exact: (ToolSettings & { guessed?: boolean }) | undefined;
}

export const timeoutText = duration.refine(
  (text) => (parseDuration(text) ?? 0) <= LONGEST_TIMER_MS,
  "must be at most 24d",
);

const argumentNames = z.array(z.string().min(1), "must be a list of argument names");

export const settingsShape = {
  tier: z.literal([1, 2, 3, 4], "must be 1, 2, 3 or 4").optional(),
  repeat: oneOf(["allow", "after_change", "ask_after_change", "ask", "block"]).optional(),
  retrySafe: flag,
  harmless: harmlessGlobs.optional(),
  timeout: timeoutText.optional(),
  paths: argumentNames.optional(),
  minConfidence: share.optional(),
  spotCheck: share.optional(),
  untrusted: flag,
  sensitive: argumentNames.optional(),
  extraArgs: oneOf(["reject", "allow"]).optional(),
  coerce: flag,
};

const REPEAT_BY_TIER: Record<Tier, Repeat> = {
  1: "allow",
  2: "after_change",
  3: "ask_after_change",
  4: "ask_after_change",
};
/** Behind MCP, one tool often both reads and writes, so an old result must not stand for a new call. */
const RELAY_REPEAT_BY_TIER: Record<Tier, Repeat> = { 1: "allow", 2: "allow", 3: "ask", 4: "ask" };

/** The policy wins, but only an entry with the exact name, and no guess, can lower a tier that the code declares. */
export function resolveSettings(
  code: ToolSettings & { hints?: ToolSettings; isRelay?: boolean },
  { globs, exact }: PolicySettings,
): ResolvedSettings {
  const chosen = [code, globs, exact].reduce<ToolSettings>(merge, code.hints ?? {});
  const declared = (exact?.guessed ? undefined : exact?.tier) ?? Math.max(code.tier ?? 0, globs.tier ?? 0);
  const tier = (declared || (exact?.tier ?? code.hints?.tier ?? 4)) as Tier;
  const { timeout = MINUTE } = chosen;
  // A glob's names may be meant for other tools, so only its empty list overrules a guess.
  const isGuessOverruled = exact?.paths !== undefined || globs.paths?.length === 0;
  const guesses = { ...code.hints, ...(isGuessOverruled && { paths: undefined }) };
  // Lists add up: naming one more secret in the policy must not unmask those that the code names.
  const addedUp = (setting: NameList): string[] | undefined => {
    const names = [guesses, code, globs, exact].flatMap((source) => source?.[setting] ?? []);
    return names.length > 0 ? [...new Set(names)] : undefined;
  };
  const own = (setting: NameList): string[] => [code, exact].flatMap((source) => source?.[setting] ?? []);
  return {
    tier,
    isTierDeclared: declared > 0,
    harmless: chosen.harmless,
    repeat: chosen.repeat ?? (code.isRelay ? RELAY_REPEAT_BY_TIER : REPEAT_BY_TIER)[tier],
    retrySafe: chosen.retrySafe ?? tier === 1,
    timeoutMs: typeof timeout === "number" ? timeout : (parseDuration(timeout) ?? MINUTE),
    sensitive: addedUp("sensitive"),
    paths: addedUp("paths"),
    arePathsGuessed: guesses.paths !== undefined && !code.paths && !globs.paths,
    ownNames: { sensitive: own("sensitive"), paths: own("paths") },
    minConfidence: chosen.minConfidence,
    spotCheck: chosen.spotCheck,
    untrusted: chosen.untrusted || undefined,
    extraArgs: chosen.extraArgs ?? "reject",
    coerce: chosen.coerce ?? true,
  };
}
