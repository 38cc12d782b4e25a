import { sameJson } from "../../util/digest.js";
import type { JsonObject } from "../../util/json.js";
import {
  type ActionRecord,
  type ActionState,
  approvalDigest,
  type Explanation,
  isWrite,
  type OutcomeCode,
  type Tier,
} from "../action.js";
import { stillNeededFor } from "../approvers.js";
import { callOf } from "../charges.js";
import type { Change } from "../events.js";
import { sentDigest } from "../identity.js";
import { isUnchanged } from "../integrity.js";
import { observedAtClaim } from "../observe.js";
import { atItsTurn, type Earlier, firstUnended, needsNoVote, stopDue } from "../order.js";
import { type Recorded, record } from "../record.js";
import type { Rulebook } from "../rulebook.js";
import { fileCandidate, overtakenBy } from "../same-action.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";
import { type Judgement, judgeAtClaim } from "../verdict.js";
import { changesContext, judgeRevision, type Revision } from "./edit.js";
import { lapse } from "./lapse.js";
import { type AttemptTimes, firstAttempt } from "./propose.js";
import { denial, reopenOrDeny } from "./reopen.js";

/** What the gate that has the tool found when it read the approved action afresh. */
export type Examination = Revision | { code: OutcomeCode; detail: string; explanation?: Explanation };

export const ALTERED = {
  code: "digest_mismatch",
  detail: "The stored action is not what was recorded and approved.",
} as const;

const ONLY_PREVIEWS = { code: "dry_run", detail: "The policy now only previews writes." } as const;

export interface Claiming extends AttemptTimes {
  /** The action as it was examined. */
  seen: ActionRecord;
  examination: Examination;
  rulebook: Rulebook;
  /** The tool's tier now. If it has risen, the action takes it. */
  tier: Tier;
  /** The actions that its `after` names. */
  earlier: readonly Earlier[];
  /** The steps of its plan, if it has one. */
  steps: readonly ActionState[];
  /** The tool's reason for asking, which an `allow` rule lifts. */
  caution?: string;
  /** Who claims an external action. */
  worker?: string;
}

export interface Claimed {
  action: ActionRecord;
  /** True for the one caller that must now run it. */
  won: boolean;
}

/** The last checks on an approved action, and its claim. */
export function claimApproved(claiming: Claiming): Step<Claimed> {
  return (world) => {
    const action = subjectOf(world);
    if (action.state.status !== "approved" || !isUnchanged(action, claiming.seen)) return unclaimed(action);
    return claimed(world, lapse(world) ?? checkAndClaim(world, claiming));
  };
}

export function unclaimed(action: ActionRecord): Decided<Claimed> {
  return { value: { action, won: false } };
}

export function claimed(world: World, recorded: Recorded | undefined): Decided<Claimed> {
  if (!recorded) return unclaimed(subjectOf(world));
  return { value: { action: recorded.value, won: recorded.value.state.status === "running" }, writes: recorded.writes };
}

/**
 * Claims `world.action` for its next attempt, or records why not. Undefined while it is paused, or before its turn.
 * `blind` says that an earlier attempt may have taken effect.
 */
export function checkAndClaim(world: World, claiming: Claiming, blind = false): Recorded | undefined {
  const { examination, rulebook, earlier } = claiming;
  const action = subjectOf(world);
  const { state } = action;
  if (state.hold && !isAsApproved(action)) return record(world, denial(ALTERED));
  // It is judged by what the earlier actions did, so nothing is decided until they have ended.
  if (firstUnended(state, earlier)) return undefined;
  const stop = stopDue(state, earlier);
  if (stop) return record(world, stop);
  if ("code" in examination) return record(world, denial(examination));
  const tier = Math.max(state.tier, claiming.tier) as Tier;
  if (rulebook.dryRun && isWrite(tier) && !state.forReal) return record(world, denial(ONLY_PREVIEWS));
  return judgeAndClaim(world, { ...claiming, tier }, examination, blind);
}

