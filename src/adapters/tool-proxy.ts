import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RESULT_LOST } from "../core/action.js";
import { awaitsWorker, isDone, isHeld, isLive, isRunning, STATUSES } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { stepId } from "../core/plan.js";
import { completePrincipal } from "../core/principal.js";
import { emitWarning, everyAction, isLocalGate, outcomeAmongTwins, servicesOf } from "../gate/index.js";
import { providerName } from "../tools/declarations.js";
import { revivedResult } from "../tools/results/json.js";
import { SECOND } from "../util/duration.js";
import { messageOf } from "../util/errors.js";
import { holdForShortName, joinReasons, OWN_APPROVAL, UNCHECKED_STEPS } from "./holds.js";
import { noteCache } from "./notes.js";
import type { GateOrClient, GateToolsOptions, OnHold } from "./options.js";
import type { PlanSteps } from "./plan-steps.js";
import type { GateAnswer } from "./report.js";
import { ToolRunner } from "./tool-runner.js";
import type { BoundTool, Owner, WrappedTool, WrappedTools } from "./wrapped-tools.js";

/** How long an approved action gets to start. A paused gate leaves it approved, and then the model is told so. */
const START_MS = 10 * SECOND;
const WORKER_POLL_MS = SECOND / 2;

/** One tool call, as a framework hands it over. */
export interface ToolCall<Native> {
  args: unknown;
  callId: string | undefined;
  native: Native;
  signal?: AbortSignal;
  /** The tool's own approval setting asks for a person. */
  needsPerson?: boolean;
  /** Any other reason why a person must see it. */
  hold?: string;
  /** The framework paused at this very call, and has been resumed. */
  isResumed?: boolean;
}

/** `principal` is missing where a token decides it. */
export type Caller = Pick<GateToolsOptions, "session" | "principal" | "onBehalfOf" | "context">;

/** What a proxy's calls go to. With no field set, that is one of the gate's own tools. */
interface Target<Native> {
  /** A wrapped tool. It is not registered with the gate, so each proposal passes it. */
  own?: WrappedTool<Native> & { wrapped: WrappedTools; owner: Owner };
  /** The tool is `propose_plan`. */
  isPlan?: boolean;
  /** For `propose_plan`, where the steps are wrapped tools and not the gate's own. */
  steps?: PlanSteps<Native>;
}

/** Sends one tool's calls through the gate, for one session. */
export class ToolProxy<Native> {
  readonly onHold: OnHold;
  readonly isPlan: boolean;
  readonly #gate: GateOrClient;
  readonly #name: string;
  readonly #caller: Caller;
  readonly #own: Target<Native>["own"];
  readonly #steps: Target<Native>["steps"];
  /** What `pauses` found refused, so that `send` does not record it a second time. */
  readonly #refused = noteCache<Outcome>();
  readonly #renamed = new Map<string, ToolProxy<Native>>();

  constructor(gate: GateOrClient, name: string, caller: Caller, onHold: OnHold, target: Target<Native>) {
    this.onHold = onHold;
    this.isPlan = target.isPlan ?? false;
    this.#gate = gate;
    this.#name = name;
    this.#caller = caller;
    this.#own = target.own;
    this.#steps = target.steps;
  }

