import { CLOSED, STUCK } from "./model.js";
import { DAY, EXPIRY_MS, isStaged, LEASE_MS, MINUTE, policy, SCHEMAS, SECOND } from "./terms.js";

export const PEOPLE = [
  { by: "lead", roles: ["finance"] },
  { by: "controller", roles: ["finance"] },
  { by: "clerk", roles: [] },
  { by: "agent", roles: ["finance"] },
];
export const CUSTOMER = { by: "customer", roles: ["finance"] };
const PAUSE_SCOPES = [{}, { tenant: "north" }, { tool: "pay" }];
/** The errors with which a gate may turn a request down. */
const REFUSALS = [
  "not_pending",
  "in_plan",
  "self_approval",
  "missing_role",
  "out_of_turn",
  "grant_refused",
  "stale_digest",
  "digest_required",
  "edit_refused",
  "not_unknown",
  "too_early",
  "not_undoable",
  "not_claimable",
  "already_settled",
];

/** How often each move is made, before the seed skews it. */
export const WEIGHTS = {
  propose: 10,
  retry: 6,
  vote: 12,
  edit: 4,
  decline: 1,
  resolve: 1,
  undo: 2,
  rollback: 0.5,
  recover: 4,
  pause: 0.5,
  resume: 2,
  changeBasis: 1.5,
  passTime: 8,
  jumpClock: 3,
  crash: 2,
  deploy: 0.7,
  changePolicy: 0.7,
  freeze: 1.5,
  breakPolicy: 0.2,
};

/** For a seed with stages and grants. */
export const DECIDING_WEIGHTS = { propose: 20, grant: 8, useGrant: 20, passStage: 12, revoke: 1.5, resume: 4 };

/** Sends a request. The model checks its answer when it comes. Resolves to that answer, or to nothing after an error. */
export function send({ model, note }, gate, method, ...args) {
  const label = `${gate.name}.${method}(${JSON.stringify(args).slice(1, -1)})`;
  const request = { label };
  note(label);
  gate.waiting.add(request);
  const onAnswer = (answer) => {
    if (answer?.planId) {
      note(`${gate.name}.${method} answers ${answer.planId} ${answer.status}`, `plan ${answer.status}`);
      model.plans.answered(answer);
      return answer;
    }
    if (!answer?.actionId || method === "revoke") return;
    note(`${gate.name}.${method} answers ${answer.actionId} ${answer.status}`, answer.status);
    model.answered(answer);
    return answer;
  };
  const onError = (error) => {
    note(`${gate.name}.${method} throws ${error.code}`, error.code);
    const isExpected =
      error.message.startsWith("Simulated") || (!method.startsWith("propose") && REFUSALS.includes(error.code));
    model.require(isExpected, STUCK, `${label} threw ${error.stack}`);
  };
  return gate.api[method](...args)
    .then(onAnswer, onError)
    .finally(() => gate.waiting.delete(request));
}

export function propose(world, gate, call) {
  const { tenant, principal: id, ...rest } = call;
  send(world, gate, "propose", { ...rest, principal: { id, tenant }, reason: world.model.expect(call) });
}

