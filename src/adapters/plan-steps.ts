import { isLive } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { outcomeOfPlanCall } from "../core/plan-call.js";
import type { Proposal } from "../gate/index.js";
import { decodeArguments } from "../tools/arguments/read.js";
import type { Tool } from "../tools/define.js";
import { readPlanCall } from "../tools/plan-tool.js";
import { merge } from "../util/json.js";
import { holdForShortName, joinReasons, OWN_APPROVAL } from "./holds.js";
import { currentAction, ToolRunner } from "./tool-runner.js";
import type { BoundTool, Owner, WrappedTool, WrappedTools } from "./wrapped-tools.js";

/** Proposes plans whose steps are the tools that one `gateTools` wrapped, and no others. */
export class PlanSteps<Native> {
  readonly #wrapped: WrappedTools;
  readonly #owner: Owner;
  readonly #tools: ReadonlyMap<string, WrappedTool<Native>>;

  constructor(wrapped: WrappedTools, owner: Owner, tools: ReadonlyMap<string, WrappedTool<Native>>) {
    this.#wrapped = wrapped;
    this.#owner = owner;
    this.#tools = tools;
  }

  /** Keeps each step's tool, with this call's context, for as long as the step is live. */
  async propose(proposal: Proposal, native: Native): Promise<Outcome> {
    const { services } = this.#wrapped;
    const { bounds } = services.policy;
    const calls = readPlanCall(proposal.args, bounds).plan?.steps ?? [];
    const bound = new Map<string, BoundTool>();
    const own: { tool?: Tool; barred?: string }[] = [];
    for (const [position, { tool: name, args }] of calls.entries()) {
      const step = this.#tools.get(name);
      if (!step) {
        own.push({});
        continue;
      }
      const { tool } = step;
      if (!bound.has(name)) bound.set(name, await this.#bind(step, native));
      const { definition } = bound.get(name) as BoundTool;
      // The gate refuses arguments that cannot be read.
      const sent = decodeArguments(args, { coerce: true, bounds }).args ?? {};
      const asCall = tool.inPlan.native(native, `${proposal.callId}_${position}`, sent);
      const { barred, needsPerson } = await tool.inPlan.check(sent, asCall);
      const alone = { ...proposal, tool: name, args, callId: undefined };
      const hold = joinReasons(
        needsPerson && OWN_APPROVAL,
        tool.shortName && (await holdForShortName(services, alone, definition, tool.shortName)),
      );
      own.push({ tool: { ...definition, hold: () => hold }, barred });
    }

    const outcome = await services.proposePlanCall({ ...proposal, only: new Set(bound.keys()) }, own);
    // A kept tool starts an approved step, and a dry run must start nothing.
    if (proposal.dryRun && outcome.status !== "pending") return outcome;
    for (const [position, { status, actionId }] of (outcome.plan?.steps ?? []).entries()) {
      const tool = bound.get(calls[position]?.tool ?? "");
      if (tool && isLive(status) && !own[position]?.barred) this.#wrapped.keep(actionId, tool);
    }
    return outcome;
  }

  /** The outcome with only as much of each result as its tool lets a model see. */
  async forModel(outcome: Outcome, args: unknown): Promise<Outcome> {
    const { plan } = outcome;
    if (!plan) return outcome;
    const { bounds } = this.#wrapped.services.policy;
    const calls = readPlanCall(args, bounds).plan?.steps ?? [];
    const steps = plan.steps.map(async ({ result, ...step }, position) => {
      const call = calls[position];
      const inPlan = this.#tools.get(call?.tool ?? "")?.tool.inPlan;
      if (result === undefined || !inPlan?.shown) return merge<Outcome>(step, { result });
      // The start of a result that was cut short may hold what the tool would hide.
      if (step.code === "result_truncated") return step;
      try {
        const sent = decodeArguments(call?.args, { coerce: true, bounds }).args;
        return merge<Outcome>(step, { result: await inPlan.shown(result, step.actionId, sent) });
      } catch {
        // A result from `reconcile` or a person may not suit the tool's function, and the step has still run.
        return step;
      }
    });
    return outcomeOfPlanCall({ ...plan, steps: await Promise.all(steps) });
  }

  /** A tool may use its call's id as a key, so each step runs under its action's. */
  #bind({ tool, settings }: WrappedTool<Native>, native: Native): Promise<BoundTool> {
    const run: typeof tool.run = (value, _native, signal) =>
      tool.run(value, tool.inPlan.native(native, currentAction().actionId, value), signal);
    return this.#wrapped.bind(this.#owner, new ToolRunner({ ...tool, run }, settings));
  }
}