/** Applies today's policy to the action as its tool now reads it, and denies it, holds it again or starts it. */
function judgeAndClaim(world: World, claiming: Claiming, revision: Revision, blind: boolean): Recorded | undefined {
  const { rulebook, tier } = claiming;
  const action = subjectOf(world);
  const { state } = action;
  const isRevised = hasNewArguments(action, revision.content.args);
  const turn = atItsTurn(world, claiming.steps);
  const judgement = isRevised ? judgeRevision(turn, revision, rulebook) : judgeAsStored(turn, claiming, revision);
  const recordJudged = (change: Change): Recorded => {
    const judged = withJudgeOnRecord(change, state, judgement, rulebook);
    return record(world, changesContext(action, revision) ? withContext(judged, revision, judgement) : judged);
  };
  if (judgement.verdict.decision === "deny") return recordJudged(denial(judgement));
  const first = overtakenBy(world, revision.candidate);
  if (first) return record(world, denial({ code: "same_action", detail: describeOvertaking(first.state) }));
  if (world.pause) return undefined;

  const change = reopenOrDeny(world, revision, judgement, rulebook, tier) ?? start(world, claiming, revision, blind);
  if (!isRevised || change.type === "denied") return recordJudged(change);
  const recorded = recordJudged({ ...change, state: { ...asChecked(state, revision, judgement), ...change.state } });
  Object.assign(recorded.writes, fileCandidate(world, revision.candidate));
  return recorded;
}

/** Whether its tool has yet to check an edit, or its schema now gives other arguments than those on record. */
export function hasNewArguments({ state, content }: ActionRecord, args: JsonObject): boolean {
  return state.unchecked === true || !sameJson(args, content.args);
}

function judgeAsStored(world: World, { rulebook, tier, caution }: Claiming, revision: Revision): Judgement {
  const action = subjectOf(world);
  const { state } = action;
  const { context = action.content.context } = revision.content;
  // A person's own vote answers the tool's caution.
  const hasNoPersonsVote = needsNoVote(state) || state.votes?.[0]?.grant;
  const call = { ...callOf(action), tier, session: state.session, context };
  return judgeAtClaim(world, rulebook, call, hasNoPersonsVote ? caution : undefined);
}

function describeOvertaking({ id, status }: ActionState): string {
  const what = status === "executed" ? "turned out to have done" : "was accepted after all, and may yet do";
  return `Action ${id} ${what} the same.`;
}

function start(world: World, claiming: Claiming, revision: Revision, blind: boolean): Change {
  const { tier, worker } = claiming;
  const { state } = subjectOf(world);
  return {
    type: "started",
    state: {
      ...firstAttempt(world, claiming),
      ...(tier !== state.tier && { tier }),
      ...(worker !== undefined && { claimedBy: [...(state.claimedBy ?? []), worker] }),
      ...(state.attempt && {
        attempt: state.attempt + 1,
        firstStartedAt: state.firstStartedAt ?? state.startedAt,
        firstStartedIndex: state.firstStartedIndex ?? state.startedIndex,
        blind,
        code: null,
      }),
    },
    content: state.unchecked ? { preview: revision.content.preview } : undefined,
  };
}

/** The identity and the approvers that a held action takes from its new arguments. */
function asChecked(state: ActionState, { candidate }: Revision, { approvers }: Judgement): Partial<ActionState> {
  if (!state.hold) return {};
  const hold = { ...state.hold, approvers };
  return { unchecked: false, identity: candidate.identity, sent: sentDigest(state), hold };
}

/** Adds the context that the tool has just read, with what the policy made of it. */
function withContext(change: Change, { content: { context, callerContext } }: Revision, judgement: Judgement): Change {
  const { explanation = { rules: [], limits: [] } } = judgement;
  return { ...change, content: { ...change.content, context, callerContext, explanation } };
}

/** Adds the policy that judged the claim, if that is a new one, and what it would have done by enforcing. */
function withJudgeOnRecord(change: Change, before: ActionState, judgement: Judgement, rulebook: Rulebook): Change {
  const { digest, version } = rulebook;
  const observed = observedAtClaim(before, judgement, change.state.status);
  const state = { ...change.state, ...observed?.state };
  if (digest !== (before.claimPolicy?.digest ?? before.policy)) state.claimPolicy = { digest, version };
  return { ...change, state, content: observed ? { ...change.content, ...observed.content } : change.content };
}

function isAsApproved({ state, content }: ActionRecord): boolean {
  const digest = approvalDigest(state, content);
  const votes = state.votes?.filter((each) => each.digest === digest) ?? [];
  const hasVotes = needsNoVote(state) || votes.length > 0;
  return digest === state.digest && hasVotes && stillNeededFor({ hold: state.hold, votes }).length === 0;
}
