import { sentence } from "../../util/text.js";
import { type ActionRecord, type ActionState, isWrite } from "../action.js";
import { keysToFile, keysToSearch } from "../identity.js";
import { isHeld, isLive } from "../lifecycle.js";
import { answersForItsRepeat, type CallKeys, doneStep, type EarlierPlan, earlierPlan } from "../plan-repeat.js";
import { emptySession, isHeldWrite } from "../record.js";
import type { Candidate } from "../related.js";
import { refile } from "../same-action.js";
import { Sequence } from "../sequence.js";
import type { Snapshot, Step, World } from "../step.js";
import {
  type Draft,
  judgeProposal,
  openAction,
  type Proposed,
  type Proposing,
  type Refusal,
  refuseProposal,
} from "./propose.js";

/** A step that is ready to be judged, or one that was refused before any rule was applied. */
export type StepProposal = Proposing | { draft: Draft; refusal: Refusal; candidate?: Candidate };

export interface PlanProposing {
  steps: StepProposal[];
  /** The key that finds the session's latest plan with the same steps. Undefined if a step could not be read. */
  identity: string | undefined;
  /** The same, for this call's id. */
  callKey: string | undefined;
  /** The steps of such a plan, once the caller has read them. */
  earlier: ActionRecord[] | undefined;
  /** An ending that the proposer has not heard answers once for the same plan, as it does for a single call. */
  collects?: boolean;
  /** The caller's reason for asking an approver, where nobody or only the requester might release a step. */
  hold?: string;
  /** The caller's reason for asking where nothing else does. */
  holdIfAllowed?: string;
  /** Only a refusal is recorded. */
  dryRun?: boolean;
}

/** Only `recorded` may have written anything. */
export type PlanProposed =
  | { kind: "recorded"; steps: ActionRecord[] }
  | { kind: "same"; steps: ActionRecord[] }
  | { kind: "needs_earlier"; first: ActionRecord }
  | { kind: "needs_previews"; positions: number[] }
  | Upkeep;

type Upkeep = { kind: "needs_sweep" } | { kind: "needs_redating"; action: ActionRecord };
type Matches = Snapshot["matches"];

/** Judges every step, each counting those before it, and holds them all or none. */
export function judgePlan(proposing: PlanProposing): Step<PlanProposed> {
  const { steps, identity, collects = false, dryRun } = proposing;
  return (world) => {
    const first = world.matches.find((match) => match.identity === identity)?.action;
    if (first && first.state.id !== proposing.earlier?.[0]?.state.id)
      return { value: { kind: "needs_earlier", first } };
    const callKeys: CallKeys = [steps[0]?.candidate?.keys.callId, proposing.callKey];
    const earlier = proposing.earlier && earlierPlan(world, proposing.earlier, callKeys);
    if (first && earlier && answersForItsRepeat(world, earlier, collects)) {
      const writes = dryRun ? undefined : refile(world, callKeys, first.state.id);
      return { value: { kind: "same", steps: earlier.steps }, writes };
    }

    const judged = judgeInOrder(world, steps, earlier);
    if ("kind" in judged) return { value: judged };
    const { sequence, actions } = judged;
    if (wasRefused(actions)) return refuseAll(steps, actions)(world);
    const reason = callersReason(proposing, actions);
    if (reason !== undefined) {
      const asked = steps.map((step) => asking(step, reason));
      return judgePlan({ ...proposing, steps: asked, hold: undefined, holdIfAllowed: undefined })(world);
    }
    const positions = steps.flatMap((step, position) =>
      "preview" in step && step.preview === undefined && actions[position]?.state.verdict?.decision === "ask"
        ? position
        : [],
    );
    if (positions.length > 0) return { value: { kind: "needs_previews", positions } };
    if (dryRun) return { value: { kind: "recorded", steps: actions } };

    const { state } = actions[0] as ActionRecord;
    sequence.run(state, {}, () => ({ value: null, writes: refile(world, [identity, ...callKeys], state.id) }));
    return sequence.decide({ kind: "recorded", steps: actions });
  };
}

