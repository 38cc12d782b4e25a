import { digestOf } from "../util/digest.js";
import { SECOND } from "../util/duration.js";
import type { Json, JsonObject } from "../util/json.js";
import type { GrantExpressions, GrantRecord } from "./grants.js";
import type { Status } from "./lifecycle.js";
import type { Observed, WouldHave } from "./observe.js";
import type { PlanPlace } from "./plan.js";

/** Why an action has its status, where the status alone does not say. */
export type OutcomeCode =
  | "invalid_arguments"
  | "unknown_tool"
  | "not_allowed"
  | "read_only"
  | "path"
  | "paused"
  | "tool_disabled"
  | "rule"
  | "rule_error"
  | "limit"
  | "invalid_amount"
  | "key_conflict"
  | "key_failed"
  | "preview_failed"
  | "context_failed"
  | "digest_mismatch"
  | "dry_run"
  | "same_action"
  | "plan_stopped"
  | "preview_unsteady"
  | "basis_changed"
  | "edit_changed"
  | "approvers_changed"
  | "grant_ended"
  | "tool_error"
  | "timeout"
  | "lease_lapsed"
  | "overdue"
  | "not_started"
  | "not_executed"
  | "resolved"
  | "reconciled"
  | "invalid_output"
  | "unstorable_result"
  | "result_truncated"
  | "unrecorded";

/** The codes of an executed action whose result is kept from the model. */
export const RESULT_WITHHELD = ["invalid_output", "unstorable_result"];
/** The codes of an executed action whose stored result is not whole, or not to be relied on. */
export const RESULT_LOST = ["result_truncated", ...RESULT_WITHHELD];

export const DEFAULT_LEASE_MS = 30 * SECOND;

export type Tier = 1 | 2 | 3 | 4;
export type Repeat = "allow" | "after_change" | "ask_after_change" | "ask" | "block";
export type Scope = "session" | "principal" | "tenant" | "global";
export type Period = "day" | "week" | "month";
export type ScopeLevel = "tenant" | "session";
export type Contradiction = "happened_after_all" | "happened_twice" | "refused_after_all" | "accepted_after_all";

/** Who proposes a call. */
export interface Principal {
  id: string;
  tenant: string;
  roles: string[];
}

/** What a call would do, as its tool describes it. */
export interface Preview {
  summary: string;
  /** Shown to approvers. A `diff` in it is shown as one. */
  details?: Json;
  /**
   * The outside state that the approver relies on. If it changes before the run, they are asked again. A preview with
   * no `basis` is its own basis.
   */
  basis?: Json;
  /** @internal Present where only people may see the rest: all that an outcome says of the preview. */
  forModel?: string;
}

/** `quorum` different people, each with `role` if one is named. */
export interface Approvers {
  role?: string;
  quorum: number;
  /** Only the action's requester meets it. */
  requester?: boolean;
  /** The position of its stage. Absent for the first, which is 0. */
  stage?: number;
}

export interface Vote {
  by: string;
  roles: string[];
  digest: string;
  at: number;
  /** It is the requester's confirmation, and meets no other demand. */
  requester?: boolean;
  /** A grant cast it. `amount` is what the call adds to that grant's sum, as an exact decimal. */
  grant?: { id: string; amount?: string };
}

export interface Verdict {
  decision: "allow" | "ask" | "deny";
  /** The rule or limit that decided. Absent when the tier or the caller did. */
  rule?: string;
  /** Every rule that matched and every limit that was reached. */
  matched: string[];
}

/** What the policy made of a call, when it was last judged. */
export interface Explanation {
  /** The rules that matched. What is marked `fromContext`, here or in `limits`, is not for the model. */
  rules: { name: string; then: Verdict["decision"]; reason?: string; fromContext?: boolean; enforce?: false }[];
  /** Every limit that covers the call. Amounts are exact decimals, and `used` leaves out this call's own `amount`. */
  limits: {
    name: string;
    per: Scope;
    max: string;
    used: string;
    amount: string;
    window?: string;
    period?: Period;
    timeZone?: string;
    by?: string;
    reason?: string;
    fromContext?: boolean;
    /** Present, here or in `rules`, on one that only observed. */
    enforce?: false;
  }[];
  /** Why the tool's `context` failed. It is not for the model. */
  contextError?: string;
}

/** Digests of what makes two proposals the same action. They outlive the content that they came from. */
export interface Identity {
  /** The tool and its canonical arguments. */
  call: string;
  /** The tool's business key. */
  key?: string;
  /** The caller's request key. */
  request?: string;
  /** Like `call`, before the schema's defaults, so that a generated default does not make each retry a new action. */
  given?: string;
}

