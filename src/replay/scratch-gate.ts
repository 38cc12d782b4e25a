import type { Hold } from "../core/action.js";
import { isForAnyone } from "../core/approvers.js";
import type { Outcome } from "../core/outcome.js";
import { mostVotes, nextVoter } from "../core/stand-ins.js";
import type { Action } from "../core/views.js";
import { type Gate, openGate, type Proposal, type Settlement, servicesOf, storeLocation } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { alternativesOf, namedTools } from "../policy/tool-names.js";
import type { AnyTool } from "../tools/define.js";
import type { ToolScope } from "../tools/registry.js";
import type { Json } from "../util/json.js";
import type { ToolOutline } from "./outlines.js";
import type { ReplayVerdict, Ruling } from "./tally.js";

/** The store that is a temporary file, and deletes itself. */
const SCRATCH_LEDGER = "";

/** What a tool does in place of running: it gives a result, or throws. */
export type ToolStub = () => Json | undefined;

export interface Judged {
  ruling: Ruling;
  outcome: Outcome;
}

/** The real gate on a ledger of its own. It uses no randomness and no timers, and no real tool runs. */
export class ScratchGate {
  readonly gate: Gate;
  readonly #clock: { time: number };
  readonly #policyNames: string[];
  /** The actions that have waited for a worker or for their turn. A call that gets one of them again is a duplicate. */
  readonly #queued = new Set<string>();
  #stub: ToolStub = () => undefined;

  private constructor(gate: Gate, clock: { time: number }) {
    this.gate = gate;
    this.#clock = clock;
    this.#policyNames = namedTools(servicesOf(gate).policy.data).flatMap(({ pattern }) => alternativesOf(pattern));
  }

  /** It enforces the whole policy, whatever `enforce` says. Its clock stands at `time` until it is set. */
  static async open(loaded: LoadedPolicy, time: number, onWarning: (message: string) => void): Promise<ScratchGate> {
    const clock = { time };
    const options = { store: SCRATCH_LEDGER, clock: { now: () => clock.time }, onWarning };
    const policy = { ...loaded.policy, enforce: true, unenforced: [], binding: undefined };
    const gate = await openGate({ ...loaded, policy }, options, {
      upkeep: false,
      spotChecks: false,
      standsInFor: storeLocation(loaded),
    });
    return new ScratchGate(gate, clock);
  }

  setClock(time: number): void {
    this.#clock.time = time;
  }

  /**
   * Returns a function that removes them. `all` are the tools that the real gate would have beside them. Where those
   * are not known, no name in the policy is taken for a misspelling.
   */
  addTools(outlines: readonly ToolOutline[], scope?: ToolScope, all?: readonly ToolOutline[]): () => void {
    servicesOf(this.gate).tools.noteNames(all?.map(({ name }) => name) ?? this.#policyNames);
    const tools = outlines.map((outline) => ({ ...outline, execute: () => this.#stub(), undo: () => undefined }));
    return this.gate.addTools(tools, scope);
  }

  /** Adds a tool whose allowed calls stay `approved`, until `work` runs them. Returns a function that removes it. */
  addExternalTool(outline: ToolOutline, scope?: ToolScope): () => void {
    servicesOf(this.gate).tools.noteNames(this.#policyNames);
    return this.gate.addTools([externalStandIn(outline)], scope);
  }

  /** Claims an external action and settles it, as its worker did. */
  async work(actionId: string, ending: Pick<Settlement, "status" | "result">): Promise<void> {
    const by = "stand-in-worker";
    const { claim } = await this.gate.claim(actionId, { by });
    if (claim) await this.gate.settle(actionId, { ...ending, by, attempt: claim.attempt });
  }

  /** Runs an action whose turn has come, as the resume of its run did. */
  async start(actionId: string, stub: ToolStub): Promise<void> {
    this.#stub = stub;
    const { session, principal, callId = "" } = await this.gate.get(actionId);
    const { signal } = new AbortController();
    await servicesOf(this.gate).followAction(actionId, { session, principal, callId }, { signal });
  }

  /** The policy's `dryRun` is lifted, unless the proposal has that key. */
  async propose(proposal: Proposal, stub: ToolStub): Promise<Judged> {
    let ran = false;
    this.#stub = () => {
      ran = true;
      return stub();
    };
    const outcome = await this.gate.propose({ dryRun: false, ...proposal });
    const isNewlyApproved = outcome.status === "approved" && !this.#queued.has(outcome.actionId);
    if (outcome.external || proposal.after) this.#queued.add(outcome.actionId);
    const verdict = ran || isNewlyApproved ? "allowed" : verdictWithoutRun(outcome);
    // These outcomes are an earlier action's, and name the rule that decided that one.
    const rule = verdict === "duplicate" || outcome.status === "rejected" ? undefined : outcome.rule;
    const ruling: Ruling = rule === undefined ? { verdict } : { verdict, rule };
    if (outcome.status !== "pending") return { ruling, outcome };
    const held = await servicesOf(this.gate).ledger.action(outcome.actionId);
    return { ruling: { ...ruling, ...askedOf(held?.state.hold) }, outcome };
  }

  /** Votes until a pending action has all that it needs. The first voter edits it, if there are `args`. */
  async approve(actionId: string, stub: ToolStub, args?: Json): Promise<Outcome> {
    this.#stub = stub;
    for (let vote = 1; ; vote++) {
      const action = await this.gate.get(actionId);
      const voter = await this.nextVoter(action, `stand-in-approver-${vote}`);
      const ballot = { ...voter, digest: action.digest, args: vote === 1 ? args : undefined };
      const outcome = await this.gate.approve(actionId, ballot);
      // An edit may not count as a vote, and may change who is asked.
      if (outcome.status === "pending" && (vote === 1 || vote <= mostVotes(action))) continue;
      await this.deliver(actionId);
      return outcome;
    }
  }

  async reject(actionId: string): Promise<Outcome> {
    return this.gate.reject(actionId, await this.nextVoter(await this.gate.get(actionId), "stand-in-approver"));
  }

  /** To skip or edit a plan's step takes a role that the plan asks for, so this one has them all. */
  async nextVoter(action: Action, name: string): Promise<{ by: string; roles: string[] }> {
    const { actions = [action] } = action.plan ? await this.gate.getPlan(action.plan.id, { details: true }) : {};
    const roles = new Set(actions.flatMap((each) => nextVoter(each, name).roles));
    return { by: nextVoter(action, name).by, roles: [...roles] };
  }

  /** Marks a held action's outcome as delivered, so that an identical call does not collect it. */
  async deliver(actionId: string): Promise<void> {
    await this.gate.wait(actionId, { timeoutMs: 0 });
  }

  close(): Promise<void> {
    return this.gate.close();
  }
}

export function externalStandIn(outline: ToolOutline): AnyTool {
  return { ...outline, external: true, undo: () => undefined };
}

/** What a ruling says of who may approve a held call. */
export function askedOf(hold: Hold | undefined): Pick<Ruling, "approvers" | "self"> {
  const { approvers = [], self } = hold ?? {};
  return { ...(!isForAnyone(approvers) && { approvers }), ...(self && { self }) };
}

function verdictWithoutRun({ status, verdict }: Outcome): ReplayVerdict {
  if (status === "previewed") return verdict === "allow" ? "allowed" : "asked";
  if (status === "denied" || status === "rejected") return "denied";
  if (status === "invalid") return status;
  return status === "pending" ? "asked" : "duplicate";
}
