// The rule of order: an action is claimed only once those named in its `after`, or its plan's earlier steps, have ended.
import { type ActionState, isWrite } from "./action.js";
import type { Change } from "./events.js";
import { isLive } from "./lifecycle.js";
import { hasFallenShort, type StepState, stepIds } from "./plan.js";
import { callsWith, isHeldWrite } from "./record.js";
import { subjectOf, type World } from "./step.js";

/** The most actions that one may name. */
export const MOST_EARLIER = 100;

/**
 * An action named in `after`, as it was read before the step. That read takes no lock. A stale one can make an action
 * wait longer, or miss the late acceptance of one that was ruled out, which could as well come just after the claim.
 */
export type Earlier = StepState & Pick<ActionState, "plan" | "startedAt">;

export type Ordered = Pick<ActionState, "after" | "plan">;

/** The actions that must end before it starts. A plan's come nearest first. */
export function earlierIds({ after = [], plan }: Ordered): string[] {
  return plan ? stepIds(plan.id, plan.position).reverse() : after;
}

/** A plan's step could start only once all before it had ended and none had stopped the plan, so those need not be read. */
export function vouchesForEarlier({ plan, startedAt }: Earlier): boolean {
  return plan !== undefined && startedAt !== undefined;
}

/**
 * The first named action that has not ended, if any. One that is `unknown` or `accepted` may yet take effect, so it has
 * not. One that was not read counts as live.
 */
export function firstUnended(action: Ordered, earlier: readonly Earlier[]): string | undefined {
  for (const id of earlierIds(action)) {
    const read = earlier.find((each) => each.id === id);
    if (!read || isLive(read.status)) return id;
    if (action.plan && vouchesForEarlier(read)) break;
  }
  return undefined;
}

/** The cancellation of a plan's step that is due because of an earlier one, if any. */
export function stopDue({ plan, status }: ActionState, earlier: readonly Earlier[]): Change | undefined {
  const short = plan?.onFailure === "stop" && status === "approved" ? earlier.findLast(hasFallenShort) : undefined;
  return short && stoppedBy(short);
}

export function stoppedBy({ plan, status }: Earlier): Change {
  const detail = `Its plan stopped at step ${(plan?.position ?? 0) + 1}, which ended as ${status}.`;
  return { type: "cancelled", state: { status: "cancelled", code: "plan_stopped" }, content: { detail } };
}

/**
 * The world in which `world.action` is judged. `steps` are its plan's, if any. The earlier ones will no longer be held,
 * and the later ones will not yet have been called.
 */
export function atItsTurn(world: World, steps: readonly ActionState[]): World {
  const { position = 0 } = subjectOf(world).state.plan ?? {};
  let { session } = world;
  for (const step of steps) {
    const order = (step.plan?.position ?? 0) - position;
    if (!session || order === 0 || !isLive(step.status)) continue;
    if (order > 0) session = { ...session, calls: callsWith(session, step.tool, -1) };
    else if (isHeldWrite(step)) session = { ...session, held: (session.held ?? 0) - 1 };
  }
  return session === world.session ? world : { ...world, session };
}

/** The policy allowed it, and it was held only for its worker or its turn. */
export function needsNoVote({ external, after, plan, verdict }: ActionState): boolean {
  return (external === true || after !== undefined || plan !== undefined) && verdict?.decision === "allow";
}

/**
 * A write that the agent loop proposed ahead of its turn, and that nobody was asked about. Only its run starts it, so
 * whoever rejects the call before it can still cancel or abandon the run, and nothing more happens.
 */
export function awaitsItsRun({ aheadOfRun, tier, votes }: ActionState): boolean {
  return aheadOfRun === true && isWrite(tier) && !votes?.length;
}