/** The reason that the caller gave for asking, unless the steps as judged already ask whom it wants. */
function callersReason({ hold, holdIfAllowed }: PlanProposing, judged: ActionRecord[]): string | undefined {
  if (judged.some(({ state }) => state.status === "approved")) return hold ?? holdIfAllowed;
  return judged.some(({ state }) => state.hold?.approvers.some(({ requester }) => requester)) ? hold : undefined;
}

function asking(step: StepProposal, reason: string): StepProposal {
  return "refusal" in step ? step : { ...step, asks: [...step.asks, sentence(reason.toWellFormed())] };
}

export function wasRefused(steps: readonly ActionRecord[]): boolean {
  return steps.some(({ state }) => isRefused(state));
}

function isRefused({ status }: ActionState): boolean {
  return status === "invalid" || status === "denied";
}

/**
 * A step that is held bears on those before it: they wait with it, and count it in `session.held`. So the steps are then
 * judged again, with `lastPass` as the last judging left them.
 */
function judgeInOrder(
  world: World,
  steps: StepProposal[],
  earlier: EarlierPlan | undefined,
  lastPass: ActionState[] = [],
): { sequence: Sequence; actions: ActionRecord[] } | Upkeep {
  const isPending = ({ status }: ActionState): boolean => status === "pending";
  const awaitsPlan = lastPass.some(isPending);
  const sequence = new Sequence(world);
  const actions: ActionRecord[] = [];
  const held: ActionState[] = [];
  const index = new MatchIndex(world.matches);
  let redoesWork = false;
  for (const step of steps) {
    const { draft, candidate } = step;
    // The first step that is held announces the whole plan.
    const own = { matches: index.find(candidate), isQuiet: held.length > 0 };
    const subject = { tenant: draft.tenant, tool: draft.state.tool };
    const before = steps.slice(0, actions.length);
    const heldLater = lastPass.slice(actions.length + 1).filter(isHeldWrite).length;
    const done = earlier && doneStep(world, earlier, actions.length);
    const redelivers = earlier?.isRedelivered ? done?.id : undefined;
    // Once a step runs a second time, what followed it the first time is outdated too.
    const hasJustRun = Boolean(done?.isCurrent) && !redoesWork;
    const place: StepPlace = { before, held, heldLater, redelivers, hasJustRun, awaitsPlan };
    const judged = sequence.run(subject, own, judgeStep(step, place));
    if ("kind" in judged) return judged;
    actions.push(judged);
    if (!candidate || !isHeld(judged.state.status)) continue;
    redoesWork ||= done !== undefined;
    held.push(judged.state);
    index.add(candidate, judged);
  }
  const isSettled = (awaitsPlan || !held.some(isPending)) && (lastPass.length > 0 || !held.some(isHeldWrite));
  const states = actions.map(({ state }) => state);
  return isSettled ? { sequence, actions } : judgeInOrder(world, steps, earlier, states);
}

interface StepPlace {
  before: StepProposal[];
  /** Those of the steps before it that are held. */
  held: ActionState[];
  /** How many of the steps after it count in `session.held`. */
  heldLater: number;
  redelivers: Candidate["redelivers"];
  /** The same plan has just run it, and that plan's other steps do not make it a new call. */
  hasJustRun: boolean;
  awaitsPlan: boolean;
}

