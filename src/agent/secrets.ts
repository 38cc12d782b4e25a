import { createMasker, type Masker } from "../core/sensitive.js";
import type { GateServices } from "../gate/index.js";
import { decodeArguments } from "../tools/arguments/read.js";
import { PLAN_TOOL } from "../tools/plan-tool.js";
import type { ToolScope } from "../tools/registry.js";
import { isObject, type Json } from "../util/json.js";
import { objectOf } from "./loose-json.js";
import { childIdOf, type ModelCall, type TurnCall } from "./run.js";
import { turnsOf } from "./run-store.js";

export function hasSecrets({ tools }: GateServices, scope: ToolScope): boolean {
  return tools.visibleIn(scope).some(({ settings }) => settings.sensitive?.length);
}

/** The `sensitive` arguments that a run's model has sent. It may quote them anywhere, at any later step. */
export class Secrets {
  readonly #services: GateServices;
  readonly #scope: ToolScope;
  readonly #maskers: Masker[] = [];

  constructor(services: GateServices, scope: ToolScope) {
    this.#services = services;
    this.#scope = scope;
  }

  get arePossible(): boolean {
    return hasSecrets(this.#services, this.#scope);
  }

  learn(calls: readonly ModelCall[]): void {
    const { tools, policy } = this.#services;
    for (const call of calls.flatMap((each) => [each, ...this.#stepsOf(each)])) {
      const paths = tools.find(call.tool, this.#scope)?.settings.sensitive;
      if (!paths) continue;
      const { args } = decodeArguments(call.args, { coerce: true, bounds: policy.bounds });
      this.#maskers.push(createMasker(paths, [args, args && objectOf(unpacked(args))]));
    }
  }

  /** Learns from stored calls, and from those of the sub-agents that they started, at any depth. */
  async recall(calls: readonly TurnCall[]): Promise<void> {
    const { tools, entries } = this.#services;
    this.learn(calls);
    for (const { tool, actionId } of calls) {
      // A tool that the gate no longer has may have been a sub-agent.
      const found = tools.find(tool, this.#scope);
      if (actionId === undefined || (found && !found.definition.subAgent)) continue;
      for await (const turn of turnsOf(entries, childIdOf(actionId))) await this.recall(turn.calls);
    }
  }

  /** A plan that the gate will refuse may hold secrets too, so this takes whatever looks like a step. */
  #stepsOf({ tool, args }: ModelCall): ModelCall[] {
    if (tool !== PLAN_TOOL) return [];
    const plan = decodeArguments(args, { coerce: true, bounds: this.#services.policy.bounds }).args;
    const steps = typeof plan?.steps === "string" ? unpacked(plan.steps) : plan?.steps;
    return [steps].flat().flatMap((step) => (isObject(step) ? { tool: String(step.tool), args: step.args ?? {} } : []));
  }

  hide<T extends Json | undefined>(value: T): T {
    return this.#maskers.reduce((rest, masker) => masker.quoted(rest), value);
  }
}

/** The gate decodes an object or a list that was sent as JSON text, so a secret may be inside such text. */
function unpacked(value: Json, depth = 64): Json {
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => unpacked(item, depth - 1));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unpacked(item, depth - 1)]));
  }
  try {
    return typeof value === "string" && /^\s*[[{]/.test(value) ? unpacked(JSON.parse(value), depth - 1) : value;
  } catch {
    return value;
  }
}
