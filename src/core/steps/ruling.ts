import { sameJson } from "../../util/digest.js";
import { CountersignError } from "../../util/errors.js";
import type { ActionRecord, ActionState } from "../action.js";
import { isHeld } from "../lifecycle.js";
import { isNewNote } from "../notes.js";
import { isProposer } from "../people.js";
import { record } from "../record.js";
import { type Step, subjectOf } from "../step.js";
import { iso } from "../views.js";
import { ruleOutAt } from "./lapse.js";
import { type AttemptEnding, conclude, wasRuledOut } from "./settle.js";
import { requireRole } from "./vote.js";

export interface Ruling {
  by: string;
  roles: string[];
  note?: string;
  /** The attempt that the person looked into. */
  attempt?: number;
  /** Absent if the action did not happen. */
  ending?: AttemptEnding;
  /** It was done outside the gate, so the action may still be held here. */
  elsewhere?: boolean;
  /** Whether the proposer may rule on its own action. */
  self: boolean;
}

/**
 * A person settles an `unknown` action, or finds that one which was in doubt and then ruled out did happen. The same
 * ruling again changes nothing, and is refused if that would lose its note or result.
 */
export function resolveByHand(ruling: Ruling): Step<ActionRecord> {
  const { by, note, ending, elsewhere } = ruling;
  return (world) => {
    const action = subjectOf(world);
    const { state } = action;
    const { id, status, quietAt } = state;
    if (status === (ending ? "executed" : "failed") && quietAt !== undefined) {
      const isNewResult = ending?.result !== undefined && !sameJson(ending.result, action.content.result ?? null);
      if (!isNewResult && !isNewNote(action, note)) return { value: action };
      const finder = state.endedBy ? `, as found by ${state.endedBy}` : "";
      const lost = `Your ${isNewResult ? "result" : "note"} was not recorded.`;
      throw new CountersignError("not_unknown", `Action ${id} is already ${status}${finder}. ${lost}`);
    }
    const endsHold = elsewhere && ending && isHeld(status);
    const overturns = ending && quietAt !== undefined && wasRuledOut(state);
    if (status !== "unknown" && !endsHold && !overturns)
      throw new CountersignError("not_unknown", `Action ${id} is ${status}, so it is not in doubt.`);
    if (endsHold && state.unchecked) {
      const why = "was edited where its tool is not loaded, so its duplicates cannot be told";
      throw new CountersignError("not_unknown", `Action ${id} ${why}. Reject it, and add a deny rule.`);
    }
    requireMayResolve(state, ruling);

    if (ending) {
      // It needs a start time, because rolling limits and rollbacks go by that.
      const start = endsHold && { attempt: state.attempt ?? 1, startedAt: world.now, quietAt: world.now };
      const found = { ...ending, code: ending.code ?? "resolved" };
      return conclude(world, found, { by, note, state: { ...start, endedBy: by } });
    }
    const until = ruleOutAt(state, world.jumpedAt);
    if (quietAt !== undefined && world.now < until) {
      const message = `Action ${id} may still take effect until ${iso(until)}. Look again after that, and then rule.`;
      throw new CountersignError("too_early", message);
    }
    const detail = "A person found that it did not happen.";
    return conclude(world, { status: "failed", code: "resolved", detail }, { by, note, state: { endedBy: by } });
  };
}

function requireMayResolve(state: ActionState, { by, roles, attempt, self }: Ruling): void {
  const { id } = state;
  if (attempt !== undefined && attempt !== state.attempt) {
    throw new CountersignError("stale_attempt", `Action ${id} has been tried again since. Look into it again.`);
  }
  if (isProposer(state, by) && !self) {
    throw new CountersignError("self_approval", `${by} proposed action ${id}, so cannot resolve it.`);
  }
  requireRole(state, { by, roles });
}

/** A person has seen an action's contradiction. Saying so again changes nothing, and is refused with a new note. */
export function acknowledge(by: string, note: string | undefined): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    const { id, status, contradiction, erased } = action.state;
    if (contradiction === null) {
      if (!isNewNote(action, note)) return { value: action };
      throw new CountersignError(
        "not_contradicted",
        `Action ${id} is already acknowledged. Your note was not recorded.`,
      );
    }
    if (contradiction === undefined)
      throw new CountersignError("not_contradicted", `Nothing contradicts the record of action ${id}.`);
    const content = note === undefined || erased ? undefined : { note };
    return record(world, { type: "acknowledged", by, state: { status, contradiction: null }, content });
  };
}
