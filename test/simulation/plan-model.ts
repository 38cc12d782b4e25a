import { hasQuorum, TOOLS } from "./terms.js";

export const PLANNED = "A plan starts only once all of it is approved, and stops where it must";

const DROPPED = ["rejected", "cancelled", "expired"];

/** The model's knowledge of plans. It takes only a plan's id from the gate. */
export class PlanModel {
  #model;
  #plans = new Map();

  constructor(model) {
    this.#model = model;
  }

  /** Call before the event changes the action. */
  apply(gate, action, { type, state }, request) {
    if (type === "proposed" && action.position !== undefined) this.#add(action, state);
    const plan = this.#plans.get(action.planId);
    if (!plan) return;
    plan.wasObserved ||= gate.observes;
    const waits = plan.needsPerson && !plan.isReleased;
    if (type === "voted") this.#require(!waits || request.sawSteps, `${action.id} got a vote of its own`);
    if (type === "rejected" && waits) action.isSkipped = true;
    if (type === "released") this.#release(plan);
    else if (state.status === "approved") this.#require(!waits, `${action.id} was approved before its plan`);
    if (state.status === "running" && action.claims === 0) this.#start(action, plan);
  }

  #add(step, { plan: { id }, status, code }) {
    const plan = this.#plans.get(id) ?? { steps: [] };
    this.#plans.set(id, plan);
    this.#require(plan.steps.length === step.position, `${step.id} is recorded out of its place`);
    const isDuplicate = status === "cancelled" && code === "same_action";
    Object.assign(step, { planId: id, after: plan.steps.map((each) => each.id), isDuplicate });
    plan.steps.push(step);
    plan.needsPerson ||= status === "pending";
    plan.holds ||= status === "pending" || status === "approved";
    plan.isRefused ||= status === "denied" || status === "invalid";
    this.#require(!(plan.holds && plan.isRefused), `${id} was refused, and yet holds a step`);
  }

  /** The votes are checked by the laxest policy, since any gate may have held the plan. */
  #release(plan) {
    if (plan.isReleased) return;
    plan.isReleased = true;
    const short = plan.steps.find(
      (step) =>
        step.wasHeld &&
        !DROPPED.includes(step.status) &&
        !(plan.wasObserved ? step.voters.size > 0 : hasQuorum(step, step.voters, false)),
    );
    this.#require(!short, `a plan was approved though ${short?.id} lacks votes`);
  }

  #start(step, plan) {
    this.#require(!plan.needsPerson || plan.isReleased, `${step.id} started before its plan was approved`);
    const isPassed = ({ isSkipped, isDuplicate, executed }) => isSkipped || isDuplicate || executed;
    const hasEnded = ({ status }) => [...DROPPED, "failed", "denied"].includes(status);
    const stopper = plan.steps.slice(0, step.position).find((earlier) => hasEnded(earlier) && !isPassed(earlier));
    this.#require(step.onFailure === "continue" || !stopper, `${step.id} started after ${stopper?.id} did not execute`);
  }

  /** Whether a new step may repeat `other`, given that the steps before it count as executed. */
  mayRepeat(gate, step, other, verdict) {
    const earlier = (this.#plans.get(step.planId)?.steps ?? []).slice(0, step.position);
    const writes = earlier.filter((each) => TOOLS[each.tool].tier > 1 && !each.isDuplicate);
    if (!writes.includes(other) && other.status !== "executed") return false;
    if (gate.observes) return !TOOLS[step.tool].keyed && writes.includes(other);
    return TOOLS[step.tool].repeats && verdict.decision === "ask" && writes.length > 0 && writes.at(-1) !== other;
  }

  /** A plan that is called `executed` has run every step that was not left out. */
  answered({ planId, status, steps }) {
    for (const step of steps) this.#model.answered(step);
    const left = this.#plans.get(planId).steps.find((step) => !step.executed && !step.isSkipped && !step.isDuplicate);
    this.#require(status !== "executed" || !left, `${planId} is called executed, though ${left?.id} is not`);
  }

  #require(holds, what) {
    this.#model.require(holds, PLANNED, what);
  }
}
