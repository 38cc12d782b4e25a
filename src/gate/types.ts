import type { Report, ReportOptions } from "../audit/report/types.js";
import type { Seal } from "../audit/seal.js";
import type { Verification } from "../audit/verify.js";
import type { GrantTerms } from "../core/grants.js";
import type { Status } from "../core/lifecycle.js";
import type { Notice } from "../core/notices.js";
import type { WouldHave } from "../core/observe.js";
import type { Outcome } from "../core/outcome.js";
import type { PlanOutcome } from "../core/plan-outcome.js";
import type { Action, LedgerEvent } from "../core/views.js";
import type { PolicyData } from "../policy/schema.js";
import type { PostgresPool } from "../store/url.js";
import type { DeclarationFormat, Declarations } from "../tools/declarations.js";
import type { AnyTool } from "../tools/define.js";
import type { ToolScope } from "../tools/registry.js";
import type { Grant, GrantFilter } from "./approve/grants.js";
import type { LimitFilter, LimitView } from "./query/limits.js";

// What callers pass says `| undefined`, so that it compiles under `exactOptionalPropertyTypes`.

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

export interface RecoverOptions {
  /** It claims nothing in the last half of this time, and returns at its end even if a tool still runs. The default is no limit. */
  timeoutMs?: number | undefined;
}

/** What one call of `recover` did, as counts of actions. */
export interface Recovery {
  /** Approved actions that it ran, however they ended. */
  ran: number;
  /** Held actions whose time was up. */
  expired: number;
  /** `unknown` actions that it settled, through `reconcile` or a safe retry. */
  reconciled: number;
}

export interface Proposal {
  /** The conversation. Repeats, facts and `per: session` limits are reckoned within it. */
  session: string;
  /** The tool's name, or the one that `declarations` gave it. */
  tool: string;
  /** An object, or the model's raw JSON text. */
  args?: unknown;
  /** The default is `{ id: "agent", tenant: "default" }`. */
  principal?: { id: string; tenant?: string; roles?: readonly string[] } | undefined;
  /** The person for whom the principal acts. They confirm where a rule asks for the `requester`, and cannot approve. */
  onBehalfOf?: string | undefined;
  /** The model's id for the call. It marks a redelivery, and is never identity by itself. */
  callId?: string | undefined;
  /** Replaces the match by arguments: two keys make two actions, and one key makes one. */
  requestKey?: string | undefined;
  /** The model's own, from 0 to 1. Rules and approvers see it. */
  confidence?: number | undefined;
  /** The model's own stated reason, shown to approvers. */
  reason?: string | undefined;
  /** What the application knows, for rules, limits and approvers. The model never sees it, and a client cannot send it. */
  context?: object | undefined;
  /** `true` previews the call. `false` lifts the policy's `dryRun`. */
  dryRun?: boolean | undefined;
  /** Asks a person even where the policy would allow. Text is the reason that they are shown. */
  hold?: boolean | string | undefined;
  /** @internal The reason to hold a call that nothing else holds. Unlike `hold`, it adds no approver to a rule's. */
  holdIfAllowed?: string | undefined;
  /** @internal This very call was sent before, under this `callId`. It gets that action's own outcome. */
  resumed?: boolean | undefined;
  /** @internal The ids of actions that must all have ended before this one starts. */
  after?: readonly string[];
  /** @internal The only tools that this caller may use. Any other is denied, as if it did not exist. */
  only?: ReadonlySet<string>;
  /** @internal From a door with connections: whether the caller is still there to be handed the outcome. */
  isConnected?(): boolean;
}

/** Calls that take one decision, are reserved together, and run in order. */
export interface PlanProposal
  extends Pick<Proposal, "session" | "principal" | "onBehalfOf" | "context" | "hold" | "callId"> {
  /** Shown to approvers. Nothing vouches for it. */
  title?: string | undefined;
  /** From 1 to 100. Their arguments together must fit `bounds.argsBytes`. */
  steps: readonly Pick<Proposal, "tool" | "args" | "reason" | "confidence">[];
  /** After a step that does not execute, `stop` cancels the rest. It is the default. */
  onFailure?: "stop" | "continue" | undefined;
  /** @internal This very plan was sent before, under this `callId`. It gets that plan's outcome, however it ended. */
  resumed?: boolean | undefined;
  /** @internal Lifts the policy's `dryRun`. */
  dryRun?: false;
  /** @internal As for a call. */
  only?: ReadonlySet<string>;
  /** @internal As for a call. */
  isConnected?(): boolean;
}

