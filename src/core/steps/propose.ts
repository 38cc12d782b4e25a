import { merge } from "../../util/json.js";
import {
  type ActionContent,
  type ActionRecord,
  type ActionState,
  approvalDigest,
  type Explanation,
  isWrite,
  type OutcomeCode,
  type Preview,
} from "../action.js";
import { callOf } from "../charges.js";
import type { Change } from "../events.js";
import { type GrantedVote, grantedVote } from "../grants.js";
import { mayBeInEffect } from "../lifecycle.js";
import { fieldsOf, type Observation, observedDuplicate } from "../observe.js";
import { type Earlier, firstUnended } from "../order.js";
import { describePause, type Pause } from "../pause.js";
import { emptySession, type Recorded, record } from "../record.js";
import type { Candidate } from "../related.js";
import type { Rulebook } from "../rulebook.js";
import { fileCandidate, findPrecedent, refile, type Warning } from "../same-action.js";
import type { Decided, Document, Step, World, Writes } from "../step.js";
import { type Finding, type Judgement, judgeCall } from "../verdict.js";
import { isMisdated } from "./lapse.js";

/** A proposal as it will be recorded, whatever its verdict. */
export interface Draft {
  id: string;
  tenant: string;
  session: string;
  state: Pick<
    ActionState,
    | "gate"
    | "policy"
    | "policyVersion"
    | "principal"
    | "onBehalfOf"
    | "tool"
    | "scope"
    | "tier"
    | "external"
    | "after"
    | "aheadOfRun"
    | "plan"
    | "untrusted"
    | "ownHold"
    | "forReal"
    | "sensitive"
    | "callId"
    | "remote"
    | "sent"
    | "confidence"
    | "undoes"
  >;
  content: ActionContent;
  /** The person who asked for an inverse. */
  by?: string;
}

export interface AttemptTimes {
  leaseMs: number;
  timeoutMs: number;
}

export interface Proposing extends AttemptTimes {
  draft: Draft;
  candidate: Candidate;
  rulebook: Rulebook;
  dryRun: boolean;
  /** The actions that the draft's `after` names. */
  earlier: readonly Earlier[];
  /** Why the tool's context could not be read. An earlier action may still answer for the call. */
  contextFailure?: { code: OutcomeCode; detail: string; explanation?: Explanation };
  /** The caller's reasons for asking a person. */
  asks: string[];
  /** The caller's reason for asking where nothing else does. No grant answers for such a call. */
  holdIfAllowed?: string;
  /** The tool's reason for asking, which an `allow` rule lifts. */
  caution?: string;
  minConfidence: number | undefined;
  spotCheck: number | undefined;
  /** Undefined until the tool has been asked; null if it gives none. */
  preview: Preview | null | undefined;
  /** What another process needs to check an edit. Only a held action stores it. */
  contract(): Document;
  /** Whether the caller has just settled everything that was overdue. */
  swept: boolean;
  /** For a step of a plan: whether the plan needs a person. */
  awaitsPlan?: boolean;
  /** For a step of a plan: the world as its turn will find it. It is judged in that one, and recorded in the real one. */
  judgedIn?: World;
}

/** The proposal's own action, or an earlier one whose outcome it gets. */
export type Answered = { kind: "recorded" | "same"; action: ActionRecord };

export type Proposed =
  | Answered
  /** Nothing was written: the caller must do this first, and try again. */
  | { kind: "needs_preview" | "needs_sweep" }
  | { kind: "needs_redating"; action: ActionRecord };

export interface Refusal {
  status: "invalid" | "denied";
  code: OutcomeCode;
  detail: string;
}

/**
 * Records a proposal that was refused before any rule was applied. The same call may have started under an older schema or
 * policy, and "not run" would then invite a second try. With `candidate`, the caller gets such an action's outcome.
 */
export function refuseProposal(draft: Draft, { status, code, detail }: Refusal, candidate?: Candidate): Step<Answered> {
  return (world) => {
    const precedent = candidate && findPrecedent(world, candidate, { name: draft.state.gate });
    if (precedent?.kind === "same" && mayBeInEffect(precedent.action.state.status)) {
      return { value: precedent, writes: taintBy(world, draft, precedent.action) };
    }
    return recorded(openAction(world, draft, { status, code }, { detail }));
  };
}

