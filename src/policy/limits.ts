import Big from "big.js";
import { DEFAULT_BOUNDS } from "../core/bounds.js";
import type { Limit, MeterDefinition } from "../core/rulebook.js";
import { canonical } from "../util/digest.js";
import { parseDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { approversOf } from "./approvers.js";
import { zoneNamed } from "./cel/time.js";
import { type Conditions, expressionsIn, namesAny } from "./conditions.js";
import { compileApplies, compileGroup, compileSum } from "./expressions.js";
import type { Attempt } from "./facts.js";
import type { PolicyData } from "./schema.js";

const DECIMAL = /^\d+(\.\d+)?$/;

type LimitData = NonNullable<PolicyData["limits"]>[number];

export function compileLimit(
  limit: LimitData,
  index: number,
  conditions: Conditions,
  steps: number,
  attempt: Attempt,
): Limit {
  const { reason, period, timeZone } = limit;
  const [when, by, sum] = [limit.when, limit.by, limit.sum].map((each) => each?.toString().trim());
  const part = <Compiled>(key: string, source: string | undefined, compile: (source: string) => Compiled) =>
    source === undefined ? undefined : attempt(["limits", index, key], () => compile(source));
  const applies = part("when", when, (source) => compileApplies(source, steps));
  const group = part("by", by, (source) => compileGroup(source, steps));
  const measure = part("sum", sum, (source) => compileSum(source, steps));
  const formula = typeof limit.max === "string" && !DECIMAL.test(limit.max) ? limit.max.trim() : undefined;
  const maxFor = part("max", formula, (source) => conditions.maximum(source));
  const because = part("reason", reason, (source) => conditions.reason(source));
  part("timeZone", timeZone, requireZone);
  const definition: MeterDefinition = {
    tools: [limit.tool ?? "*"].flat().toSorted(),
    per: limit.per ?? "global",
    windowMs: parseDuration(limit.window),
    period,
    timeZone: timeZone === "UTC" ? undefined : timeZone,
    when,
    by,
    sum,
    steps: (applies ?? group ?? measure) && steps > DEFAULT_BOUNDS.expressionSteps ? steps : undefined,
  };
  const whileHeld = { ...definition, windowMs: undefined, period: undefined, timeZone: undefined, onlyHeld: true };
  const seeingOnlyTheCall = [applies && when, group && by, measure && sum];
  const seeingWhatRulesSee = [maxFor && formula, ...expressionsIn((because && reason) ?? "")];
  return {
    name: limit.name ?? `limits[${index}]`,
    definition,
    applies,
    group,
    measure,
    readsContext:
      seeingOnlyTheCall.some((source) => source && namesAny(source, new Set(["context"]))) ||
      seeingWhatRulesSee.some((source) => source && conditions.readsContext(source)),
    meterKey: attempt(["limits", index], () => canonical(definition)) ?? "",
    heldMeterKey: attempt(["limits", index], () => canonical(whileHeld)) ?? "",
    max: formula ?? new Big(limit.max).toFixed(),
    maxFor,
    then: limit.then ?? "deny",
    reason: because,
    approvers: approversOf(limit.approvers),
  };
}

function requireZone(zone: string): void {
  try {
    zoneNamed(zone);
  } catch (error) {
    throw new Error(`there is no time zone "${zone}": ${messageOf(error)}`);
  }
}