export interface GetPlanOptions {
  /** Adds `actions`: each step as an approver sees it. */
  details?: boolean | undefined;
  /** Unmasks sensitive arguments in those. */
  reveal?: boolean | undefined;
}

export interface WaitOptions {
  /** The default is no limit. */
  timeoutMs?: number;
  /** Aborting it rejects the promise. */
  signal?: AbortSignal;
  /** @internal Whether the outcome will reach the action's proposer. The default is that it will, unless that is remote. */
  isConnected?(): boolean;
}

export interface Rejection {
  /** Who decides. The name and `roles` are taken on trust. */
  by: string;
  roles?: readonly string[] | undefined;
  /** Kept in the ledger. The model is told it. */
  note?: string | undefined;
  /** @internal Rejects only the version with this digest, and otherwise throws `stale_digest`. */
  ifDigest?: string | undefined;
}

export interface Approval extends Omit<Rejection, "ifDigest"> {
  /** The digest of the version that the approver saw. Required once the action has been edited or held again. */
  digest?: string | undefined;
  /** Replaces all the arguments: an object, or JSON text. */
  args?: unknown;
  /** In place of `args`, for an action that shows an `input`: replaces that, in the units that the schema reads. */
  input?: unknown;
  /** Also approves later calls like this one. If it cannot be made, the vote is not cast either. It cannot go with an edit. */
  grant?: GrantTerms | undefined;
  /** @internal The grant ends when its granter's last token is revoked. */
  withToken?: boolean | undefined;
  /** @internal The voter is no approver, so may only confirm an action of their own. */
  asRequester?: boolean | undefined;
}

export interface PlanApproval extends Pick<Approval, "by" | "roles" | "note"> {
  /** @internal The voter is no approver, so may only confirm a plan of their own. */
  asRequester?: boolean | undefined;
  /** The plan's digest, as the approver saw it. */
  digest: string;
  /** The positions of the steps to leave out, from 0. They are rejected, which takes a role that could approve them. */
  skip?: readonly number[] | undefined;
}

export interface Resolution {
  by: string;
  /** If the action was held, one of these must be a role that could have approved it. */
  roles?: readonly string[] | undefined;
  /** Whether the action took effect. */
  executed: boolean;
  /** What the tool would have returned, for the model and for `undo`. */
  result?: unknown;
  /** The action's `attempts` when the person looked. If it has run again since, the ruling is refused. */
  attempt?: number | undefined;
  /** It is still held here, but took effect by some other way, such as before the ledger was restored. */
  elsewhere?: boolean | undefined;
  note?: string | undefined;
}

export interface Renewal {
  /** From the claim. */
  attempt: number;
  /** @internal Refuses unless the attempt was claimed under this name. */
  claimant?: string | undefined;
}

export interface Settlement {
  /** Who reports it: a worker, or the outside system. */
  by: string;
  /** Give `failed` only if it certainly did not take effect. */
  status: "executed" | "failed" | "unknown";
  /** From the claim. A worker always sends it, and the outside system's own news needs none. */
  attempt?: number | undefined;
  /** JSON, for the model, for facts and for `undo`. It cannot go with `unknown`. */
  result?: unknown;
  /** With `failed` or `unknown`: what went wrong. The model is shown it. */
  error?: string | undefined;
  /** @internal Refuses unless the attempt was claimed under this name. */
  claimant?: string | undefined;
}

export interface Acknowledgement {
  by: string;
  note?: string | undefined;
}

/** A date, ISO 8601 text, or milliseconds since 1970. */
export type Time = Date | string | number;

export interface UndoOptions {
  by: string;
  /** Only says what would be undone. */
  dryRun?: boolean | undefined;
  /** Runs the inverse even where the gate is paused. */
  despitePause?: boolean | undefined;
}

/** It needs `session` or `plan`. */
export interface RollbackOptions extends UndoOptions {
  session?: string | undefined;
  /** A plan's id. Its steps that have not started are cancelled, and only what it ran is undone. */
  plan?: string | undefined;
  /** The default is `default`. */
  tenant?: string | undefined;
  /** An action's id or a time. Only what started after it is undone. */
  to?: Time | undefined;
}

