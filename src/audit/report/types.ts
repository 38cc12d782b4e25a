import type { Activity, Decision } from "../activity/types.js";

export interface ReportOptions {
  tenant?: string;
  /** Several tenants, in one report. */
  tenants?: readonly string[];
  tool?: string;
  /** Only calls proposed from this time on: a date, ISO 8601 text, or milliseconds since 1970. */
  since?: Date | string | number;
  /** Only calls proposed up to this time. Text such as `2030-01-31` includes that whole day. A later decision on one of them still counts. */
  until?: Date | string | number;
  /** The share of wrong calls that is tolerable among those that run unseen. The default is 0.05. */
  targetErrorRate?: number;
  /** The zone of those times and of the days that `activity` counts, such as `Europe/Berlin`. The default is UTC. */
  timeZone?: string;
  signal?: AbortSignal;
}

/** How people decided the calls that were held for them. It holds names and numbers, and no argument's value. */
export interface Report {
  targetErrorRate: number;
  /** How likely it is that all of one tool's intervals hold at once. */
  level: number;
  /** By name: each tool with a call that was held, or that ran with a confidence. */
  tools: ToolReport[];
  /** The figures of the inbox's Activity page. */
  activity: Activity;
}

export interface ToolReport extends Decisions {
  tool: string;
  /** Calls that the policy allowed, and no person saw. */
  unseen: number;
  /** By the rule that first held the call, the busiest first. Null where the tier or the caller did. */
  rules: (Decisions & { rule: string | null; bands: (Decisions & { band: Band | null })[] })[];
  /** One for each band that has calls which a threshold decides, lowest first. */
  thresholds: Threshold[];
  suggestion: Suggestion;
}

/** Confidences from `from` up to `to`, which is left out unless it is 1. */
export interface Band {
  from: number;
  to: number;
}

/** Each held call has one decision, so they add up to `held`. */
export interface Decisions extends Record<Decision, number> {
  held: number;
  /** The arguments that edits changed, the most often corrected first. */
  fields: { field: string; count: number }[];
  /** From the hold to a person's decision. Null if there was none. */
  decisionMs: { median: number; p90: number } | null;
}

/** What `minConfidence` would let through, among the calls that nothing else holds. */
export interface Threshold {
  minConfidence: number;
  /** The calls at or above it. */
  calls: number;
  /** Their share of all the calls that a threshold decides. */
  share: number;
  /** The sample: those that a person approved, edited or rejected. */
  reviewed: number;
  /** Those that a person edited or rejected. */
  wrong: number;
  /** Calls that no review stands for. The interval allows for all of them being wrong. */
  unsampled: number;
  /** Each review is weighted by the calls that it stands for. Null if over 5% of `calls` are unsampled. */
  errorRate: number | null;
  interval: { low: number; high: number };
}

export type Suggestion =
  | { status: "suggested"; message: string; threshold: Threshold }
  | { status: "too_little_data" | "none_meets_target" | "not_applicable"; message: string };
