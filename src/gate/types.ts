import type { Report, ReportOptions } from "../audit/report/types.js";
import type { Seal } from "../audit/seal.js";
import type { Verification } from "../audit/verify.js";
import type { Notice } from "../core/notices.js";
import type { Outcome } from "../core/outcome.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { Action } from "../core/views.js";
import type { PolicyData } from "../policy/schema.js";
import type { PostgresPool } from "../store/url.js";
import type { DeclarationFormat, Declarations } from "../tools/declarations.js";
import type { AnyTool } from "../tools/define.js";
import type { ToolScope } from "../tools/registry.js";
import type { Time } from "../util/time.js";
import type { Grant, GrantFilter } from "./approve/grants.js";
import type { Acknowledgement, Approval, PlanApproval, Rejection, Resolution } from "./approve/types.js";
import type { Renewal, Rollback, RollbackOptions, Settlement, UndoOptions } from "./execute/types.js";
import type { PauseOptions, PauseView, Pruned, PruneOptions, RecoverOptions, Recovery } from "./maintain/types.js";
import type { PlanProposal, Proposal } from "./propose/types.js";
import type { LimitFilter, LimitView } from "./query/limits.js";
import type { ActionFilter, ActionPage, EventFilter, Events, GetPlanOptions, WaitOptions } from "./query/types.js";

// Each folder has the options and results of its own methods. What callers pass says `| undefined`, so that it
// compiles under `exactOptionalPropertyTypes`.
export type { Time } from "../util/time.js";
export type * from "./approve/types.js";
export type * from "./execute/types.js";
export type * from "./maintain/types.js";
export type * from "./propose/types.js";
export type * from "./query/types.js";

export interface GateOptions {
  /** A gate with none can still list, approve and reject. */
  tools?: readonly AnyTool[] | undefined;
  /** A policy file's path or URL, or the same data as an object. The default is the project's `countersign.yaml`, and `{}` is none. */
  policy?: string | URL | PolicyData | undefined;
  /**
   * A SQLite file's path, `":memory:"`, a `postgres://` URL, or the application's `pg` pool, which the gate never closes.
   * The default is the project's ledger, or a named policy file's.
   */
  store?: string | PostgresPool | undefined;
  /** How long a running action may go without a sign of life. The default is 30 seconds. */
  leaseMs?: number | undefined;
  /** The time, for expiry, leases and windows. Replace it only in tests. */
  clock?: { now(): number } | undefined;
  /**
   * False for a process that may be frozen or killed between requests: nothing happens between calls. The gate runs only
   * the actions that its own calls propose, approve, wait for or recover, so call `recover` on a schedule.
   */
  background?: boolean | undefined;
  /**
   * Asked for a tool that the gate lacks, when an action must run, be reconciled or be undone. If it throws or takes over
   * 10 seconds, the gate warns, and the action stays as it is.
   */
  resolveTool?(action: Action): AnyTool | undefined | PromiseLike<AnyTool | undefined>;
  /** Reloads the policy file when it changes. A broken file leaves the old policy in force, with a warning. */
  watchPolicy?: boolean | undefined;
  /** Told of faults that belong to no call, such as a disabled tool. The default is `process.emitWarning`. */
  onWarning?(message: string): void;
}