export interface RollbackStep {
  actionId: string;
  tool: string;
  status: "undone" | "would_undo" | "no_inverse" | "in_doubt" | "failed" | "newer_write" | "not_reached";
  inverseId?: string;
  message?: string;
}

export interface Rollback {
  /** Whether everything was undone, or in a dry run could be. */
  ok: boolean;
  /** The session's writes, newest first. */
  steps: RollbackStep[];
  /** The step that stopped it. */
  stoppedAt?: RollbackStep;
}

/** With neither `tenant` nor `tool`, it covers everything. */
export interface PauseOptions {
  by: string;
  tenant?: string | undefined;
  /** A name or a glob. */
  tool?: string | undefined;
}

/** A pause in force. */
export interface PauseView extends PauseOptions {
  reason?: string;
  at: string;
}

/** It needs `before`, `session` or both. */
export interface PruneOptions {
  by: string;
  /** Only actions that last changed before this time. */
  before?: Time | undefined;
  session?: string | undefined;
  /** With `session`, the default is `default`, and it throws if only others have that session. Without it, every tenant. */
  tenant?: string | undefined;
  /** Only counts them. */
  dryRun?: boolean | undefined;
}

export interface Pruned {
  erased: number;
  /** Actions that matched, but are still held, running or `unknown`. */
  kept: number;
  /** The same for the agent loop's runs, if any matched. One that is running or paused is kept. */
  runs?: { erased: number; kept: number };
}

export interface ActionFilter {
  /** @internal Gives only the first matching step of each plan, so that a plan is one entry. `search` and `at` turn it off. */
  foldPlans?: boolean | undefined;
  status?: Status | readonly Status[] | undefined;
  session?: string | undefined;
  tenant?: string | undefined;
  tool?: string | undefined;
  /** The id of whoever proposed it. */
  principal?: string | undefined;
  /** Its `onBehalfOf`, or else its principal. A page may be short and not the last. */
  requester?: string | undefined;
  /** The `ref` that its tool gave to `ctx.defer`. It is stored once that tool has returned. `undefined` is refused. */
  ref?: string;
  /** Only those that observe mode let through, and that would have met one of these. */
  wouldHave?: WouldHave | readonly WouldHave[] | undefined;
  /**
   * An action's id, or words that are all in its names, people, arguments, summary, reason, note or result. Text in
   * quotes must be there whole. Masked values never match. A page may be short and not the last.
   */
  search?: string | undefined;
  /** The default is `oldest` first. `expiry` is for held actions: the soonest to expire comes first. */
  order?: "oldest" | "newest" | "expiry" | undefined;
  /** The default is 100, and the most is 1,000. */
  limit?: number | undefined;
  /** From the page before. Follow it until it is null, since a page of large actions ends early. */
  cursor?: string | null | undefined;
  /** The actions as they stood at that time, rebuilt from the log. */
  at?: Time | undefined;
}

export interface ActionPage {
  actions: Action[];
  /** Null on the last page. */
  cursor: string | null;
}

export interface EventFilter {
  actionId?: string | undefined;
  session?: string | undefined;
  tenant?: string | undefined;
  tool?: string | undefined;
  principal?: string | undefined;
  /** The status that the event left its action in. */
  status?: Status | readonly Status[] | undefined;
  /** From this time on. */
  since?: Time | undefined;
  /** Up to and including this time. */
  until?: Time | undefined;
  /** Waits for new events, until `signal` aborts or the gate closes. */
  follow?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** Only events whose `seq` is greater. */
  after?: number | undefined;
  limit?: number | undefined;
}

/** Await it for a list, or use `for await` to stream. Oldest first. */
export type Events = PromiseLike<LedgerEvent[]> & AsyncIterable<LedgerEvent>;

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
  /** What `approve` with this `grant` would cover, in plain words. It throws for terms that would be refused, and changes nothing. */
  previewGrant(
    id: string,
    options: Pick<Approval, "by" | "roles"> & { grant: GrantTerms },
  ): Promise<{ covers: string }>;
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
   * runs them in order. The same plan again is the same plan, unless it ended unfinished and was not rejected.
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
