import type { Json } from "../../util/json.js";
import {
  type ActionRecord,
  type ActionState,
  type Contradiction,
  isWrite,
  type OutcomeCode,
  RESULT_WITHHELD,
} from "../action.js";
import type { Change } from "../events.js";
import { hasHappened, mayHaveHappened } from "../lifecycle.js";
import { type Recorded, record } from "../record.js";
import { type Decided, type Step, subjectOf, type World } from "../step.js";
import { quietTime } from "./lapse.js";

/** How one attempt at an action ended. */
export interface AttemptEnding {
  status: "executed" | "failed" | "unknown";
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
  return (world) =>
    ending.status === "executed" ? recordSuccess(world, attempt, ending) : recordFailure(world, attempt, ending);
}

function recordSuccess(world: World, attempt: number, ending: AttemptEnding): Decided<ActionRecord> {
  const action = subjectOf(world);
  const { state, content } = action;
  if (state.succeeded === attempt) return { value: action };
  const own = { succeeded: attempt, contradiction: contradictionBySuccess(state, attempt) };
  if (!hasHappened(state.status)) return succeed(world, ending, { state: own });

  // The tool's own result is what an inverse needs, so it replaces one that a person typed.
  const { code = null, detail = null, result, exactResult = null, memento } = ending;
  const isReplaceable = content.result === undefined || ["resolved", ...RESULT_WITHHELD].includes(state.code ?? "");
  const takesResult = !state.erased && isReplaceable;
  return record(world, {
    type: "late_success",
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

function recordFailure(world: World, attempt: number, ending: AttemptEnding): Decided<ActionRecord> {
  const action = subjectOf(world);
  const { state } = action;
  if (state.attempt !== attempt) return { value: action };
  const status = state.blind ? "unknown" : ending.status;
  const { code = null, detail = null, result, partlyDone } = ending;

  // A person or `reconcile` said that it happened, but its only attempt now reports that it did not.
  const isRefusal = status === "failed" && !partlyDone && isWrite(state.tier);
  if (isRefusal && hasHappened(state.status) && attempt === 1 && state.contradiction === undefined) {
    const change = { status: state.status, contradiction: "refused_after_all" } as const;
    return record(world, { type: "late_failure", state: change, content: state.erased ? undefined : { detail } });
  }

  const isOpen = state.status === "running" || (state.status === "unknown" && status === "failed");
  if (!isOpen || ending.isPastTimeout) return { value: action };
  return status === "failed"
    ? record(world, { type: status, state: { status, code, partlyDone }, content: { detail, result } })
    : record(world, {
        type: status,
        state: { status, code, quietAt: quietTime(action, world.now) },
        content: { detail },
      });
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
export function succeed(
  world: World,
  { code, detail, result, exactResult, memento }: AttemptEnding,
  { by, note, state }: { by?: string; note?: string; state?: Partial<ActionState> } = {},
): Recorded {
  const contradiction = wasRuledOut(subjectOf(world).state) ? "happened_after_all" : state?.contradiction;
  const change: Change = {
    type: "executed",
    by,
    state: { status: "executed", code: code ?? null, ...state, contradiction },
    content: { detail: detail ?? null, result, exactResult, memento, note },
  };
  const done = record(world, change);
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