export interface Hold {
  expiresAt: number;
  /** Empty for an action that was allowed, and so waits only for its worker or its turn. */
  approvers: Approvers[];
  /** Whether the proposer may approve. */
  self: boolean;
  /** Names the stored document with the tool's schema, for checking an edit where the tool is not loaded. */
  contract: string;
  /** Where in its session's chain it was proposed. */
  index?: number;
}

export interface Repair {
  path: string;
  repair: "unfenced" | "decoded" | "number" | "boolean" | "dropped_null";
  /** How many later repairs of this kind are not listed. */
  more?: number;
}

/** What the hash chain holds in the clear. Nothing here quotes arguments or results. */
export interface ActionState {
  id: string;
  tenant: string;
  session: string;
  createdAt: number;
  updatedAt: number;
  /** The name of the policy whose gates may run it. */
  gate: string;
  /** The digest of the policy that judged it. */
  policy: string;
  /** That policy's `version`. */
  policyVersion?: string;
  /** The policy that judged its latest claim, once that has been another. */
  claimPolicy?: { digest: string; version?: string };
  principal: Principal;
  /** The person for whom the principal acts. */
  onBehalfOf?: string;
  tool: string;
  /** Present if its tool was added for one tenant or session. */
  scope?: ScopeLevel;
  tier: Tier;
  /** Its caller runs it. No gate ever does. */
  external?: boolean;
  /** The actions that must all have ended before it is claimed. */
  after?: string[];
  /** The agent loop proposed it ahead of its turn. */
  aheadOfRun?: boolean;
  /** It is a step of a plan, and so comes after every earlier step. */
  plan?: PlanPlace;
  /** Its plan has not been approved, so it is `pending` whatever votes it has. */
  awaitsPlan?: boolean;
  /** Its result taints the session. */
  untrusted?: boolean;
  /** Its caller or its tool asked for a person: whatever the policy says, since nothing else did, or unless a rule allows it. */
  ownHold?: "always" | "if_allowed" | "unless_allowed";
  /** The caller lifted the policy's `dryRun`. */
  forReal?: boolean;
  status: Status;
  /** Why it has that status, where the status alone does not say. */
  code?: OutcomeCode | null;
  sensitive?: string[];
  callId?: string;
  /** A write that came over a connection, so its caller may have left before it ended. */
  remote?: boolean;
  /** The earlier action that it would repeat, which is why it was held. Null once an edit has made it another call. */
  repeats?: string | null;
  confidence?: number;
  identity?: Identity;
  /** Like `identity.call`, of the arguments exactly as the model sent them. Absent where another digest is the same. */
  sent?: string;
  /** The `identity.call` of the model's own version. Present once the action is edited. */
  proposedCall?: string;
  /** The `identity.given` of the model's own version. */
  proposedGiven?: string;
  /** Edited where the tool was not loaded: the gate that runs it must check it in full. */
  unchecked?: boolean;
  digest?: string;
  verdict?: Verdict;
  /** Null once it has been stopped after all. The stores find it in the state's text. */
  wouldHave?: WouldHave | null;
  observed?: Observed | null;
  hold?: Hold;
  votes?: Vote[];
  /** The grants that were made with its votes, oldest first. */
  grants?: GrantRecord[];
  /** Present once it has gone back to `pending`: how often that voided its votes. */
  reopenings?: number;
  /** It has been reopened because its preview, which names no basis, had changed. */
  previewChanged?: boolean;
  /** Who rejected, cancelled or resolved it. */
  endedBy?: string;
  /** Who reported its ending through `settle`. */
  settledBy?: string;
  /** For an external action: who claimed each attempt, in order. */
  claimedBy?: string[];
  /** When its result is overdue. Present once an attempt has been deferred. */
  acceptedUntil?: number;
  attempt?: number;
  /** When the latest attempt was claimed. */
  startedAt?: number;
  /** When the first was, once there is a second. */
  firstStartedAt?: number;
  /** When the latest attempt's timeout passes. */
  timeoutAt?: number;
  /** How long the latest attempt's lease lasts from each renewal. Absent in ledger format 1. */
  leaseMs?: number;
  /** When the latest attempt that was in doubt can no longer take effect: its lease and timeout have both passed. */
  quietAt?: number;
  /** The latest attempt began while an earlier one may have taken effect, so its failure does not end the doubt. */
  blind?: boolean;
  /** The latest attempt whose own success was recorded. */
  succeeded?: number;
  /** It failed, and nothing shows that it did none of its work. */
  partlyDone?: boolean;
  /** A later report that conflicts with the recorded ending. Null once a person has acknowledged it. */
  contradiction?: Contradiction | null;
  /** On an inverse: the action that it undoes. */
  undoes?: string;
  undoneBy?: string;
  /** Its content was pruned. */
  erased?: boolean;
  /** Once it is erased: what each of the ledger's sums made of it, by expression. */
  amounts?: Record<string, string>;
  /** The same for each limit's `when`. */
  conditions?: Record<string, boolean>;
  /** The same for each limit's `by`, as a digest. */
  groups?: Record<string, string>;
  /** Where in its session's chain the latest attempt was claimed. */
  startedIndex?: number;
  /** Where the first was, once there is a second. */
  firstStartedIndex?: number;
  /** Where in its session's chain it became `executed`. */
  executedIndex?: number;
  /** Where it got another ending, if that may be collected or it is `partlyDone`. */
  endedIndex?: number;
}

