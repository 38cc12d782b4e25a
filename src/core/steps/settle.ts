import { type Json, merge } from "../../util/json.js";
import {
  type ActionRecord,
  type ActionState,
  type Contradiction,
  isWrite,
  type OutcomeCode,
  RESULT_WITHHELD,
} from "../action.js";
import type { Change } from "../events.js";
import { identityKeys, keysToFile } from "../identity.js";
import { hasHappened, mayHaveHappened } from "../lifecycle.js";
import { type Recorded, record } from "../record.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";
import { quietTime } from "./lapse.js";

/** The outside system has taken the work on, and its result will come later. */
export interface Deferral {
  withinMs: number;
  ref?: string;
}

/** Who gave an ending, where that is not the gate's own attempt, and what else their word sets. */
interface Source {
  by?: string;
  note?: string;
  state?: Partial<ActionState>;
}

/** How one attempt at an action ended. */
export interface AttemptEnding {
  status: "executed" | "failed" | "unknown" | "accepted";
  /** With `accepted`. */
  deferral?: Deferral;
  partlyDone?: boolean;
  /** It came after the tool's signal had aborted, so a failure may only be the tool giving up. */
  isPastTimeout?: boolean;
  code?: OutcomeCode;
  detail?: string;
  result?: Json;
  exactResult?: string;
  memento?: Json;
}

/** A success is recorded however late it comes. Any other ending counts only for the attempt that is still open. */
export function settle(attempt: number, ending: AttemptEnding): Step<ActionRecord> {
  return (world) => {
    if (ending.deferral) return recordAcceptance(world, attempt, ending.deferral);
    return ending.status === "executed" ? recordSuccess(world, attempt, ending) : recordFailure(world, attempt, ending);
  };
}

/** The ending may have come first, through `settle`. The `ref` is filed all the same, for the news that follows it. */
function recordAcceptance(world: World, attempt: number, { withinMs, ref }: Deferral): Decided<ActionRecord> {
  const action = subjectOf(world);
  const { state, content } = action;
  const acceptedUntil = world.now + withinMs;
  const isLatest = state.attempt === attempt;
  const conflicts = isLatest
    ? wasRuledOut(state) && state.settledBy === undefined
    : isWrite(state.tier) && !state.blind;
  const contradiction = conflicts ? "accepted_after_all" : undefined;
  const isOpen = isLatest && (state.status === "running" || state.status === "unknown");
  // One that was ruled out may now take effect, so it must block its duplicates and hold its share again.
  if (isOpen || (conflicts && wasRuledOut(state) && !state.erased)) {
    const change = { status: "accepted", code: null, acceptedUntil, contradiction } as const;
    return record(world, { type: "accepted", state: change, content: { detail: null, ref } });
  }
  const hasNewRef = ref !== undefined && ref !== content.ref && !state.erased;
  if (!conflicts && !hasNewRef) return { value: action };
  return record(world, {
    type: "late_acceptance",
    state: { status: state.status, acceptedUntil: state.acceptedUntil ?? acceptedUntil, contradiction },
    content: hasNewRef ? { ref } : undefined,
  });
}

export function recordSuccess(
  world: World,
  attempt: number,
  ending: AttemptEnding,
  source: Source = {},
): Decided<ActionRecord> {
  const action = subjectOf(world);
  const { state, content } = action;
  if (state.succeeded === attempt) return { value: action };
  const own = { succeeded: attempt, contradiction: contradictionBySuccess(state, attempt) };
  if (!hasHappened(state.status))
    return succeed(world, ending, { by: source.by, note: source.note, state: merge(source.state ?? {}, own) });

  // The tool's own result is what an inverse needs, so it replaces one that a person typed.
  const { code = null, detail = null, result, exactResult = null, memento } = ending;
  const isReplaceable = content.result === undefined || ["resolved", ...RESULT_WITHHELD].includes(state.code ?? "");
  const takesResult = !state.erased && isReplaceable;
  return record(world, {
    type: "late_success",
    by: source.by,
    state: { status: state.status, ...own, code: takesResult && result !== undefined ? code : undefined },
    content: takesResult ? { detail, result, exactResult, memento } : undefined,
  });
}

