import type { Json, JsonObject } from "../util/json.js";
import type { Approvers, Principal, Scope, Tier } from "./action.js";

/** What an action says about itself. A limit's `sum` sees only this, so that history can be measured again. */
export interface Call {
  tool: string;
  tier: Tier;
  args: JsonObject;
  principal: Principal;
  confidence?: number;
}

/** What a rule's condition sees. */
export interface Situation extends Call {
  now: number;
  session: string;
  calls: ReadonlyMap<string, number>;
  tainted: boolean;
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

/** A reason with its values filled in. Never throws. */
export type Reason = (situation: Situation) => string;

export interface Rule {
  name: string;
  then: "allow" | "ask" | "deny";
  reason?: Reason;
  approvers?: Approvers;
  covers(tool: string): boolean;
  /** Throws when the condition cannot be evaluated. */
  matches(situation: Situation, work?: Work): boolean;
}

/** What a limit measures, without its name or maximum. Limits that measure the same thing share counters. */
export interface MeterDefinition {
  tools: string[];
  per: Scope;
  windowMs?: number;
  sum?: string;
  /** The bound on the sum's work, if it is above the default. Every process then measures with the same one. */
  steps?: number;
  /** It counts only the actions that are held. */
  onlyHeld?: true;
}

export interface Limit {
  name: string;
  definition: MeterDefinition;
  /** The sum, under this policy's bound, which is never above the meter's. */
  measure?: Measure;
  /** The canonical text of `definition`. */
  meterKey: string;
  /** The same for the part of its count that is only reserved, by held actions. */
  heldMeterKey: string;
  /** An exact decimal. */
  max: string;
  then: "ask" | "deny";
  reason?: Reason;
  approvers?: Approvers;
}

/** The part of a policy that the pure steps apply. */
export interface Rulebook {
  name: string;
  digest: string;
  dryRun: boolean;
  repeatWindowMs?: number;
  approval: { expiresMs: number; self: boolean };
  recovery: { attempts: number; backoffMs: number; withinMs: number };
  facts?: FactBook;
  rules: Rule[];
  limits: Limit[];
}
