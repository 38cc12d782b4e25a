import { sameJson } from "../../util/digest.js";
import {
  type ActionRecord,
  type ActionState,
  approvalDigest,
  type Explanation,
  isWrite,
  type OutcomeCode,
  type Tier,
} from "../action.js";
import { stillNeeded } from "../approvers.js";
import { callOf } from "../charges.js";
import type { Change } from "../events.js";
import { sentDigest } from "../identity.js";
import { sameAction } from "../integrity.js";
import { observedAtClaim } from "../observe.js";
import { type Earlier, firstUnended, needsNoVote, stopDue } from "../order.js";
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

export interface Claiming extends AttemptTimes {
  /** The action as it was examined. */
  seen: ActionRecord;
  examination: Examination;
  rulebook: Rulebook;
  /** The tool's tier now. If it has risen, the action takes it. */
  tier: Tier;
  /** The actions that its `after` names. */
  earlier: readonly Earlier[];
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
    if (action.state.status !== "approved" || !sameAction(action, claiming.seen)) return unclaimed(action);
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

/** Claims `world.action` for its next attempt, or records why not. Undefined while it is paused, or before its turn. */
export function checkAndClaim(world: World, claiming: Claiming, blind?: boolean): Recorded | undefined {
  const { examination, rulebook, worker } = claiming;
  const action = subjectOf(world);
  const { state, content } = action;
  const deny = (why: Partial<Judgement>): Recorded => record(world, denial(why));
  if (state.hold && !isAsApproved(action)) return deny(ALTERED);
  // It is judged by what the earlier actions did, so nothing is decided until they have ended.
  if (firstUnended(state, claiming.earlier)) return undefined;
  const stop = stopDue(state, claiming.earlier);
  if (stop) return record(world, stop);
  if ("code" in examination) return deny(examination);

  const tier = Math.max(state.tier, claiming.tier) as Tier;
  if (rulebook.dryRun && isWrite(tier) && !state.forReal) {
    return deny({ code: "dry_run", detail: "The policy now only previews writes." });
  }

  const { context = content.context, callerContext } = examination.content;
  const call = { ...callOf(action), tier, session: state.session, context };
  const isChanged = state.unchecked === true || !sameJson(examination.content.args, content.args);
  const caution = needsNoVote(state) || state.votes?.[0]?.grant ? claiming.caution : undefined;
  const judgement = isChanged
    ? judgeRevision(world, examination, rulebook)
    : judgeAtClaim(world, rulebook, call, caution);
  const recordJudged = (judged: Change): Recorded => {
    const change = withJudgeOnRecord(judged, state, judgement, rulebook);
    if (!changesContext(action, examination)) return record(world, change);
    const { explanation = { rules: [], limits: [] } } = judgement;
    return record(world, { ...change, content: { ...change.content, context, callerContext, explanation } });
  };
  if (judgement.verdict.decision === "deny") return recordJudged(denial(judgement));

  const { candidate, content: fresh } = examination;
  const first = overtakenBy(world, candidate)?.state;
  if (first) {
    const what = first.status === "executed" ? "turned out to have done" : "was accepted after all, and may yet do";
    return deny({ code: "same_action", detail: `Action ${first.id} ${what} the same.` });
  }
  if (world.pause) return undefined;

  // Arguments that were edited without the tool, or that its schema now reads differently, are indexed again.
  const checked: Partial<Change["state"]> =
    isChanged && state.hold
      ? {
          unchecked: false,
          identity: candidate.identity,
          sent: sentDigest(state),
          hold: { ...state.hold, approvers: judgement.approvers },
        }
      : {};
  const refusal = reopenOrDeny(world, examination, judgement, rulebook, tier);
  if (refusal?.type === "denied") return recordJudged(refusal);
  const attempt: Change["state"] = {
    ...firstAttempt(world, claiming),
    ...(tier !== state.tier && { tier }),
    ...(worker !== undefined && { claimedBy: [...(state.claimedBy ?? []), worker] }),
    ...(state.attempt && {
      attempt: state.attempt + 1,
      firstStartedAt: state.firstStartedAt ?? state.startedAt,
      firstStartedIndex: state.firstStartedIndex ?? state.startedIndex,
      blind: blind ?? false,
      code: null,
    }),
  };
  const change: Change = refusal ?? {
    type: "started",
    state: attempt,
    content: state.unchecked ? { preview: fresh.preview } : undefined,
  };
  const recorded = recordJudged({ ...change, state: { ...checked, ...change.state } });
  if (isChanged) Object.assign(recorded.writes, fileCandidate(world, candidate));
  return recorded;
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
  return digest === state.digest && hasVotes && stillNeeded(state.hold?.approvers ?? [], votes).length === 0;
}
