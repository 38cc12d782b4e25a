import { z } from "zod";
import { SCHEMAS, TOOLS } from "./terms.js";

function inputOf({ currency, demands }) {
  const added = currency ? { currency: z.string().default(currency) } : demands ? { memo: z.string() } : {};
  return z.object({ item: z.string(), amount: z.number(), ...added });
}

const connectionLost = () => Object.assign(new Error("The connection was lost."), { code: "ECONNRESET" });

/**
 * The service behind the tools. It loses requests and answers, and lets requests arrive after their sender has died.
 * It keeps two promises: a tool that reconciles is never served after its timeout, and one that is `retrySafe` is
 * served once for each idempotency key. For a tool that defers, it only queues a job, one for each key.
 */
export function outsideWorld(world) {
  const { random, scheduler, model, weather, note } = world;
  const served = new Set();
  const jobs = new Map();
  world.outside = { call, jobs, endJob };

  function receive(action, key) {
    if (!TOOLS[action.tool].defers) return serve(action, key);
    if (jobs.has(key)) return;
    jobs.set(key, { action, key, status: "queued" });
    action.travelling += 1;
  }

  function endJob(job, status) {
    job.status = status;
    job.action.travelling -= 1;
    if (status === "executed") serve(job.action, job.key);
  }

  function serve(action, key) {
    if (TOOLS[action.tool].retrySafe && !action.original && served.has(key)) return;
    served.add(key);
    note(`${action.id} takes effect`, "effect");
    model.tookEffect(action);
  }

  /** Resolves to whether the request arrived. */
  async function travel(action, key) {
    const { reconciles, timeout } = TOOLS[action.tool];
    const deadline = reconciles ? action.startedAt + timeout : Infinity;
    action.travelling += 1;
    const route = random.chance(weather.toolFaults) ? "slow" : random.pick(["instant", "queued"]);
    if (route === "queued") await scheduler.turn();
    if (route === "slow")
      await scheduler.until(Math.min(scheduler.now + timeout * random.pick([0.5, 1]), deadline) - 1);
    action.travelling -= 1;
    if (route === "queued" && scheduler.now >= deadline) return false;
    receive(action, key);
    return true;
  }

  async function call(gate, tool, args, { actionId, idempotencyKey, defer }) {
    const faults = ["refused", "request lost", "answer lost", "hung up", "no answer"];
    const fate = random.chance(weather.toolFaults) ? random.pick(faults) : "served";
    note(`${gate.name} calls ${tool} for ${actionId}: ${fate}`, fate);
    const action = model.called(gate, actionId, tool, args);
    if (!action || fate === "refused") throw Object.assign(new Error("Declined."), { status: 402 });
    const arrival = fate !== "request lost" && travel(action, idempotencyKey);
    const arrived = fate !== "hung up" && (await arrival);
    if (fate === "no answer") await new Promise(() => {});
    await scheduler.turn(gate);
    if (!arrived || fate === "answer lost") throw connectionLost();
    return TOOLS[tool].defers ? defer({ within: "5m", ref: actionId }) : `receipt ${actionId}`;
  }

  async function reconcile(gate, { actionId, idempotencyKey, defer }) {
    // The service may fail to find a job that it has already confirmed.
    const isQueued = jobs.get(idempotencyKey)?.status === "queued";
    if (isQueued && !(model.actions.get(actionId).wasAccepted && random.chance(0.7))) {
      await scheduler.turn(gate);
      return defer({ within: "5m", ref: actionId });
    }
    const isServed = served.has(idempotencyKey);
    if (!isServed) model.actions.get(actionId).foundAbsentAt = scheduler.now;
    await scheduler.turn(gate);
    if (random.chance(weather.toolFaults / 4)) throw connectionLost();
    if (random.chance(weather.toolFaults / 4)) return { status: "unknown" };
    return isServed ? { status: "executed", result: `receipt ${actionId}` } : { status: "not_executed" };
  }

  async function preview(gate) {
    const { basis } = model;
    await scheduler.turn(gate);
    if (random.chance(weather.toolFaults / 8)) throw connectionLost();
    return { summary: "A payment", basis };
  }

  return (gate) =>
    Object.entries(TOOLS).map(
      ([name, { tier, timeout, retrySafe, keyed, previews, reconciles, undoes, repeats, external }]) => ({
        name,
        input: inputOf(SCHEMAS[gate.schema]),
        tier,
        timeout,
        retrySafe,
        repeat: tier === 1 || repeats ? undefined : "block",
        ...(external ? { external } : { execute: (args, context) => call(gate, name, args, context) }),
        ...(keyed && { key: ({ item }) => item }),
        ...(previews && { preview: () => preview(gate) }),
        ...(reconciles && { reconcile: (_args, context) => reconcile(gate, context) }),
        ...(undoes && { undo: (args, _result, context) => call(gate, name, args, context) }),
      }),
    );
}
