import { MINUTE } from "../../util/duration.js";
import { type ActionRecord, type ActionState, isWrite } from "../action.js";
import { isAhead } from "../clock.js";
import { isUnchanged } from "../integrity.js";
import { type Recorded, record } from "../record.js";
import type { Rulebook } from "../rulebook.js";
import { type Step, subjectOf, type World } from "../step.js";
import { type Claimed, type Claiming, checkAndClaim, claimed, unclaimed } from "./claim.js";
import { expire, ruleOutAt } from "./lapse.js";

/** Why an action in doubt may run again. `askedAt` is when `reconcile` was called, not when it answered. */
export type RetryReason = { kind: "not_executed"; askedAt: number } | { kind: "retry_safe" };

/**
 * Whether a gate may start another attempt by itself. An external action's caller claims its own. Work that the outside
 * system once accepted may still be queued there, whatever `reconcile` can see.
 */
export function mayRunAgain({ external, acceptedUntil }: ActionState, retrySafe: boolean): boolean {
  return !external && (acceptedUntil === undefined || retrySafe);
}

/** For an action that may not run again: it stays `unknown`, and a person is shown what `reconcile` found. */
export function noteNotExecuted(seen: ActionRecord): Step<ActionRecord> {
  return (world) => {
    const action = subjectOf(world);
    if (!isUnchanged(action, seen) || action.state.code === "not_executed") return { value: action };
    const detail = "Its tool's reconcile found no sign of it, but the gate does not run it again by itself.";
    return record(world, { type: "unknown", state: { status: "unknown", code: "not_executed" }, content: { detail } });
  };
}

/** Whether the reason allows another attempt, or shows that none took effect. */
export function isJustified(
  state: ActionState,
  reason: RetryReason,
  rulebook: Rulebook,
  { now, jumpedAt }: Pick<World, "now" | "jumpedAt">,
): boolean {
  if (state.status !== "unknown" || state.undoes !== undefined) return false;
  if (reason.kind === "not_executed")
    return reason.askedAt >= ruleOutAt(state, jumpedAt) && !isAhead(reason.askedAt, now);
  return !isWrite(state.tier) || hasAttemptLeft(state, rulebook, now);
}

function hasAttemptLeft(state: ActionState, { recovery }: Rulebook, now: number): boolean {
  const { attempt = 1, startedAt = now, firstStartedAt = startedAt } = state;
  // The outside system may have forgotten the idempotency key of an attempt whose age is unknown.
  return attempt < recovery.attempts && now - firstStartedAt < recovery.withinMs && !isAhead(firstStartedAt, now);
}

/** The pause before a `retrySafe` tool is tried again. It grows fourfold, up to a minute. */
export function backoffMs({ attempt = 1 }: ActionState, { recovery }: Rulebook): number {
  return Math.min(recovery.backoffMs * 4 ** (attempt - 1), MINUTE);
}

/**
 * Claims an `unknown` action again, after every check that its first claim had. Where an earlier attempt may have
 * taken effect, a failed check leaves it `unknown`: any other status would say that it did not happen.
 */
export function restart(claiming: Claiming, reason: RetryReason): Step<Claimed> {
  return (world) => {
    const action = subjectOf(world);
    if (!isUnchanged(action, claiming.seen) || !isJustified(action.state, reason, claiming.rulebook, world)) {
      return unclaimed(action);
    }
    const { tier, acceptedUntil } = action.state;
    const blind = isWrite(tier) && (reason.kind === "retry_safe" || acceptedUntil !== undefined);
    const next = giveUp(world, claiming.rulebook) ?? checkAndClaim(world, claiming, blind);
    return claimed(world, blind && next?.value.state.status !== "running" ? undefined : next);
  };
}

function giveUp(world: World, rulebook: Rulebook): Recorded | undefined {
  const { state } = subjectOf(world);
  if (!hasAttemptLeft(state, rulebook, world.now)) {
    const content = { detail: "No attempt took effect, and it will not be tried again." };
    return record(world, { type: "failed", state: { status: "failed", code: "not_executed" }, content });
  }
  return state.hold && expire(world);
}
