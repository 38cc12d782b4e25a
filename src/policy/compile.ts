import Big from "big.js";
import { type Bounds, DEFAULT_BOUNDS } from "../core/bounds.js";
import type { Limit, MeterDefinition, Rule, Rulebook } from "../core/rulebook.js";
import type { Document } from "../core/step.js";
import type { ExternalTool } from "../tools/define.js";
import type { PolicyKey } from "../tools/gated-tool.js";
import type { PolicySettings, ToolSettings } from "../tools/settings.js";
import { canonical, sha256 } from "../util/digest.js";
import { DAY, HOUR, parseDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { merge, ownValue } from "../util/json.js";
import { type Problem, problemsOf } from "../util/problems.js";
import { isGlob } from "../util/text.js";
import { approversOf } from "./approvers.js";
import { zoneNamed } from "./cel/time.js";
import { Conditions, expressionsIn, namesAny } from "./conditions.js";
import { declaredTools } from "./declared-tools.js";
import { compileApplies, compileGroup, compileKey, compileSum } from "./expressions.js";
import { type Attempt, compileFacts } from "./facts.js";
import { compileGrantRules } from "./grants.js";
import { type PolicyData, policySchema } from "./schema.js";
import { compileLookalikes, type NamedTool } from "./tool-names.js";

export interface Policy extends Rulebook {
  data: PolicyData;
  /** Its canonical text, which the ledger keeps for auditors, and so that any process can check an edit. */
  document: Document;
  mode: NonNullable<PolicyData["mode"]>;
  bounds: Bounds;
  /** The tools that it declares in full. */
  externalTools: ExternalTool[];
  allows(tool: string): boolean;
  settingsFor(tool: string): PolicySettings;
  keyFor(tool: string): PolicyKey | undefined;
  /** The names in the policy that are misspellings of this tool, unless they match another. */
  lookalikesOf(tool: string): readonly NamedTool[];
}

const DECIMAL = /^\d+(\.\d+)?$/;

type RuleData = NonNullable<PolicyData["rules"]>[number];
type LimitData = NonNullable<PolicyData["limits"]>[number];

/** A policy, or everything that is wrong with it. */
export function compilePolicy(source: unknown): Policy | Problem[] {
  const parsed = policySchema.safeParse(source);
  if (!parsed.success) return problemsOf(parsed.error);
  const { data } = parsed;

  const problems: Problem[] = [];
  const attempt: Attempt = (path, compile) => {
    try {
      return compile();
    } catch (error) {
      problems.push({ path, message: messageOf(error) });
      return undefined;
    }
  };
  const bounds = merge(DEFAULT_BOUNDS, data.bounds ?? {});
  const steps = bounds.expressionSteps;
  const facts = compileFacts(data.facts, steps, attempt);
  const conditions = new Conditions(Object.keys(data.facts ?? {}), steps, Object.hasOwn(data.define ?? {}, "context"));
  for (const [name, source] of Object.entries(data.define ?? {})) {
    attempt(["define", name], () => conditions.define(name, String(source)));
  }
  const expiresMs = optionalDuration(data.approval?.expires) ?? DAY;
  const rules = (data.rules ?? []).map((rule, index) => compileRule(rule, index, conditions, expiresMs, attempt));
  const limits = (data.limits ?? []).map((limit, index) => compileLimit(limit, index, conditions, steps, attempt));
  const keyFor = compileKeys(data.tools ?? {}, steps, attempt);
  const externalTools = declaredTools(data, problems);
  // The text is stored in the ledger. What decides no call stays out of it, since it may hold a password.
  const {
    store: _store,
    mcpServers: _servers,
    webhooks: _webhooks,
    tests: _tests,
    $schema: _editor,
    ...deciding
  } = data;
  const text = attempt([], () => canonical(deciding));
  problems.push(...repeatedNames(data));
  if (text === undefined || problems.length > 0) return problems;

  const digest = sha256(text);
  return {
    data,
    digest,
    document: { digest, text },
    name: data.name ?? "default",
    version: data.version?.toString(),
    ...enforcementOf(data, rules, limits),
    mode: data.mode ?? "workspace",
    dryRun: data.dryRun ?? false,
    repeatWindowMs: optionalDuration(data.repeatWindow),
    approval: { expiresMs, self: data.approval?.self ?? false, plans: data.approval?.plans ?? false },
    recovery: {
      attempts: data.recovery?.attempts ?? 3,
      backoffMs: optionalDuration(data.recovery?.backoff) ?? 200,
      // Providers commonly forget an idempotency key after 24 hours.
      withinMs: optionalDuration(data.recovery?.within) ?? 23 * HOUR,
    },
    bounds,
    grants: compileGrantRules(data, rules, steps),
    facts,
    rules,
    limits,
    allows: data.allowlist ? matcher(data.allowlist) : () => true,
    externalTools,
    settingsFor: compileSettings(data.tools ?? {}),
    keyFor,
    lookalikesOf: compileLookalikes(data),
  };
}

function enforcementOf(
  data: PolicyData,
  rules: Rule[],
  limits: Limit[],
): Pick<Rulebook, "enforce" | "unenforced" | "binding"> {
  const { enforce = true } = data;
  const enforced = {
    rules: rules.filter((_, index) => data.rules?.[index]?.enforce !== false),
    limits: limits.filter((_, index) => data.limits?.[index]?.enforce !== false),
  };
  const kept = new Set<Rule | Limit>([...enforced.rules, ...enforced.limits]);
  const unenforced = [...rules, ...limits].filter((each) => !kept.has(each)).map(({ name }) => name);
  if (enforce) return { enforce, unenforced, binding: unenforced.length > 0 ? enforced : undefined };
  return { enforce, unenforced, binding: { rules: enforced.rules.filter(({ then }) => then === "allow"), limits: [] } };
}

function compileRule(rule: RuleData, index: number, conditions: Conditions, expiresMs: number, attempt: Attempt): Rule {
  const { name = `rules[${index}]`, tool = "*", when, then, reason, approvers } = rule;
  const condition =
    when === undefined ? undefined : attempt(["rules", index, "when"], () => conditions.condition(String(when), then));
  const because =
    reason === undefined ? undefined : attempt(["rules", index, "reason"], () => conditions.reason(reason));
  const sources = [...(condition ? [String(when)] : []), ...expressionsIn((because && reason) ?? "")];
  return {
    name,
    then,
    reason: because,
    readsContext: sources.some((source) => conditions.readsContext(source)),
    approvers: approversOf(approvers),
    expiresMs: optionalDuration(rule.expires) ?? expiresMs,
    covers: matcher([tool].flat()),
    matches: condition ?? (() => true),
  };
}

function compileLimit(limit: LimitData, index: number, conditions: Conditions, steps: number, attempt: Attempt): Limit {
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
  part("timeZone", timeZone, (zone) => requireZone(zone));
  const definition: MeterDefinition = {
    tools: [limit.tool ?? "*"].flat().toSorted(),
    per: limit.per ?? "global",
    windowMs: optionalDuration(limit.window),
    period,
    timeZone: timeZone === "UTC" ? undefined : timeZone,
    when,
    by,
    sum,
    steps: (applies ?? group ?? measure) && steps > DEFAULT_BOUNDS.expressionSteps ? steps : undefined,
  };
  const whileHeld = { ...definition, windowMs: undefined, period: undefined, timeZone: undefined, onlyHeld: true };
  const ofCall = [applies && when, group && by, measure && sum];
  const ofSituation = [maxFor && formula, ...expressionsIn((because && reason) ?? "")];
  return {
    name: limit.name ?? `limits[${index}]`,
    definition,
    applies,
    group,
    measure,
    readsContext:
      ofCall.some((source) => source && namesAny(source, new Set(["context"]))) ||
      ofSituation.some((source) => source && conditions.readsContext(source)),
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

/** As with any setting, the exact name wins, and then the last glob. */
function compileKeys(entries: NonNullable<PolicyData["tools"]>, steps: number, attempt: Attempt): Policy["keyFor"] {
  const keys = Object.entries(entries).flatMap(([pattern, entry]) => {
    if (entry?.key === undefined) return [];
    const key = attempt(["tools", pattern, "key"], () => compileKey(String(entry.key), steps));
    return { pattern, covers: matcher([pattern]), key };
  });
  return (tool) => (keys.find(({ pattern }) => pattern === tool) ?? keys.findLast(({ covers }) => covers(tool)))?.key;
}

function compileSettings(entries: NonNullable<PolicyData["tools"]>): (tool: string) => PolicySettings {
  const globs = Object.entries(entries)
    .filter(([pattern]) => isGlob(pattern))
    .map(([pattern, settings]) => ({ covers: matcher([pattern]), settings: settings ?? {} }));
  return (tool) => {
    const matching = globs.filter(({ covers }) => covers(tool)).map(({ settings }) => settings);
    const sensitive = matching.flatMap((settings) => settings.sensitive ?? []);
    // An empty list says that there are no paths, which differs from saying nothing.
    const paths = matching.some((settings) => settings.paths)
      ? matching.flatMap((settings) => settings.paths ?? [])
      : undefined;
    return {
      globs: { ...matching.reduce<ToolSettings>(merge, {}), sensitive, paths },
      exact: ownValue(entries, tool) ?? undefined,
    };
  };
}

function repeatedNames(data: PolicyData): Problem[] {
  const seen = new Set<string>(["minConfidence", "spotCheck"]);
  return (["rules", "limits"] as const).flatMap((section) =>
    (data[section] ?? []).flatMap(({ name }, index): Problem[] => {
      if (name === undefined) return [];
      if (seen.has(name))
        return [{ path: [section, index, "name"], message: `another rule, limit or setting is named "${name}"` }];
      seen.add(name);
      return [];
    }),
  );
}

function optionalDuration(text: string | undefined): number | undefined {
  return text === undefined ? undefined : parseDuration(text);
}