/** What agents, people and bad luck can do. */
export function movesIn(world, fleet) {
  const { build, random, scheduler, model, note } = world;
  const { pick, chance, weighted } = random;
  const calls = [];
  const firstViews = new Map();
  // A seed that dwells on one tool, or on held actions, reaches the long stories that an even mix seldom tells.
  const toolWeights = { pay: 3, book: 2, send: 2, wire: 2, save: 1, look: 1, purge: 0.2 };
  toolWeights[pick(["pay", "pay", "pay", "book", "send", "wire", "save"])] *= pick([1, 30, 30]);
  if (world.runsElsewhere) Object.assign(toolWeights, { ship: 70, print: 50, refund: 90 });
  const amounts = pick([
    [10.1, 20.2, 20.2, 30.3, 40.4, 60.6],
    [10.1, 20.2],
    [30.3, 40.4],
    [20.2, 30.3, 60.6],
  ]);
  if (world.decides) Object.assign(toolWeights, { wire: 0.5, save: 0.5 });
  if (world.decides) amounts.splice(0, Infinity, 20.2, 30.3, 30.3, 30.3, 30.3, 40.4, 60.6);
  const items = ["a", "b", "c", "d", "e", "f", ...(world.decides ? ["staged", "staged", "watched", "watched"] : [])];
  const voters = world.decides ? [...PEOPLE, CUSTOMER, CUSTOMER] : PEOPLE;
  const jumpMs = pick([0, 0, 365 * DAY, 3 * DAY]);
  let jumps = 0;
  const anyGate = () => pick(fleet.gates);
  const runner = () => pick(fleet.gates.filter(({ hasTools }) => hasTools));
  const someArgs = () => ({
    item: chance(0.08) ? pick(["banned", "odd"]) : pick(items),
    amount: chance(0.03) ? "lots" : pick(amounts),
  });

  world.someStep = () => ({ tool: weighted(toolWeights), args: someArgs() });

  /** Mostly an action that the move suits, and sometimes any. */
  function onAction(statuses, move) {
    const all = [...model.actions.values()];
    const action = pick(chance(0.1) ? all : all.filter(({ status }) => statuses.includes(status)));
    if (action) move(action);
  }

  /** Some approvers decide from a page that they opened when the action was first held. */
  function approve(action, args, withGrant) {
    if (!firstViews.has(action)) firstViews.set(action, { ...action });
    const { id, digest, args: seenArgs, basis } = chance(0.25) ? firstViews.get(action) : action;
    const person = pick(voters);
    const saw = digest && chance(0.8) ? { args: seenArgs, basis } : undefined;
    const ballot = { ...person, args, digest: saw && digest, note: model.expect({ ...person, saw, args }) };
    if (withGrant) ballot.grant = model.grants.termsFor(id, person.by, random);
    send(world, withGrant ? runner() : anyGate(), "approve", id, ballot);
  }

  const moves = {
    propose(fields) {
      const call = {
        tenant: chance(0.8) ? "north" : "south",
        session: pick(["one", "two"]),
        principal: chance(0.9) ? "agent" : "other-agent",
        tool: weighted(toolWeights),
        args: someArgs(),
        ...(chance(0.15) && { requestKey: pick(["first", "second"]) }),
        ...(chance(0.3) && { callId: pick(["call_1", "call_2"]) }),
        ...(chance(0.05) && { hold: true }),
        ...(chance(0.03) && { dryRun: true }),
        ...fields,
      };
      if (world.decides) call.onBehalfOf = CUSTOMER.by;
      const after = world.ordersCalls && chance(0.6) ? [...model.actions.keys()].slice(-pick([1, 2, 4])) : [];
      if (after.length > 0) call.after = after;
      calls.push(call);
      propose(world, runner(), call);
    },
    retry: () => calls.length > 0 && propose(world, runner(), pick(calls.slice(-pick([4, 4, 12])))),
    vote: () => onAction(["pending"], (action) => approve(action)),
    // A few grants are used more, and so reach their bounds more often, than many.
    grant: () =>
      onAction(["pending"], (action) => approve(action, undefined, model.grants.made.size < 2 || chance(0.3))),
    useGrant() {
      const { tenant, session, principal, tool } = pick([...model.grants.made.values()].slice(-2))?.source ?? {};
      const args = { item: chance(0.15) ? pick(items) : `item ${calls.length}`, amount: pick([30.3, 30.3, 40.4]) };
      if (tool) moves.propose({ tenant, session, principal, tool, args });
    },
    passStage() {
      const action = [...model.actions.values()].find((each) => each.status === "pending" && isStaged(each));
      if (action) approve(action);
    },
    revoke: () =>
      model.grants.made.size > 0 &&
      void send(world, anyGate(), "revoke", pick([...model.grants.made.keys()]), { by: "lead" }),
    edit: () =>
      onAction(["pending"], (action) =>
        approve(action, { ...someArgs(), ...(chance(0.6) && { item: action.args.item }) }),
      ),
    decline: () =>
      onAction(["pending", "approved"], ({ id }) =>
        chance(0.7)
          ? send(world, anyGate(), "reject", id, pick(PEOPLE))
          : send(world, anyGate(), "cancel", id, { by: "agent" }),
      ),
    resolve: () =>
      onAction(["unknown"], ({ id, effects }) =>
        send(world, anyGate(), "resolve", id, { ...pick(PEOPLE), executed: effects > 0 }),
      ),
    undo: () =>
      onAction(["executed"], ({ id }) => {
        const options = chance(0.2) ? { by: "firefighter", despitePause: true } : { by: "lead" };
        for (let clicks = pick([1, 2]); clicks > 0; clicks--) send(world, runner(), "undo", id, options);
      }),
    rollback: () =>
      onAction(["executed"], ({ tenant, session }) =>
        send(world, runner(), "rollback", { tenant, session, by: "lead" }),
      ),
    recover: () => void send(world, runner(), "recover"),
    pause: () => void send(world, anyGate(), "pause", { ...pick(PAUSE_SCOPES), by: "lead" }),
    resume: () =>
      model.pauses.length > 0 && void send(world, anyGate(), "resume", { ...pick(model.pauses), by: "lead" }),
    changeBasis() {
      note("the basis changes");
      model.changeBasis();
    },
    passTime() {
      const far = chance(0.15) ? EXPIRY_MS : 5 * MINUTE;
      scheduler.now += pick([250, SECOND, 10 * SECOND, LEASE_MS, LEASE_MS, MINUTE, MINUTE, far]);
    },
    jumpClock: () => jumpMs > 0 && fleet.setClock(scheduler.aheadMs > 0 ? 0 : jumpMs + MINUTE * ++jumps),
    async crash() {
      const busy = fleet.gates.filter(({ waiting }) => waiting.size > 0);
      const gate = pick(busy) ?? anyGate();
      note(`${gate.name} is killed`, "killed");
      await fleet.kill(gate);
      await fleet.start({ hasTools: gate.hasTools, strict: gate.hasTools && chance(0.2), upkeep: chance(0.5) });
    },
    /** One gate at a time, so old and new schemas serve side by side. A demanding one is taken back at the next start. */
    async deploy() {
      const gate = runner();
      const schema = pick(Object.keys(SCHEMAS).filter((each) => each !== gate.schema));
      note(`${gate.name} is replaced by a deploy`, "deploy");
      await fleet.kill(gate);
      if (schema !== "demanding") fleet.schema = schema;
      await fleet.start({ schema, upkeep: chance(0.5) });
    },
    /** Every gate that has the tools gets the other policy, while actions are held. */
    async changePolicy() {
      const runners = fleet.gates.filter(({ hasTools }) => hasTools);
      const strict = !runners[0].strict;
      note("the policy changes", "policy change");
      for (const gate of runners) {
        await fleet.kill(gate);
        await fleet.start({ strict, upkeep: chance(0.5) });
      }
    },
    freeze() {
      const gate = fleet.gates.find(({ frozen }) => frozen) ?? anyGate();
      gate.frozen = !gate.frozen;
      note(`${gate.name} ${gate.frozen ? "freezes" : "wakes"}`, "frozen");
    },
    async breakPolicy() {
      const damage = pick([{ rules: [{ when: "args.amount >", then: "deny" }] }, { limit: [] }, { allowlist: null }]);
      const loaded = await build.loadPolicy({ ...policy(false), ...damage }).catch(() => undefined);
      model.require(!loaded, CLOSED, `a policy with ${JSON.stringify(damage)} was loaded`);
    },
  };
  return moves;
}
