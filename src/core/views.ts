import type { Hider } from "../util/hider.js";
import { type Json, type JsonObject, keeps, merge } from "../util/json.js";
import type {
  ActionContent,
  Approvers,
  Explanation,
  OutcomeCode,
  Preview,
  Principal,
  Repair,
  Tier,
  Verdict,
} from "./action.js";
import { type Stage, stagesOf } from "./approvers.js";
import { describeContradiction } from "./contradiction.js";
import { type ActionEventBody, type EventType, grantIn, type Projection, type SealedEvent } from "./events.js";
import { describeGrant } from "./grant-words.js";
import type { Status } from "./lifecycle.js";
import { standingNote, voteNotesOf } from "./notes.js";
import type { Observed, WouldHave } from "./observe.js";
import type { PlanPlace } from "./plan.js";
import { createMasker, type Masker, maskerFor, maskPreview, UNMASKED } from "./sensitive.js";

/** The parts of an action's content that users see. */
interface ContentView {
  args?: JsonObject;
  /** The start of argument text that could not be read. */
  rawArgs?: string;
  /** The lossless repairs that were made to the arguments. After the first 20, each kind has one entry. */
  repairs?: Repair[];
  /** The model's own stated reason. Nothing vouches for it. */
  reason?: string;
  /** What the application knew when it was last judged. Never pass it to the model. */
  context?: JsonObject;
  preview?: Preview;
  /** Why it was held, refused or failed. */
  detail?: string;
  /** The rules that matched, and the state of each limit. */
  explanation?: Explanation;
  /** The latest note from an approver. */
  note?: string;
  /** The outside system's name for it, as given to `ctx.defer`. */
  ref?: string;
  result?: Json;
}

/** One proposed call, and all that became of it. Times are ISO 8601, in UTC. */
export interface Action extends ContentView {
  id: string;
  status: Status;
  code?: OutcomeCode;
  tool: string;
  tier: Tier;
  /** Its caller runs it, after `claim`. */
  external?: boolean;
  /** The actions that must all have ended before it starts, such as the earlier calls of an agent's turn. */
  after?: string[];
  /** It is a step of this plan, and starts once the earlier steps have ended. */
  plan?: PlanPlace & { title?: string };
  /** Its plan has not been approved, so it cannot be approved alone. If it is `rejected`, it was skipped. */
  awaitsPlan?: boolean;
  /** What runs: the schema's output, after any edit. Sensitive ones are masked, unless `reveal` was given. */
  args: JsonObject;
  /** With `reveal`, where the schema changed a value: what it read. An edit form shows and takes this. */
  input?: JsonObject;
  /** The model's version. It differs from `args` after an edit. */
  proposedArgs: JsonObject;
  edited: boolean;
  /** Present once the action has been held. */
  digest?: string;
  /** The name of the policy whose gates may run it. */
  gate: string;
  /** The digest of the policy that judged it. */
  policy: string;
  /** That policy's `version`. */
  policyVersion?: string;
  /** The policy that judged it again at its claim, where that was another. */
  claimPolicy?: { digest: string; version?: string };
  tenant: string;
  session: string;
  principal: Principal;
  /** The person for whom the principal acts. They are its requester, and without this the principal is. */
  onBehalfOf?: string;
  callId?: string;
  confidence?: number;
  verdict?: Verdict;
  /** What enforcing would have done, where the gate, a rule or a limit only observed. */
  wouldHave?: WouldHave;
  /** With `wouldHave`: why. */
  observed?: Observed & { detail?: string };
  /** Who must approve it. Present once it has been held. */
  approvers?: Approvers[];
  /** The same by stage, with how far each has come. */
  stages?: Stage[];
  /** `requester` marks the requester's confirmation, and `grant` names the grant that voted for `by`. */
  votes: { by: string; roles: string[]; at: string; requester?: boolean; grant?: string }[];
  /** The ids of the grants that were made with its votes. */
  grants?: string[];
  /** What its approvers and its editor wrote about this version. The model is told these. */
  voteNotes?: { by: string; note: string }[];
  /** The policy lets whoever asked for it approve it. */
  selfApproval?: boolean;
  /** Who rejected, cancelled or resolved it. */
  endedBy?: string;
  /** Who claimed the latest attempt of an external action. */
  claimedBy?: string;
  /** Who reported its ending through `settle`. */
  settledBy?: string;
  /** How often its tool has been claimed. */
  attempts: number;
  /** The earlier action that it would repeat, which is why it was held. */
  repeats?: string;
  /** It failed, but may have done some of its work. */
  partlyDone?: boolean;
  /** News that conflicts with an ending on record. It stays until someone calls `acknowledge`. */
  contradiction?: string;
  /** On an inverse: the action that it undoes. */
  undoes?: string;
  /** Its inverse's id. */
  undoneBy?: string;
  /** Its arguments, result and other content were pruned. */
  erased?: boolean;
  createdAt: string;
  updatedAt: string;
  expiresAt?: string;
  /** When the latest attempt was claimed. */
  startedAt?: string;
  /** While it is `accepted`: when it becomes `unknown`, unless it has been settled. */
  acceptedUntil?: string;
  /** While it is `unknown`: when its lease and timeout have both passed. Until then, nobody can rule that it did not happen. */
  quietAt?: string;
}