/** A method that names an action throws `not_found` if the ledger has none with that id. */
export interface Gate {
  /** Decides whether a model's call runs, and runs it if so. */
  propose(proposal: Proposal): Promise<Outcome>;
  /**
   * Given a scope, the tools serve only that scope's actions, and the narrowest scope that has a name wins. Returns a
   * function that removes them.
   */
  addTools(tools: readonly AnyTool[], scope?: ToolScope): () => void;
  /** Records a vote. With the last one needed, a gate that has the tool runs it. Otherwise it is left `approved`. */
  approve(id: string, approval: Approval): Promise<Outcome & { grant?: Grant }>;
  /** The grants whose time is not up, revoked ones too, with what each has used. The soonest to expire comes first. */
  grants(filter?: GrantFilter): Promise<Grant[]>;
  /** Ends a grant. What it approved and has not started goes back to a person. */
  revoke(id: string, options: { by: string }): Promise<Grant>;
  /** Ends a held action. The identical call gets the same answer for 24 hours. */
  reject(id: string, rejection: Rejection): Promise<Outcome>;
  /** Withdraws a held action. The same call may be proposed again. */
  cancel(id: string, options: { by: string }): Promise<Outcome>;
  /**
   * The outcome once it is neither `pending`, `approved` nor `running`, or can be claimed. On timeout, the current one.
   * With `background: false` it runs an approved action itself, and sees that through even past the timeout.
   */
  wait(id: string, options?: WaitOptions): Promise<Outcome>;
  /**
   * Judges and reserves every step in one commit. If one is invalid or denied, none is held. If none needs a person, it
   * runs them in order. The same plan again gets this one while it is live or rejected, and once it has finished, for a
   * day or until another write executes.
   */
  proposePlan(plan: PlanProposal): Promise<PlanOutcome>;
  /** A plan as it stands. */
  getPlan(id: string, options?: GetPlanOptions): Promise<PlanOutcome>;
  /** The plan once it has ended, or its next step is `unknown`, `accepted` or can be claimed. Otherwise like `wait`. */
  waitPlan(id: string, options?: WaitOptions): Promise<PlanOutcome>;
  /** Votes for every step that this person may decide. Once all have their votes, a gate that has the tools runs them. */
  approvePlan(id: string, approval: PlanApproval): Promise<PlanOutcome>;
  /** Rejects every step that has not started. It takes a role that could approve one of them. */
  rejectPlan(id: string, rejection: Rejection): Promise<PlanOutcome>;
  /** Withdraws every step that has not started. */
  cancelPlan(id: string, options: { by: string }): Promise<PlanOutcome>;
  /** One round of the background work, awaited: settles lapsed leases, expiries and doubt, and runs what is approved. */
  recover(options?: RecoverOptions): Promise<Recovery>;
  /**
   * Makes the last checks on an `approved` external action. One caller gets an outcome with `claim`, and must run it. Every
   * other gets none. An `unknown` one can be claimed again only if its tool is `retrySafe`.
   */
  claim(id: string, options: { by: string }): Promise<Outcome>;
  /** Extends a claim's lease. If the outcome is not `running`, the claim is lost: start nothing more, and `settle`. */
  renew(id: string, renewal: Renewal): Promise<Outcome>;
  /**
   * Records how a claimed or `accepted` action ended. The same ending again changes nothing, and a success is recorded
   * however late it comes. Any other change to an ending throws `already_settled`.
   */
  settle(id: string, settlement: Settlement): Promise<Outcome>;
  /** A person settles an `unknown` action. "It did not happen" throws `too_early` before the action's `quietAt`. */
  resolve(id: string, resolution: Resolution): Promise<Outcome>;
  /** The actions whose `contradiction` nobody has acknowledged: the oldest 100. */
  contradictions(filter?: { tenant?: string | undefined }): Promise<Action[]>;
  /** A person has seen an action's `contradiction`, which is then no longer shown. */
  acknowledge(id: string, acknowledgement: Acknowledgement): Promise<Outcome>;
  /** Runs an executed action's inverse, and gives the inverse's outcome. */
  undo(id: string, options: UndoOptions): Promise<Outcome>;
  /** Undoes a session's or a plan's writes, newest first, and stops at the first that cannot be undone or at a newer write. */
  rollback(options: RollbackOptions): Promise<Rollback>;
  /**
   * Every gate on the ledger obeys it at its next claim. Gives the pauses now in force, as `resume` does.
   * It throws for a near miss of a known tool or tenant, unless `force` says that the name is right.
   */
  pause(options: PauseOptions & { reason?: string; force?: boolean }): Promise<PauseView[]>;
  /** Lifts the pause with exactly this scope. */
  resume(options: PauseOptions): Promise<PauseView[]>;
  /** The pauses in force. */
  pauses(): Promise<PauseView[]>;
  /** `reveal` unmasks sensitive arguments, for an approver's own view. `at` gives it as it stood at that time. */
  get(id: string, options?: { reveal?: boolean; at?: Time }): Promise<Action>;
  /** A page of actions, with sensitive arguments masked. */
  list(filter?: ActionFilter): Promise<ActionPage>;
  /** The log, oldest first. Await it for a list, or stream it with `for await`. */
  events(filter?: EventFilter): Events;
  /** Calls `listener` for each such change from now on, by any process on the ledger. Returns a function that stops it. */
  on(type: Notice["type"], listener: (notice: Notice) => unknown): () => void;
  /** The policy's limits, and how much of each is used. */
  limits(filter?: LimitFilter): Promise<LimitView[]>;
  /** How people decided the calls that were held, and which `minConfidence` their decisions support. */
  report(options?: ReportOptions): Promise<Report>;
  /** Reads the policy file again, or takes another policy. A bad one throws, and the old one stays in force. */
  reload(policy?: GateOptions["policy"]): Promise<void>;
  /** Checks the chains and the action rows. `publicKey` (PEM) is the only key whose seal is believed. */
  verify(options?: { seal?: unknown; publicKey?: string }): Promise<Verification>;
  /** Signs the head of every chain with an Ed25519 key (PEM). Throws `not_verified` if the ledger does not verify. */
  seal(options: { privateKey: string }): Promise<Seal>;
  /** Erases the content of actions that have ended. The log still verifies, and they still block their duplicates. */
  prune(options: PruneOptions): Promise<Pruned>;
  /** Copies the ledger, as of one moment, to a new SQLite file. The copy is paused. */
  backup(path: string): Promise<void>;
  /** The allowed tools, as a provider wants them listed. A name that it would refuse gets a stable alias. */
  declarations<Format extends DeclarationFormat>(format: Format, scope?: ToolScope): Declarations[Format][];
  /** Refuses new calls, waits for running actions up to a bound (default 30 seconds), and closes the ledger. */
  close(options?: { timeoutMs?: number }): Promise<void>;
}