/** Unless its tool is `retrySafe`, an action is tried again only once `reconcile` has ruled the last attempt out. */
function contradictionBySuccess(state: ActionState, attempt: number): Contradiction | undefined {
  if (!isWrite(state.tier) || state.blind) return undefined;
  if (state.succeeded !== undefined) return "happened_twice";
  return attempt < (state.attempt ?? 1) ? "happened_after_all" : undefined;
}

/** One attempt's failure says nothing of an earlier attempt that may have taken effect. */
export function statusAfter({ blind, contradiction }: ActionState, { status }: AttemptEnding): AttemptEnding["status"] {
  return status === "failed" && (blind || contradiction === "accepted_after_all") ? "unknown" : status;
}

function recordFailure(world: World, attempt: number, ending: AttemptEnding): Decided<ActionRecord> {
  const action = subjectOf(world);
  const { state } = action;
  if (state.attempt !== attempt) return { value: action };
  const status = statusAfter(state, ending);
  const { detail = null, partlyDone } = ending;

  // A person or `reconcile` said that it happened, but its only attempt now reports that it did not.
  const isRefusal = status === "failed" && !partlyDone && isWrite(state.tier);
  if (isRefusal && hasHappened(state.status) && attempt === 1 && state.contradiction === undefined) {
    const change = { status: state.status, contradiction: "refused_after_all" } as const;
    return record(world, { type: "late_failure", state: change, content: state.erased ? undefined : { detail } });
  }

  const isOpen = state.status === "running" || (state.status === "unknown" && status === "failed");
  if (!isOpen || ending.isPastTimeout) return { value: action };
  return conclude(world, { ...ending, status });
}

/** Gives `world.action` its ending. The gate's own attempts, `settle` and `resolve` all end here, after their own checks. */
export function conclude(world: World, ending: AttemptEnding, source: Source = {}): Recorded {
  const { status, code = null, detail = null, result, partlyDone } = ending;
  if (status === "executed") return succeed(world, ending, source);
  const { by, note, state } = source;
  if (status === "failed") {
    const content = { detail, result, note };
    return record(world, { type: status, by, state: { status, code, partlyDone, ...state }, content });
  }
  const quietAt = quietTime(subjectOf(world), world.now);
  return record(world, { type: "unknown", by, state: { status: "unknown", code, quietAt }, content: { detail } });
}

/** The tool's `reconcile` found that it happened. */
export function confirm(ending: AttemptEnding): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    return hasHappened(action.state.status)
      ? { value: action }
      : succeed(world, { ...ending, code: ending.code ?? "reconciled" });
  };
}

/** Whether a write was tried, and has since been given a status which says that it did not happen. */
export function wasRuledOut({ status, tier, startedAt }: ActionState): boolean {
  return isWrite(tier) && startedAt !== undefined && !mayHaveHappened(status);
}

/** Makes `world.action` executed. An inverse and the action that it undoes change under one commit. */
function succeed(
  world: World,
  { code, detail, result, exactResult, memento }: AttemptEnding,
  { by, note, state }: Source = {},
): Recorded {
  const before = subjectOf(world);
  const contradiction = wasRuledOut(before.state) ? "happened_after_all" : state?.contradiction;
  // Null clears what an earlier event set.
  const [noCode, noDetail] = [before.state.code ? null : undefined, before.content.detail ? null : undefined];
  const change: Change = {
    type: "executed",
    by,
    state: { status: "executed", code: code ?? noCode, ...state, contradiction },
    content: { detail: detail ?? noDetail, result, exactResult, memento, note },
  };
  const done = record(world, change);
  const { id: actionId, identity, sent } = before.state;
  // A repeat of an action that had failed may have taken it out of the index.
  if (wasRuledOut(before.state) && identity) {
    const keys = keysToFile(identityKeys({ ...before.state, identity }, { sent }));
    done.writes.link = keys.map((key) => ({ identity: key, actionId }));
  }
  const { linked: original } = world;
  if (original?.state.status !== "executed") return done;

  const { value, writes } = record(
    { ...world, action: original, session: done.writes.session, meters: [] },
    { type: "undone", state: { status: "undone", undoneBy: done.value.state.id } },
  );
  const events = [...(done.writes.events ?? []), ...(writes.events ?? [])];
  const linked = { ...value, charges: original.charges };
  return { value: done.value, writes: { ...done.writes, linked, session: writes.session, events } };
}