/** Looks for the same action, applies the rules and limits, and then previews, holds or claims it. */
export function judgeProposal(proposing: Proposing): Step<Proposed> {
  const { draft, candidate, rulebook } = proposing;
  return (world) => {
    // An overdue action still holds its identity and its share of the limits, and neither should decide this one.
    if (!proposing.swept && world.hasOverdue) return { value: { kind: "needs_sweep" } };
    const misdated = world.matches.find(({ action }) => isMisdated(action, world.now));
    if (misdated) return { value: { kind: "needs_redating", action: misdated.action } };

    const precedent = findPrecedent(proposing.judgedIn ?? world, candidate, rulebook, !rulebook.enforce);
    if (precedent.kind === "same") {
      const { id, session, tier, undoes } = precedent.action.state;
      if (session !== draft.session) return { value: precedent, writes: taintBy(world, draft, precedent.action) };
      // A replay of this call must find the same answer, even after a later write.
      const mayBeReplayed = isWrite(tier) && undoes === undefined && !proposing.dryRun;
      return { value: precedent, writes: mayBeReplayed ? refile(world, [candidate.keys.callId], id) : undefined };
    }
    const endAs = (...first: FirstChange): Decided<Answered> => recorded(openAction(world, draft, ...first));
    if (precedent.kind === "conflict")
      return endAs({ status: "denied", code: "key_conflict" }, { detail: precedent.detail });
    if (world.pause) return endAs(...refusedBy(world.pause));
    if (proposing.contextFailure) {
      const { code, ...why } = proposing.contextFailure;
      return endAs({ status: "denied", code }, why);
    }

    const judgement = judgeDraft(proposing.judgedIn ?? world, proposing, precedent.warning);
    const { verdict, code, detail, explanation } = judgement;
    const judged = notingOwnHold(proposing, judgement);
    if (verdict.decision === "deny")
      return recorded(openAction(world, judged.draft, { status: "denied", code, verdict }, { detail, explanation }));

    const { preview, dryRun } = proposing;
    // A plan that a person decides uses no grant, whose end would otherwise undo their vote.
    const mayBeGranted = judgement.grantable && !proposing.awaitsPlan && !proposing.holdIfAllowed;
    const granted = mayBeGranted ? grantOver(world, proposing, judgement) : undefined;
    if (preview === undefined && (dryRun || verdict.decision === "ask")) return { value: { kind: "needs_preview" } };
    const { warning, duplicates } = precedent;
    const { observation } = judgement;
    const observed = noting(
      judged,
      duplicates === undefined
        ? observation && { ...observation, repeats: warning?.repeats }
        : observedDuplicate(duplicates, observation),
    );
    // A dry run says whether the real call would wait for a person.
    const forecast = granted ? { ...verdict, decision: "allow" as const } : verdict;
    if (dryRun)
      return recorded(
        openAction(world, observed.draft, { status: "previewed", verdict: forecast }, { detail, explanation, preview }),
      );

    const isAsked = verdict.decision === "ask";
    const admitted =
      isAsked || waitsThoughAllowed(proposing)
        ? hold(world, observed, judgement, isAsked ? (duplicates ?? warning?.repeats) : undefined, granted)
        : claim(world, observed, judgement);
    Object.assign(admitted.writes, fileCandidate(world, candidate));
    return recorded(admitted);
  };
}

/** For its worker, its plan or an earlier action. */
function waitsThoughAllowed({ draft: { state }, earlier }: Proposing): boolean {
  return Boolean(state.external || state.plan || firstUnended(state, earlier));
}

/** The same proposal, with what would have become of it in its draft. */
function noting(proposing: Proposing, observation: Observation | undefined): Proposing {
  if (!observation) return proposing;
  const { draft } = proposing;
  const { state, content } = fieldsOf(observation);
  return {
    ...proposing,
    draft: { ...draft, state: { ...draft.state, ...state }, content: { ...draft.content, ...content } },
  };
}

type DraftJudgement = Judgement & { isHeldThoughAllowed?: true };

/** The same proposal, with any reason to ask that no policy gives in its draft. A replay could not tell it otherwise. */
function notingOwnHold(proposing: Proposing, { isHeldThoughAllowed }: DraftJudgement): Proposing {
  const { draft, asks, caution } = proposing;
  const ownHold = asks.length > 0 ? "always" : isHeldThoughAllowed ? "if_allowed" : caution && "unless_allowed";
  return ownHold ? { ...proposing, draft: { ...draft, state: { ...draft.state, ownHold } } } : proposing;
}

