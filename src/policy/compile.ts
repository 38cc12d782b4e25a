import { type Bounds, DEFAULT_BOUNDS } from "../core/bounds.js";
import type { Limit, Rule, Rulebook } from "../core/rulebook.js";
import type { Document } from "../core/step.js";
import type { ExternalTool } from "../tools/define.js";
import type { PolicyKey } from "../tools/gated-tool.js";
import type { PolicySettings } from "../tools/settings.js";
import { canonical, sha256 } from "../util/digest.js";
import { DAY, HOUR, parseDuration } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { merge } from "../util/json.js";
import { type Problem, problemsOf, SELDOM_PARSED } from "../util/problems.js";
import { approversOf } from "./approvers.js";
import { Conditions, expressionsIn } from "./conditions.js";
import { type Attempt, compileFacts } from "./facts.js";
import { compileGrantRules } from "./grants.js";
import { compileLimit } from "./limits.js";
import { type PolicyData, policySchema } from "./schema.js";
import { compileKeys, compileSettings, declaredTools } from "./tool-entries.js";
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

type RuleData = NonNullable<PolicyData["rules"]>[number];

/** A policy, or everything that is wrong with it. */
export function compilePolicy(source: unknown): Policy | Problem[] {
  const parsed = policySchema.safeParse(source, SELDOM_PARSED);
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
  const expiresMs = parseDuration(data.approval?.expires) ?? DAY;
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
    repeatWindowMs: parseDuration(data.repeatWindow),
    approval: { expiresMs, self: data.approval?.self ?? false, plans: data.approval?.plans ?? false },
    recovery: {
      attempts: data.recovery?.attempts ?? 3,
      backoffMs: parseDuration(data.recovery?.backoff) ?? 200,
      // Providers commonly forget an idempotency key after 24 hours.
      withinMs: parseDuration(data.recovery?.within) ?? 23 * HOUR,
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
    expiresMs: parseDuration(rule.expires) ?? expiresMs,
    covers: matcher([tool].flat()),
    matches: condition ?? (() => true),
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
