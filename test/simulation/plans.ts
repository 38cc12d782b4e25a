import { CUSTOMER, PEOPLE, send } from "./moves.js";

export const PLAN_WEIGHTS = { proposePlan: 9, retryPlan: 2, approvePlan: 12, hurryStep: 6, endPlan: 1 };

/** What agents and people do with whole plans. Every other move reaches their steps too. */
export function movesWithPlans(world, fleet) {
  const { random, model } = world;
  const { pick, chance } = random;
  const plans = [];
  const firstViews = new Map();
  const runner = () => pick(fleet.gates.filter(({ hasTools }) => hasTools));
  const someStep = (...statuses) =>
    pick([...model.actions.values()].filter(({ planId, status }) => planId && statuses.includes(status)));

  function propose({ calls, ...shared }) {
    const { tenant, session, principal: id, onBehalfOf, onFailure } = shared;
    const steps = calls.map(({ tool, args }, position) => {
      return { tool, args, reason: model.expect({ ...shared, tool, args, position }) };
    });
    send(world, runner(), "proposePlan", { session, principal: { id, tenant }, onBehalfOf, steps, onFailure });
  }

  /** The approver reads the plan, and some decide from the page that they opened first. */
  async function approve(planId) {
    const gate = pick(fleet.gates);
    const fresh = await send(world, gate, "getPlan", planId, { details: true });
    if (!fresh) return;
    if (!firstViews.has(planId)) firstViews.set(planId, fresh);
    const { digest, actions } = chance(0.2) ? firstViews.get(planId) : fresh;
    const seen = ({ id, args: { item, amount }, preview }) => [id, { args: { item, amount }, basis: preview?.basis }];
    const person = world.decides && chance(0.3) ? CUSTOMER : pick(PEOPLE);
    const skip = chance(0.3) ? [random.below(actions.length)] : [];
    const note = model.expect({ ...person, sawSteps: new Map(actions.map(seen)) });
    send(world, gate, "approvePlan", planId, { ...person, digest, skip, note });
  }

  return {
    proposePlan() {
      const calls = Array.from({ length: pick([2, 2, 3, 4]) }, world.someStep);
      const owner = { tenant: chance(0.7) ? "north" : "south", session: pick(["one", "two"]), principal: "agent" };
      if (world.decides) owner.onBehalfOf = CUSTOMER.by;
      plans.push({ ...owner, calls, onFailure: pick(["stop", "stop", "continue"]) });
      propose(plans.at(-1));
    },
    retryPlan: () => plans.length > 0 && propose(pick(plans.slice(-3))),
    approvePlan() {
      const step = chance(0.9) ? someStep("pending") : someStep("approved", "executed", "expired", "rejected");
      if (step) void approve(step.planId);
    },
    /** Approving an action again makes that gate try to run it, whether or not its turn has come. */
    hurryStep() {
      const step = someStep("approved");
      if (!step) return;
      const { id, digest, args, basis } = step;
      const note = model.expect({ ...PEOPLE[0], saw: { args, basis } });
      send(world, runner(), "approve", id, { ...PEOPLE[0], digest, note });
    },
    endPlan() {
      const plan = someStep("pending", "approved", "executed")?.planId;
      const [method, ...args] = pick([
        ["rejectPlan", plan, pick(PEOPLE)],
        ["cancelPlan", plan, { by: "agent" }],
        ["rollback", { plan, by: "lead" }],
      ]);
      if (plan) send(world, runner(), method, ...args);
    },
  };
}