/** One change of state, with the content that it set. `paused`, `resumed` and `policy_changed` belong to no action or session. */
export interface LedgerEvent extends ContentView {
  /** Its place in the whole ledger. */
  seq: number;
  at: string;
  type: EventType | "paused" | "resumed" | "policy_changed";
  /** The action's status after it. */
  status?: Status;
  code?: OutcomeCode;
  by?: string;
  /** The grant that it makes, uses or revokes, and who made that. With `granted`, `covers` says what it covers. */
  grant?: { id: string; by: string; covers?: string };
  actionId?: string;
  /** The plan that its action is a step of. */
  planId?: string;
  tool?: string;
  tenant?: string;
  session?: string;
  principal?: string;
  /** On `policy_changed`: the policy that a gate took up, and the digest of the one before it. */
  policy?: { name: string; digest: string; version?: string; enforce: boolean; previous: string };
  /** Its place in its session's chain, from 1. */
  index: number;
  /** The hash of the session's event before it. */
  prev: string;
  hash: string;
}

/** `others` hides secrets that are not among its arguments. */
export function viewAction(action: Projection, reveal = false, others?: Hider): Action {
  const { state, content } = action;
  const { id, status, tool, tier, digest, gate, tenant, session, principal, callId, confidence, verdict } = state;
  const mask = reveal ? UNMASKED : alsoHiding(maskerFor(action), others);
  const voteNotes = voteNotesOf(action).map(({ by, note }) => ({ by, note: mask.quoted(note) }));
  return withoutUndefined({
    id,
    status,
    code: state.code ?? undefined,
    tool,
    tier,
    external: state.external,
    after: state.after,
    plan: state.plan && merge<NonNullable<Action["plan"]>>(state.plan, { title: mask.quoted(content.planTitle) }),
    awaitsPlan: state.awaitsPlan || undefined,
    ...viewContent(content, mask),
    note: mask.quoted(standingNote(action) || undefined),
    args: mask.args(content.args),
    input: reveal && content.input && !keeps(content.args, content.input) ? content.input : undefined,
    proposedArgs: mask.args(content.proposedArgs ?? content.args),
    edited: state.proposedCall !== undefined,
    digest,
    gate,
    policy: state.policy,
    policyVersion: state.policyVersion,
    claimPolicy: state.claimPolicy,
    tenant,
    session,
    principal,
    onBehalfOf: state.onBehalfOf,
    callId,
    confidence,
    verdict,
    wouldHave: state.wouldHave ?? undefined,
    observed: state.observed
      ? merge<NonNullable<Action["observed"]>>(state.observed, {
          detail: mask.quoted(content.observedDetail ?? undefined),
        })
      : undefined,
    approvers: state.hold?.approvers.length ? state.hold.approvers : undefined,
    stages: state.hold?.approvers.length ? stagesOf(state.hold.approvers, state.votes ?? []) : undefined,
    votes: (state.votes ?? []).map(({ by, roles, at, requester, grant }) =>
      withoutUndefined({ by, roles, at: iso(at), requester, grant: grant?.id }),
    ),
    grants: state.grants?.map(({ id }) => id),
    voteNotes: voteNotes.length > 0 ? voteNotes : undefined,
    selfApproval: (state.status === "pending" && state.hold?.self) || undefined,
    endedBy: state.endedBy,
    claimedBy: state.claimedBy?.at(-1),
    settledBy: state.settledBy,
    attempts: state.attempt ?? 0,
    repeats: state.repeats ?? undefined,
    partlyDone: (status === "failed" && state.partlyDone) || undefined,
    contradiction: describeContradiction(state),
    undoes: state.undoes,
    undoneBy: state.undoneBy,
    erased: state.erased,
    createdAt: iso(state.createdAt),
    updatedAt: iso(state.updatedAt),
    expiresAt: state.hold && iso(state.hold.expiresAt),
    startedAt: state.startedAt === undefined ? undefined : iso(state.startedAt),
    acceptedUntil: status === "accepted" && state.acceptedUntil !== undefined ? iso(state.acceptedUntil) : undefined,
    quietAt: status === "unknown" && state.quietAt !== undefined ? iso(state.quietAt) : undefined,
  });
}

