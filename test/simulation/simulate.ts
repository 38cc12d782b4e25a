import { ELSEWHERE_WEIGHTS, movesElsewhere } from "./elsewhere.js";
import { Fleet } from "./fleet.js";
import { LOGGED, Model, STUCK } from "./model.js";
import { DECIDING_WEIGHTS, movesIn, propose, send, WEIGHTS } from "./moves.js";
import { movesWithPlans, PLAN_WEIGHTS } from "./plans.js";
import { seededRandom } from "./random.js";
import { Scheduler } from "./scheduler.js";
import { EXPIRY_MS, MINUTE, roomIn, WINDOW_MS } from "./terms.js";

const MOVES = 120;
const CALM_MINUTES = 20;
const MOST_TASKS_AT_ONE_TIME = 5000;

/** The parts of the package that a simulation drives. `load` imports one of its modules. */
export async function loadBuild(load) {
  const modules = await Promise.all(["gate/open.js", "policy/load.js", "util/errors.js"].map(load));
  return Object.assign({}, ...modules);
}

/** One run on an empty ledger. It stops at the first `breach`. `seen` names the kinds of thing that happened. */
export async function simulate(build, ledger, seed) {
  const random = seededRandom(seed);
  const scheduler = new Scheduler(random);
  const model = new Model(scheduler);
  const start = scheduler.now;
  const trace = [];
  const seen = new Set();
  const note = (line, ...kinds) => {
    if (!model.breach) trace.push(`${(scheduler.now - start) / 1000}s ${line}`);
    for (const kind of kinds) seen.add(kind);
  };
  const weather = { storeFaults: random.pick([0, 0.02, 0.1]), toolFaults: random.pick([0.1, 0.4, 0.7]) };
  // One seed in four dwells on external and deferred actions.
  const world = { build, ledger, random, scheduler, model, weather, note, runsElsewhere: seed % 4 === 0 };
  // In another one of four, many calls must wait for earlier ones.
  world.ordersCalls = seed % 4 === 2;
  // In one of eight, two gates in three only observe, beside others that enforce.
  world.observes = seed % 8 === 7;
  // One in five of the rest has stages and grants, so those meet each of the kinds above.
  world.decides = seed % 5 === 0 && !world.observes;
  model.room = roomIn(world.decides);
  // One in seven has plans, beside whatever else its seed dwells on.
  world.hasPlans = seed % 7 === 0;
  const fleet = new Fleet(world);
  const uninstall = scheduler.install();
  try {
    for (const phase of [storm, calm, aftermath, audit]) if (!model.breach) await phase(world, fleet);
  } finally {
    for (const gate of fleet.gates) await fleet.kill(gate);
    uninstall();
  }
  return { breach: model.breach, trace, seen };
}

async function storm(world, fleet) {
  const { random, scheduler, model } = world;
  for (const hasTools of [true, true, false]) await fleet.start({ hasTools, upkeep: random.chance(0.5) });
  const moves = { ...movesIn(world, fleet), ...movesElsewhere(world, fleet), ...movesWithPlans(world, fleet) };
  const usual = {
    ...WEIGHTS,
    ...(world.runsElsewhere && ELSEWHERE_WEIGHTS),
    ...(world.hasPlans && PLAN_WEIGHTS),
    ...(world.decides && DECIDING_WEIGHTS),
  };
  // Each seed has its own mix, since some faults show only where one kind of move is rare or very common.
  const weights = Object.fromEntries(
    Object.entries(usual).map(([move, weight]) => [move, weight * random.pick([0.3, 1, 1, 3])]),
  );
  const pace = random.pick(world.decides ? [25, 60] : [8, 25, 60]);
  // Left to chance, the first grant comes too late in most runs to be used.
  for (let tries = 0; world.decides && model.grants.made.size === 0 && tries < 10; tries++) {
    for (const move of [() => moves.propose({ args: { item: `first ${tries}`, amount: 30.3 } }), moves.grant]) {
      move();
      await scheduler.run(200);
    }
  }
  for (let count = 0; count < MOVES && !model.breach; count++) {
    await moves[random.weighted(weights)]();
    await scheduler.run(random.below(pace));
  }
}

/** The faults end. Every request must now be answered, and every action that needs no person must settle. */
async function calm(world, fleet) {
  const { scheduler, model, weather, note } = world;
  note("the faults end");
  Object.assign(weather, { storeFaults: 0, toolFaults: 0 });
  for (const gate of fleet.gates) gate.frozen = false;
  const gate = await fleet.start({ upkeep: true });
  const leftOver = () => [
    ...model.unsettled(gate).map(({ id, status }) => `${id} is still ${status}`),
    ...fleet.gates.flatMap(({ waiting }) => [...waiting].map(({ label }) => `${label} has no answer`)),
  ];
  for (let minute = 0; minute < CALM_MINUTES && leftOver().length > 0; minute++) {
    for (const scope of model.pauses) send(world, gate, "resume", { ...scope, by: "lead" });
    await scheduler.run(MOST_TASKS_AT_ONE_TIME);
    if (leftOver().length > 0) scheduler.now += MINUTE;
  }
  model.require(leftOver().length === 0, STUCK, leftOver().join(", "));
}

/** Once the clock is right again, every limit and hold must recover from it within its own length of time. */
async function aftermath(world, fleet) {
  const { scheduler, model } = world;
  if (!model.hasClockJumped) return;
  const gate = await fleet.start({});
  for (const scope of model.pauses) await ask("resume", { ...scope, by: "lead" });
  await ask("recover");
  // The first call after the holds have expired shows the limit its clock, and the second must find room.
  for (const waitMs of [EXPIRY_MS, WINDOW_MS]) {
    scheduler.now += waitMs;
    await ask("recover");
    const call = { tenant: "north", session: "three", principal: "agent", tool: "pay" };
    propose(world, gate, { ...call, args: { item: `after ${waitMs}`, amount: 20.2 } });
    await scheduler.run(MOST_TASKS_AT_ONE_TIME);
  }
  const held = model.overdueHolds();
  model.require(held.length === 0, STUCK, `${held.map(({ id }) => id)} did not expire`);

  async function ask(...request) {
    send(world, gate, ...request);
    await scheduler.run(MOST_TASKS_AT_ONE_TIME);
  }
}

/** The log must verify, and must give back the past as the model saw it. */
async function audit({ random, scheduler, model }, fleet) {
  const { api } = await fleet.start({ hasTools: false, direct: true });
  const present = await scheduler.really(() => api.list({ limit: 1000 }));
  for (const action of present.actions) model.compare(action);
  const actions = [...model.actions.values()];
  const at = random.pick(actions.flatMap(({ history }) => history))?.at ?? scheduler.now;
  const [{ ok, problems }, past] = await scheduler.really(async () => [
    await api.verify(),
    await api.list({ at, limit: 1000 }),
  ]);
  model.require(ok, LOGGED, `verify found ${JSON.stringify(problems)}`);
  for (const { id, history } of actions) {
    const replayed = past.actions.find((action) => action.id === id)?.status;
    // A replay stops at an action's first event that is dated later.
    const later = history.findIndex((change) => change.at > at);
    const status = (later === -1 ? history.at(-1) : history[later - 1])?.status;
    model.require(replayed === status, LOGGED, `${id} was ${status} at ${at}, but replays as ${replayed}`);
  }
}
