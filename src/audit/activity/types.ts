import type { WouldHave } from "../../core/observe.js";

export const FIRST_VERDICTS = ["allowed", "held", "denied", "invalid", "previewed"] as const;

/** What the gate said when the call was proposed. Nothing that happens later changes it. */
export type FirstVerdict = (typeof FIRST_VERDICTS)[number];

export const DECISIONS = ["approved", "edited", "rejected", "expired", "cancelled", "pending"] as const;

/** What became of a held call. A rejection outweighs an edit, and an edit an approval. */
export type Decision = (typeof DECISIONS)[number];

/** Chooses calls. Each figure of an `Activity` is the number of calls that one such filter chooses. */
export interface CallFilter {
  tenant?: string;
  tenants?: readonly string[];
  tool?: string;
  since?: Date | string | number;
  until?: Date | string | number;
  /** The zone of those times, and of the days that are counted. The default is UTC. */
  timeZone?: string;
  verdict?: FirstVerdict;
  /** The rule or limit that decided, or with `wouldHave` the one that would have. Null chooses those with none. */
  rule?: string | null;
  decision?: Decision;
  /** People took longer than this to decide it. */
  afterMs?: number;
  /** People took no longer than this to decide it. */
  withinMs?: number;
  wouldHave?: WouldHave;
}

/** What the gate did with the calls of a period. A repeat that got an earlier action's outcome is not a new call. */
export interface Activity {
  timeZone: string;
  calls: number;
  /** When the last of them was proposed. Null if there is none. */
  latest: string | null;
  verdicts: Record<FirstVerdict, number>;
  /** Each day that had a call, oldest first. `since` and `until` are its first and last milliseconds. */
  periods: { since: string; until: string; verdicts: Record<FirstVerdict, number> }[];
  /** The rules and limits that held calls, the busiest first. Null where the tier or the caller did. */
  rules: { rule: string | null; held: number }[];
  /** The tools whose calls were held, the most held first. */
  tools: { tool: string; held: number; calls: number }[];
  /** What became of the held calls. */
  decisions: Record<Decision, number>;
  /** From the hold to a person's decision. Null if there was none. */
  decisionMs: { median: number; p90: number } | null;
  /** How many decisions took longer than `afterMs`, and no longer than `withinMs`. */
  waits: { afterMs?: number; withinMs?: number; calls: number }[];
  /** The calls that observe mode let through, by what enforcing would have done. */
  wouldHave: Record<WouldHave, number>;
  /** The same calls by tool and cause, the most frequent first. */
  observed: { wouldHave: WouldHave; tool: string; rule: string | null; calls: number }[];
}