export function viewEvent(
  seq: number,
  { body, contentText, hash }: SealedEvent,
  action?: Projection,
  others?: Hider,
): LedgerEvent {
  const { type, by, actionId, tenant, session, index, prev } = body;
  if (body.type === "policy_changed") {
    const policy = { ...body.policy, previous: body.previous };
    return { seq, at: iso(body.at), type, policy, index, prev, hash };
  }
  if (body.actionId === undefined) {
    return withoutUndefined({ seq, at: iso(body.at), type, by, ...body.scope, note: body.reason, index, prev, hash });
  }
  // Without its action there is no telling what is sensitive, so an orphaned event shows no content.
  const content: Partial<ActionContent> = contentText === null || !action ? {} : JSON.parse(contentText);
  const { args, input, proposedArgs } = action?.content ?? {};
  const versions = [content.args, content.input, args, input, proposedArgs];
  const mask = alsoHiding(createMasker(action?.state.sensitive, versions, content.explanation), others);
  return withoutUndefined({
    seq,
    at: iso(body.at),
    type,
    status: body.state.status,
    code: body.state.code ?? undefined,
    by,
    grant: viewGrantIn(body, action, mask),
    actionId,
    planId: action?.state.plan?.id,
    tool: action?.state.tool,
    tenant,
    session,
    principal: action?.state.principal.id,
    ...viewContent(content, mask),
    index,
    prev,
    hash,
  });
}

function viewGrantIn(body: ActionEventBody, source: Projection | undefined, mask: Masker): LedgerEvent["grant"] {
  const id = grantIn(body);
  if (id === undefined) return undefined;
  const grant = body.state.grants?.find((each) => each.id === id);
  const covers = grant && source && body.type === "granted" ? mask.quoted(describeGrant({ grant, source })) : undefined;
  return withoutUndefined({ id, by: (grant ?? body.state.votes?.[0])?.by ?? "", covers });
}

function alsoHiding(mask: Masker, others: Hider | undefined): Masker {
  return others ? { ...mask, quoted: (value) => others.hide(mask.quoted(value)) } : mask;
}

function viewContent(content: Partial<ActionContent>, mask: Masker): ContentView {
  const { args, rawArgs, repairs, reason, context, preview, detail, explanation, note, ref, result } = content;
  return {
    args: args && mask.args(args),
    rawArgs,
    repairs,
    reason: mask.quoted(reason),
    context: mask.quoted(context),
    preview: preview ? maskPreview(preview, mask) : undefined,
    detail: mask.quoted(detail ?? undefined),
    explanation: explanation && {
      rules: explanation.rules.map((rule) => (rule.reason ? { ...rule, reason: mask.quoted(rule.reason) } : rule)),
      limits: explanation.limits.map((limit) =>
        merge(limit, { amount: mask.amount(limit.amount), reason: mask.quoted(limit.reason) }),
      ),
      ...(explanation.contextError && { contextError: mask.quoted(explanation.contextError) }),
    },
    note: mask.quoted(note || undefined),
    ref: mask.quoted(ref),
    result: mask.quoted(result),
  };
}

function withoutUndefined<T extends object>(view: T): T {
  return merge({} as T, view);
}

export function iso(time: number): string {
  return new Date(time).toISOString();
}