function judgeStep(step: StepProposal, place: StepPlace): Step<ActionRecord | Upkeep> {
  const { before, redelivers, hasJustRun, awaitsPlan } = place;
  const { draft } = step;
  return (world) => {
    const candidate = step.candidate && { ...step.candidate, redelivers };
    const key = candidate?.keys.key;
    const twin = key === undefined ? -1 : before.findIndex((each) => each.candidate?.keys.key === key);
    if (twin >= 0) {
      const detail = `Step ${twin + 1} of the plan already covers the same item.`;
      return openAction(world, draft, { status: "denied", code: "key_conflict" }, { detail });
    }

    const judge = (given: Candidate | undefined): Step<Proposed> => {
      if ("refusal" in step) return refuseProposal(draft, step.refusal, given);
      const turn = asIfExecuted(world, draft, place);
      const judgedIn = hasJustRun ? withNoLaterWrite(turn) : turn;
      return judgeProposal({
        ...step,
        candidate: given as Candidate,
        preview: step.preview ?? null,
        awaitsPlan,
        judgedIn,
      });
    };
    let { value, writes } = judge(candidate)(world);
    // A single call would collect the ending of an earlier one that did not run. A step is a new try.
    if (value.kind === "same" && !isLive(value.action.state.status) && value.action.state.status !== "executed")
      ({ value, writes } = judge(candidate && { ...candidate, proposer: undefined })(world));
    if (value.kind === "recorded") return { value: value.action, writes };
    if (value.kind !== "same") return { value: value as Upkeep };

    const { id, status } = value.action.state;
    const tainted = { ...world, session: writes?.session ?? world.session };
    if (status === "executed")
      return openAction(tainted, draft, { status: "cancelled", code: "same_action", repeats: id }, {});
    const detail =
      status === "rejected"
        ? `A person rejected the same call, as action ${id}. Leave it out.`
        : `Action ${id} (${status}) is the same call. Leave it out, or wait until that has ended.`;
    return openAction(world, draft, { status: "denied", code: "same_action" }, { detail });
  };
}

/** The world in which a step's turn will come, as far as repeats and `session.held` go. */
function asIfExecuted(world: World, draft: Draft, { held, heldLater }: StepPlace): World {
  if (held.length + heldLater === 0) return world;
  const session = world.session ?? emptySession(draft.tenant, draft.session);
  const lastWriteIndex = held.findLast(({ tier }) => isWrite(tier))?.hold?.index;
  return {
    ...world,
    session: {
      ...session,
      held: (session.held ?? 0) - held.filter(isHeldWrite).length + heldLater,
      ...(lastWriteIndex !== undefined && { lastWriteIndex, lastWriteProposedIndex: lastWriteIndex }),
    },
    matches: world.matches.map((match) => {
      const { state } = match.action;
      if (!held.includes(state)) return match;
      const executed = { ...state, status: "executed" as const, hold: undefined, remote: undefined };
      return { ...match, action: { ...match.action, state: { ...executed, executedIndex: state.hold?.index } } };
    }),
  };
}

function withNoLaterWrite(world: World): World {
  return { ...world, session: world.session && { ...world.session, lastWriteIndex: 0 } };
}

/** Gives each step the matches that it would have been loaded with alone, the plan's earlier steps among them. */
class MatchIndex {
  readonly #stored: Matches;
  /** Newest first. */
  readonly #added: Matches = [];

  constructor(stored: Matches) {
    this.#stored = stored;
  }

  add({ keys }: Candidate, action: ActionRecord): void {
    this.#added.unshift(...keysToFile(keys).map((identity) => ({ identity, action })));
  }

  find(candidate: Candidate | undefined): Matches {
    const keys = new Set(candidate && keysToSearch(candidate.keys));
    const isWanted = ({ identity, action }: Matches[number]): boolean =>
      keys.has(identity) || action.state.undoes !== undefined;
    return [...this.#added.filter(isWanted), ...this.#stored.filter(isWanted)];
  }
}

/** Records the steps as they were judged, but cancels those that would have been held. */
function refuseAll(steps: StepProposal[], judged: ActionRecord[]): Step<PlanProposed> {
  const cause = judged.findIndex(({ state }) => isRefused(state));
  const why = `Step ${cause + 1} of its plan was ${judged[cause]?.state.status}.`;
  return (world) => {
    const sequence = new Sequence(world);
    const recorded = steps.map(({ draft }, position) => {
      const { state, content } = judged[position] as ActionRecord;
      const { status, code, verdict, repeats, ownHold } = state;
      const { detail, explanation } = content;
      return sequence.run(state, {}, (now) =>
        isHeld(status)
          ? openAction(now, draft, { status: "cancelled", code: "plan_stopped", ownHold }, { detail: why })
          : openAction(now, draft, { status, code, verdict, repeats, ownHold }, { detail, explanation }),
      );
    });
    return sequence.decide({ kind: "recorded", steps: recorded });
  };
}