  /** For a tool that was put in a namespace after it was wrapped. The gate's own tools keep their names. */
  named(fullName: string): ToolProxy<Native> {
    if (!this.#own || fullName === this.#name) return this;
    const { tool } = this.#own;
    const own = { ...this.#own, tool: { ...tool, name: fullName, shortName: tool.shortName ?? tool.name } };
    const proxy =
      this.#renamed.get(fullName) ?? new ToolProxy(this.#gate, fullName, this.#caller, this.onHold, { own });
    this.#renamed.set(fullName, proxy);
    return proxy;
  }

  /** For a framework's approval hook: holds the call if the gate would, and says whether it waits. It starts nothing. */
  pauses(call: ToolCall<Native>): Promise<boolean> {
    return this.#withTool(call, async (bound) => {
      let outcome = await this.#propose(call, bound, { dryRun: true });
      // If the verdict has changed since the dry run, `holdIfAllowed` keeps the tool from running inside the hook.
      if (outcome.verdict === "ask") {
        outcome = await this.#propose(call, bound, { holdIfAllowed: "The agent is paused at this call." });
      }
      if (outcome.status === "invalid" || outcome.status === "denied") this.#refused.set(keyOf(call), outcome);
      if (outcome.status === "pending" && !this.#own?.tool.isGuarded) this.#keep(outcome, bound);
      return outcome.status === "pending";
    });
  }

  /** Cancels the held action of a call that was turned down in the framework's own way. Never rejects. */
  withdraw(call: ToolCall<Native>): Promise<void> {
    return this.#cancel(async () => {
      const { status, actionId, digest } = await this.#withTool(call, (bound) =>
        this.#propose(call, bound, { dryRun: true }),
      );
      return isHeld(status) && digest !== undefined ? [actionId] : [];
    });
  }

  /** The same, where the framework gives only the ids of such calls. */
  withdrawById(isRejected: (callId: string) => boolean): Promise<void> {
    return this.#cancel(async () => {
      const { session, principal } = this.#caller;
      const filter = { session, principal: principal?.id, tenant: principal?.tenant, status: STATUSES.filter(isHeld) };
      // A tool of the gate's own is declared under an alias if a provider would refuse its name.
      const isThisTool = (tool: string): boolean => tool === this.#name || providerName(tool) === this.#name;
      const ids: string[] = [];
      const plans = new Set<string>();
      for await (const { id, tool, callId, plan } of everyAction(this.#gate, filter)) {
        if (plan) plans.add(plan.id);
        else if (callId && isRejected(callId) && isThisTool(tool)) ids.push(id);
      }
      for (const id of this.isPlan ? plans : []) {
        // The first step has the call's id, and may itself have ended.
        const { callId } = await this.#gate.get(stepId(id, 0));
        if (callId && isRejected(callId)) ids.push(id);
      }
      return ids;
    });
  }

  async #cancel(find: () => Promise<string[]>): Promise<void> {
    try {
      for (const id of await find()) await this.#gate.cancel(id, { by: completePrincipal(this.#caller.principal).id });
    } catch (error) {
      this.warn(`A call of ${this.#name} was turned down, and its action may still be held. ${messageOf(error)}`);
    }
  }

  /** Tells the programmer, through the gate's `onWarning` where there is one. */
  warn(message: string): void {
    if (isLocalGate(this.#gate)) servicesOf(this.#gate).warn(message);
    else emitWarning(message);
  }

  send(call: ToolCall<Native>): Promise<GateAnswer> {
    return this.#withTool(call, async (bound) => {
      const { signal } = call;
      signal?.throwIfAborted();
      const proposed = this.#takeRefusal(call) ?? (await this.#propose(call, bound));
      if (isLive(proposed.status)) this.#keep(proposed, bound);
      // Another principal's action comes without its digest, and waiting on it would give away its result.
      const waits = isLive(proposed.status) && proposed.digest !== undefined;
      const twin = { callId: call.callId || randomUUID(), isConnected: () => !signal?.aborted };
      const outcome = await outcomeAmongTwins(proposed, twin, waits ? () => this.#follow(proposed, signal) : undefined);
      // An accepted action may last for days, and needs its tool again only to reconcile.
      const needsTool = outcome.status === "accepted" ? bound?.definition.reconcile : isLive(outcome.status);
      if (bound && !needsTool) this.#own?.wrapped.release(outcome.actionId, bound);
      if (!this.isPlan) return this.#answer(outcome, bound?.runner);
      return { outcome: (await this.#steps?.forModel(outcome, call.args)) ?? outcome, isPlain: false };
    });
  }

  async #withTool<T>({ native, signal }: ToolCall<Native>, job: (bound?: BoundTool) => Promise<T>): Promise<T> {
    if (!this.#own) return job();
    const runner = new ToolRunner(this.#own.tool, this.#own.settings, native, signal);
    try {
      return await job(await this.#own.wrapped.bind(this.#own.owner, runner));
    } finally {
      runner.signal = undefined;
    }
  }

  #keep({ actionId }: Outcome, bound: BoundTool | undefined): void {
    if (bound) this.#own?.wrapped.keep(actionId, bound);
  }

  async #propose(
    call: ToolCall<Native>,
    bound: BoundTool | undefined,
    more?: { dryRun: true } | { holdIfAllowed: string },
  ): Promise<Outcome> {
    const proposal = { ...this.#caller, tool: this.#name, args: call.args, callId: call.callId };
    const { tool, wrapped } = this.#own ?? {};
    const own = wrapped && bound && { services: wrapped.services, definition: bound.definition };
    const hold = joinReasons(
      call.needsPerson && OWN_APPROVAL,
      call.hold,
      this.isPlan && UNCHECKED_STEPS,
      own && tool?.shortName && (await holdForShortName(own.services, proposal, own.definition, tool.shortName)),
    );
    // Without `resumed`, a call whose action ended long ago would be a new action, and its outcome would be lost.
    const resumed = call.isResumed || undefined;
    const whole = { ...proposal, resumed, ...this.#presence(call.signal), ...more, ...(hold && { hold }) };
    if (this.#steps) return this.#steps.propose(whole, call.native);
    return own ? own.services.proposeWithTool(whole, own.definition) : this.#gate.propose(whole);
  }

  /** The outcome of an aborted call is not marked as delivered, so the identical call may still collect it. */
  #presence(signal: AbortSignal | undefined): { isConnected?(): boolean } {
    return signal && isLocalGate(this.#gate) ? { isConnected: () => !signal.aborted } : {};
  }

  #takeRefusal(call: ToolCall<Native>): Outcome | undefined {
    if (this.#refused.size === 0) return undefined;
    const key = keyOf(call);
    const refusal = this.#refused.get(key);
    this.#refused.delete(key);
    return refusal;
  }

  async #follow(seen: Outcome, signal: AbortSignal | undefined): Promise<Outcome> {
    if (seen.status === "unknown" || (seen.status === "pending" && this.onHold !== "wait")) return seen;
    let outcome = seen;
    try {
      do {
        // `wait` returns at once for an action that a worker has yet to claim.
        if (awaitsWorker(outcome) && this.onHold === "wait") await sleep(WORKER_POLL_MS, undefined, { signal });
        outcome = await this.#gate.wait(seen.actionId, { timeoutMs: START_MS, signal, ...this.#presence(signal) });
      } while (isRunning(outcome.status) || (this.onHold === "wait" && isHeld(outcome.status)));
    } catch (error) {
      // A framework's time limit ends only the wait. The action is live, so the model must not be told that it failed.
      if (!signal?.aborted) throw error;
    }
    return outcome;
  }

  async #answer(outcome: Outcome, runner: ToolRunner | undefined): Promise<GateAnswer> {
    const { status, actionId, result, code, digest } = outcome;
    if (!isDone(outcome)) return { outcome, isPlain: false, thrown: runner?.thrown };
    const held = digest === undefined ? undefined : await this.#gate.get(actionId);
    const isEdited = Boolean(held?.edited);
    const isPlain = status === "executed" && !isEdited && !held?.voteNotes;
    if (runner?.returned?.actionId === actionId) return { outcome, output: runner.returned, isPlain, isEdited };
    if (result === undefined || RESULT_LOST.includes(code ?? "")) return { outcome, isPlain: false, isEdited };
    // With a code, the result came from `reconcile` or a person, and need not have the tool's own shape.
    return { outcome, output: { value: revivedResult(result) }, isPlain: isPlain && code === undefined, isEdited };
  }
}

function keyOf({ callId, args }: ToolCall<unknown>): string {
  return JSON.stringify([callId, args]);
}
