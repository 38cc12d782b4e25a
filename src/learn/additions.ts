import { isDeepStrictEqual } from "node:util";
import { isWrite } from "../core/action.js";
import type { Policy } from "../policy/compile.js";
import { type JsonObject, ownValue } from "../util/json.js";
import { count } from "../util/text.js";
import { select } from "./conditions.js";
import type { Distribution } from "./counts.js";
import type { Evidence, Lookup, ToolEvidence } from "./evidence.js";
import { askRulesFor, roomForCount, shareOf, unboundedAmounts } from "./rules.js";

/** One entry for the policy, with the lines of its comment. */
export interface Addition {
  name: string;
  value: JsonObject;
  evidence: string[];
}

export type Additions = Record<"tools" | "facts" | "rules" | "limits", Addition[]>;

/** Where people turn down more than this share of a tool's calls, their judgement is still needed. */
const MOST_REJECTED = 0.05;

/** What the evidence supports, and the policy does not have yet. Nothing in it denies. */
export function additionsTo(policy: Policy, evidence: Evidence): Additions {
  const additions: Additions = { tools: [], facts: [], rules: [], limits: [] };
  const kept = new Set([...policy.rules, ...policy.limits].map(({ name }) => name));
  const taken = new Set<string>();
  const add = (section: "rules" | "limits", topic: string, value: JsonObject, lines: string[]): void => {
    const name = firstFree(`learnt-${topic}`, "-", (each) => !taken.has(each));
    taken.add(name);
    // It is from an earlier run, and may have been edited since.
    if (!kept.has(name)) additions[section].push({ name, value: { name, ...value }, evidence: lines });
  };
  const addLimit = (topic: string, tool: string | string[], sizes: Distribution, what: string): void => {
    const { top, covered } = sizes.usual();
    const line = `${shareOf(covered, sizes.count.times)} sessions with ${what} had at most ${top}.`;
    add("limits", `${topic}-per-session`, { tool, max: roomForCount(top), per: "session", then: "ask" }, [line]);
  };

  const unheld: string[] = [];
  const tools = [...evidence.tools].sort(
    ([a, left], [b, right]) => left.profile.tier - right.profile.tier || (a < b ? -1 : 1),
  );
  for (const [name, tool] of tools) {
    const { tier, grounds } = tool.profile;
    const hasAllowRule = policy.rules.some((rule) => rule.then === "allow" && rule.covers(name));
    const whyHeld = tier === 3 && !hasAllowRule ? reasonToHold(tool) : undefined;
    if (grounds !== undefined) {
      const lines = [`Guessed from ${grounds}. ${describeUse(tool)}`, ...(whyHeld ? [whyHeld] : [])];
      additions.tools.push({ name, value: { tier, guessed: true }, evidence: lines });
    }
    if (!isWrite(tier) || tier === 4 || whyHeld || !tool.done.isEnough) continue;

    unheld.push(name);
    if (tier === 3 && !hasAllowRule) add("rules", name, ...allowRule(tool));
    const factOf = (lookup: Lookup, line: string): string => addFact(additions.facts, policy, lookup, line);
    for (const { topic, when, reason, evidence: line } of askRulesFor(tool, factOf)) {
      add("rules", `${name}-${topic}`, { tool: name, when, then: "ask", reason }, [line]);
    }
    addLimit(name, name, tool.perSession, "this call");
  }
  if (unheld.length > 1) addLimit("writes", unheld, evidence.writesPerSession, "writes of any kind");
  return additions;
}

function describeUse({ done: { times, sessions }, rejected }: ToolEvidence): string {
  const use =
    times === 0 ? "No call went well." : `${count(times, "call")} went well, in ${count(sessions, "session")}.`;
  return rejected === 0 ? use : `${use} People turned down ${rejected}.`;
}

function reasonToHold(tool: ToolEvidence): string | undefined {
  const { done, rejected } = tool;
  if (!done.isEnough) return "There is too little evidence for a rule, so every call is held.";
  if (rejected > MOST_REJECTED * (done.times + rejected)) return "People often say no, so every call is held.";
  const required = unboundedAmounts(tool).find(({ when }) => when === "true");
  return required && `No bound was learnt for ${required.label}, so every call is held.`;
}

function allowRule(tool: ToolEvidence): [value: JsonObject, evidence: string[]] {
  const { name } = tool.profile;
  const unbounded = unboundedAmounts(tool);
  const lines = [`${name} runs without a person, unless a rule or a limit asks.`, describeUse(tool)];
  if (unbounded.length === 0) return [{ tool: name, then: "allow" }, lines];
  const when = unbounded.map((each) => `!(${each.when})`).join(" && ");
  const labels = unbounded.map(({ label }) => label).join(" or ");
  return [
    { tool: name, when, then: "allow" },
    [...lines, `A call with ${labels} is held: no bound was learnt for it.`],
  ];
}

/**
 * Gives the fact's name. It is filed under the lookup's argument and reads no result, since a rule denies when a result
 * that feeds its fact is too large to keep.
 */
function addFact(facts: Addition[], { data }: Policy, [tool, argument]: Lookup, line: string): string {
  const value = { from: tool, key: select("args", argument), value: true };
  const standing = (name: string): unknown =>
    ownValue(data.facts ?? {}, name) ?? facts.find((fact) => fact.name === name)?.value;
  const stem = `known_${argument.replace(/\W/g, "_")}`;
  const name = firstFree(stem, "_", (each) => isDeepStrictEqual(standing(each) ?? value, value));
  if (!standing(name)) facts.push({ name, value, evidence: [line] });
  return name;
}

function firstFree(stem: string, separator: string, isFree: (name: string) => boolean): string {
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}${separator}${number}`;
    if (isFree(name)) return name;
  }
}
