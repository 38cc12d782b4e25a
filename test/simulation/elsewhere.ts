import { send } from "./moves.js";
import { TOOLS } from "./terms.js";

export const ELSEWHERE_WEIGHTS = { work: 12, renew: 2, endJob: 3, webhook: 5 };

/** What workers do with external actions, and the service with the jobs that it has queued. */
export function movesElsewhere(world, fleet) {
  const { random, model, outside } = world;
  const { pick, chance } = random;
  const externals = (...statuses) =>
    [...model.actions.values()].filter(({ tool, status }) => TOOLS[tool]?.external && statuses.includes(status));
  const claimable = () => [
    ...externals("approved"),
    ...externals("unknown").filter(({ tool }) => TOOLS[tool].retrySafe),
  ];
  const jobs = (...statuses) => [...outside.jobs.values()].filter(({ status }) => statuses.includes(status));

  /** It shares its gate's fate, so it may die or freeze at any point. */
  async function worker(gate, { id, tool }) {
    const { claim } = (await send(world, gate, "claim", id, { by: "worker" })) ?? {};
    if (!claim) return;
    const { attempt, args, idempotencyKey } = claim;
    const ending = await outside.call(gate, tool, args, { actionId: id, idempotencyKey }).then(
      (result) => ({ status: "executed", result }),
      ({ status }) => ({ status: status === 402 ? "failed" : "unknown" }),
    );
    await send(world, gate, "settle", id, { ...ending, by: "worker", attempt });
  }

  return {
    work() {
      const action = pick(chance(0.8) ? claimable() : externals("pending", "running", "unknown", "executed"));
      for (let workers = action ? pick([1, 2, 3]) : 0; workers > 0; workers--) void worker(pick(fleet.gates), action);
    },
    renew() {
      const action = pick(externals("running", "unknown"));
      if (action) send(world, pick(fleet.gates), "renew", action.id, { attempt: action.claims });
    },
    endJob() {
      const job = pick(jobs("queued"));
      if (job) outside.endJob(job, chance(0.7) ? "executed" : "failed");
    },
    /** It may come before the tool has returned, many times, or never. */
    webhook() {
      const { action, status } = pick(jobs("executed", "failed")) ?? {};
      const result = status === "executed" ? `receipt ${action.id}` : undefined;
      if (action) send(world, pick(fleet.gates), "settle", action.id, { by: "service", status, result });
    },
  };
}