function judgeDraft(world: World, proposing: Proposing, warning: Warning | undefined): DraftJudgement {
  const { draft, rulebook, minConfidence, spotCheck = 0 } = proposing;
  const { tool, tier, principal, confidence } = draft.state;
  const { args, context } = draft.content;
  const call = { tool, tier, principal, confidence, session: draft.session, args, context };
  const asks = proposing.asks.map((detail): Finding => ({ then: "ask", detail }));
  if (warning) asks.unshift({ then: "ask", detail: warning.detail, isWaivable: warning.byArguments });
  if (minConfidence !== undefined && (confidence ?? -1) < minConfidence) {
    const detail = `It needs a confidence of at least ${minConfidence}, and has ${confidence ?? "none"}.`;
    asks.push({ then: "ask", name: "minConfidence", detail, isWaivable: true });
  }
  const judgement = judgeCall(world, rulebook, call, asks, proposing.caution);
  if (judgement.verdict.decision === "allow" && proposing.holdIfAllowed) {
    const held = judgeCall(world, rulebook, call, [...asks, { then: "ask", detail: proposing.holdIfAllowed }]);
    return { ...held, isHeldThoughAllowed: true };
  }
  // The salt is random and hidden from the proposer, so it serves as the random number.
  const isDrawn = Number.parseInt(draft.content.salt.slice(0, 8), 16) < spotCheck * 2 ** 32;
  const wouldRun = judgement.verdict.decision === "allow" && (rulebook.enforce || !judgement.observation);
  if (!wouldRun || !isDrawn) return judgement;
  return judgeCall(world, rulebook, call, [
    { then: "ask", name: "spotCheck", detail: "It was picked for a spot check.", isWaivable: true },
  ]);
}

// Through a key, a session can get another session's untrusted result, and that taints it too.
function taintBy({ session }: World, draft: Draft, { state }: ActionRecord): Writes | undefined {
  if (!state.untrusted || state.session === draft.session || session?.tainted) return undefined;
  return { session: { ...(session ?? emptySession(draft.tenant, draft.session)), tainted: true } };
}

function grantOver(
  world: World,
  { draft, candidate, rulebook }: Proposing,
  judgement: Judgement,
): GrantedVote | undefined {
  const seeker = { ...draft.state, tenant: draft.tenant, session: draft.session, identity: candidate.identity };
  return grantedVote(world, rulebook, seeker, callOf(draft), judgement);
}

/** It waits for its votes or, if it was allowed or a grant has voted, only for its worker or its turn. */
function hold(
  world: World,
  proposing: Proposing,
  judgement: Judgement,
  repeats: string | undefined,
  granted?: GrantedVote,
): Recorded {
  const { verdict, detail, explanation, approvers } = judgement;
  const index = (world.session?.length ?? 0) + 1;
  const { draft, candidate, preview } = proposing;
  const { expiresMs, self } = proposing.rulebook.approval;
  const contract = proposing.contract();
  const digest = approvalDigest(draft.state, { ...draft.content, preview });
  const state: Change["state"] = {
    status: (verdict.decision === "ask" && !granted) || proposing.awaitsPlan ? "pending" : "approved",
    awaitsPlan: proposing.awaitsPlan || undefined,
    verdict,
    identity: candidate.identity,
    digest,
    hold: {
      expiresAt: world.now + (judgement.expiresMs ?? expiresMs),
      approvers,
      self,
      contract: contract.digest,
      index,
    },
    repeats,
    votes: granted ? [{ ...granted, digest }] : [],
  };
  const held = openAction(world, draft, state, { detail, explanation, preview });
  held.writes.documents = [contract];
  return held;
}

function claim(world: World, proposing: Proposing, { verdict, explanation }: Judgement): Recorded {
  const state = firstAttempt(world, proposing);
  state.verdict = verdict;
  state.identity = proposing.candidate.identity;
  return openAction(world, proposing.draft, state, { explanation });
}

export function firstAttempt({ now }: World, { leaseMs, timeoutMs }: AttemptTimes): Change["state"] {
  return { status: "running", attempt: 1, startedAt: now, timeoutAt: now + timeoutMs, leaseMs };
}

type FirstChange = [state: Change["state"], content: Partial<ActionContent>];

export function refusedBy(pause: Pause): FirstChange {
  return [{ status: "denied", code: "paused" }, { detail: describePause(pause) }];
}

/** Records a new action. */
export function openAction(world: World, draft: Draft, ...[state, content]: FirstChange): Recorded {
  const { id, tenant, session } = draft;
  return record(
    world,
    {
      type: "proposed",
      by: draft.by,
      state: merge(draft.state as Change["state"], state),
      content: merge(draft.content, content),
    },
    { id, tenant, session, salt: draft.content.salt },
  );
}

function recorded({ value: action, writes }: Recorded): Decided<Answered> {
  return { value: { kind: "recorded", action }, writes };
}
