import type { Json, JsonObject } from "../util/json.js";
import type { Approvers, Period, Principal, Scope, Tier } from "./action.js";
import type { GrantExpressions } from "./grants.js";

/** What an action says about itself. A limit's `when`, `by` and `sum` see only this, so that history can be measured again. */
export interface Call {
  tool: string;
  tier: Tier;
  args: JsonObject;
  principal: Principal;
  confidence?: number;
  context?: JsonObject;
}

/** What a rule's condition sees. */
export interface Situation extends Call {
  now: number;
  session: string;
  calls: Iterable<[tool: string, count: number]>;
  tainted: boolean;
  /** The session's other writes that were held for a person, and are still live. */
  held?: number;
  facts: Facts;
}

/** The steps taken so far by expressions that share a budget, such as the rules and sums for one call. */
export interface Work {
  steps: number;
}

/** An expression took more work than `bounds.expressionSteps` allows. */
export class OverBudget extends Error {}

/** A call's amount as an exact decimal. Throws if it has none. */
export type Measure = (call: Call, work?: Work) => string;

/** A meter's expressions. Each throws if it cannot be worked out for a call. */
export interface Measures {
  /** From `when`. */
  applies?(call: Call, work?: Work): boolean;
  /** The digest of the value of `by`. */
  group?(call: Call, work?: Work): string;
  /** From `sum`. Absent where calls are counted. */
  measure?: Measure;
}

/** The days, weeks or months of one time zone. */
export interface Calendar {
  /** Names the period that holds a time, by its first date. Later periods sort later. */
  periodAt(time: number): string;
  /** When the next period starts. */
  nextAfter(time: number): number;
}

/** What a session has seen. */
export interface Facts {
  /** Set by a step that is costly to run again. Any fact that it missed is then loaded whole, and not key by key. */
  wantsWhole?: boolean;
  get(name: string, key: string): Json | undefined;
  keys(name: string): string[];
}

/** A policy's fact definitions. */
export interface FactBook {
  digest: string;
  covers(tool: string): boolean;
  /** Never throws. A fact with no value is forgotten. */
  learn(call: Call, result: Json): { name: string; key: string; value?: Json }[];
}

/** A reason with its values filled in. The model is given none that comes from the context. Never throws. */
export type Reason = (situation: Situation, reader: "model" | "people") => string;

export interface Rule {
  name: string;
  then: "allow" | "ask" | "deny";
  reason?: Reason;
  approvers?: Approvers[];
  /** How long a call that it holds may wait. */
  expiresMs: number;
  /** Whether its condition or its reason does. */
  readsContext: boolean;
  covers(tool: string): boolean;
  /** Throws when the condition cannot be evaluated. */
  matches(situation: Situation, work?: Work): boolean;
}

/** What a limit measures, without its name or maximum. Limits that measure the same thing share counters. */
export interface MeterDefinition {
  tools: string[];
  per: Scope;
  windowMs?: number;
  period?: Period;
  /** Absent for UTC. */
  timeZone?: string;
  when?: string;
  by?: string;
  sum?: string;
  /** The bound on each expression's work, if it is above the default. Every process then measures with the same one. */
  steps?: number;
  /** It counts only the actions that are held. */
  onlyHeld?: true;
}

/** Its measures work under this policy's bound, which is never above the meter's. */
export interface Limit extends Measures {
  name: string;
  definition: MeterDefinition;
  /** The canonical text of `definition`. */
  meterKey: string;
  /** The same for the part of its count that is only reserved, by held actions. */
  heldMeterKey: string;
  /** An exact decimal, or the source of `maxFor`. */
  max: string;
  /** A computed maximum, as an exact decimal. Throws if there is none. */
  maxFor?(situation: Situation, work: Work): string;
  /** Whether any of its expressions does. */
  readsContext: boolean;
  then: "ask" | "deny";
  reason?: Reason;
  approvers?: Approvers[];
}

/** What a policy with `approval.grants` says of them. */
export interface GrantRules {
  longestMs: number;
  /** Of each enforced `ask` rule, by name. It changes with anything that could change what the rule matches or asks. */
  digests: ReadonlyMap<string, string>;
  /** Throws, and names the expression, if one does not compile. */
  measures(expressions: GrantExpressions): Measures;
}

/** The part of a policy that the pure steps apply. */
export interface Rulebook {
  name: string;
  digest: string;
  version?: string;
  /** False in observe mode. */
  enforce: boolean;
  /** The names of the rules and limits that have `enforce: false`. */
  unenforced: string[];
  /** The rules and limits that decide verdicts. Absent where all of them do. */
  binding?: Pick<Rulebook, "rules" | "limits">;
  dryRun: boolean;
  repeatWindowMs?: number;
  approval: { expiresMs: number; self: boolean; plans: boolean };
  recovery: { attempts: number; backoffMs: number; withinMs: number };
  grants?: GrantRules;
  facts?: FactBook;
  rules: Rule[];
  limits: Limit[];
}