/** What the hash chain holds only as a salted digest, so that it can be erased. */
export interface ActionContent {
  salt: string;
  args: JsonObject;
  /** The arguments before the schema transformed them or filled in defaults; null if it did neither. */
  input?: JsonObject | null;
  /** The model's version, once the action is edited. */
  proposedArgs?: JsonObject;
  /** The start of argument text that could not be read. */
  rawArgs?: string;
  repairs?: Repair[];
  /** The model's own stated reason. */
  reason?: string;
  planTitle?: string;
  /** What the application knew when it was last judged. People see it, and the model never does. */
  context?: JsonObject;
  /** The proposal's own part of `context`, once the tool has laid its part over that. */
  callerContext?: JsonObject;
  preview?: Preview | null;
  /** The explanation of the current status: why it was held, refused or failed. */
  detail?: string | null;
  explanation?: Explanation;
  /** The words that would have gone with its `wouldHave`. */
  observedDetail?: string | null;
  /** By the id of each of its `grants`. */
  grantExpressions?: Record<string, GrantExpressions>;
  /** The latest note from an approver. */
  note?: string;
  /** The notes that came with votes and edits, each with the version that it is about. */
  voteNotes?: { by: string; digest: string; note: string }[];
  /** The outside system's name for a deferred action. */
  ref?: string;
  /** People see it. Under a code of `RESULT_WITHHELD`, no outcome carries it. */
  result?: Json;
  /** What the tool returned, where `result` cannot give that back. Only its inverse gets it. */
  exactResult?: string | null;
  /** What its inverse needs, which is shown to nobody. */
  memento?: Json;
}

/** An action's share of one limit's counter. */
export interface Charge {
  counter: string;
  /** An exact decimal. */
  amount: string;
  /** When it entered a rolling window. Null while it is only reserved, and where there is no window. */
  at: number | null;
}

/** `state` and `content` are a projection of the action's events. The rest is bookkeeping. */
export interface ActionRecord {
  state: ActionState;
  content: ActionContent;
  charges: Charge[];
  /** When a held action expires, a running one's lease lapses, or an accepted one's result is overdue. */
  dueAt: number | null;
}

/** Where in its session's chain it was proposed. Ledger format 1 may not say. */
export function proposedIndexOf({ hold, firstStartedIndex, startedIndex }: ActionState): number | undefined {
  return hold ? hold.index : (firstStartedIndex ?? startedIndex);
}

export function leaseMsOf({ leaseMs }: ActionState): number {
  return leaseMs ?? DEFAULT_LEASE_MS;
}

export function isWrite(tier: Tier): boolean {
  return tier > 1;
}

/**
 * What a vote approves. The salt ties it to one action, and stops a masked argument being guessed from it. A preview
 * changes only with an edit or a reopening, and each of those makes a new digest.
 */
export function approvalDigest(
  { tool, principal, reopenings }: Pick<ActionState, "tool" | "principal" | "reopenings">,
  { salt, args, preview }: Pick<ActionContent, "salt" | "args" | "preview">,
): string {
  const approved = ["countersign.approval.1", salt, tool, principal, args, preview?.basis ?? null];
  return digestOf(reopenings ? [...approved, reopenings] : approved);
}

/** Whether the result on record may not be one that the tool could have given: a person typed it, or nobody gave one. */
export function hasUnprovenResult({ state, content }: Pick<ActionRecord, "state" | "content">): boolean {
  const wasReported = state.code === "reconciled" || state.settledBy !== undefined;
  return state.code === "resolved" || (wasReported && content.result === undefined);
}

/** It failed, and may have changed something first. */
export function failedPartly({ status, partlyDone }: ActionState): boolean {
  return status === "failed" && partlyDone === true;
}
