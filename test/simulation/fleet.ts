import { outsideWorld } from "./outside.js";
import { LEASE_MS, policy } from "./terms.js";

/** The gates on one ledger. Each stands for a process: it has its own connection, and can freeze or die. */
export class Fleet {
  gates = [];
  /** The schema of the latest deploy. */
  schema = "first";
  #world;
  #toolsFor;
  #started = 0;
  #lastSeq = 0;
  #committing = Promise.resolve();

  constructor(world) {
    this.#world = world;
    this.#toolsFor = outsideWorld(world);
  }

  /** A `direct` gate reaches its store without the scheduler, as every gate does while it opens. */
  async start({ hasTools = true, strict = false, upkeep = false, direct = false, schema = this.schema }) {
    const { build, ledger, scheduler, note } = this.#world;
    // A process that starts after a jump forward cannot tell it from time that has passed, so nothing is promised there.
    this.setClock(0);
    const gate = { name: `gate${++this.#started}`, hasTools, strict, schema, direct: true, waiting: new Set() };
    // Of the gates that have no timers, every second one does its own background work within its calls.
    const background = upkeep || this.#started % 2 === 0;
    const observes = this.#world.observes && hasTools && this.#started % 3 !== 0;
    gate.observes = observes;
    note(`${gate.name} starts ${JSON.stringify({ hasTools, strict, observes, upkeep, background, schema })}`);
    const options = {
      store: ledger,
      tools: hasTools ? this.#toolsFor(gate) : [],
      leaseMs: LEASE_MS,
      background,
      clock: { now: () => scheduler.now + scheduler.aheadMs },
      onWarning: (message) => note(`${gate.name} warns: ${message}`),
    };
    const connected = scheduler.useRealTimers();
    const wrapStore = (store) => {
      connected();
      return this.#connect(Object.assign(gate, { store }));
    };
    this.gates.push(gate);
    gate.api = await build.openGate(
      await build.loadPolicy({ ...policy(strict, this.#world.decides), ...(observes && { enforce: false }) }),
      options,
      {
        wrapStore,
        upkeep,
        uptime: () => scheduler.now,
      },
    );
    return Object.assign(gate, { direct });
  }

  setClock(aheadMs) {
    const { scheduler, model, note } = this.#world;
    if (aheadMs === scheduler.aheadMs) return;
    note(`the clock is set ${aheadMs / 1000}s ahead`, aheadMs > 0 ? "clock ahead" : "clock back");
    scheduler.aheadMs = aheadMs;
    model.clockJumped();
  }

  /** Whatever it was waiting for never comes. */
  async kill(gate) {
    gate.dead = true;
    this.gates = this.gates.filter((each) => each !== gate);
    await this.#world.scheduler.really(() => gate.store?.close());
  }

  #connect(gate) {
    return new Proxy(gate.store, {
      get: (store, name) => {
        // A notice arrives in real time, which no seed decides.
        if (name === "onChange") return undefined;
        if (typeof store[name] !== "function") return store[name];
        if (name === "transact") return (...args) => this.#transact(gate, args);
        if (gate.dead && name !== "now") return () => new Promise(() => {});
        return (...args) => this.#read(gate, store[name](...args));
      },
    });
  }

  /** A read sees the ledger as it is now, and its answer may be stale by the time that it arrives. */
  #read(gate, answer) {
    if (gate.direct || !(answer instanceof Promise)) return answer;
    const { scheduler } = this.#world;
    scheduler.waitFor(answer);
    return scheduler.turn(gate).then(() => {
      this.#maybeFail(gate, "a read fails", 1 / 4);
      return answer;
    });
  }

  async #transact(gate, args) {
    if (gate.direct) return this.#commit(gate, args);
    const { scheduler } = this.#world;
    const { answer } = await new Promise((resolve) => {
      const commit = async () => {
        const answer = Promise.resolve()
          .then(() => this.#maybeFail(gate, "a commit fails"))
          .then(() => this.#commit(gate, args));
        await answer.catch(() => {});
        resolve({ answer });
      };
      scheduler.add(commit, { owner: gate });
    });
    await scheduler.turn(gate);
    this.#maybeFail(gate, "a commit's answer is lost");
    return answer;
  }

  /** One at a time, so that the model sees the ledger as each commit left it. */
  #commit(gate, args) {
    const done = this.#committing.then(() => this.#world.scheduler.really(() => this.#commitAndShow(gate, ...args)));
    this.#committing = done.catch(() => {});
    return done;
  }

  async #commitAndShow(gate, needs, ...rest) {
    const { model, note } = this.#world;
    const { store } = gate;
    const value = await store.transact(needs, ...rest);
    const added = await eventsAfter(store, this.#lastSeq);
    this.#lastSeq = added.at(-1)?.seq ?? this.#lastSeq;
    for (const { event } of added) {
      const { type, actionId = "", state: { status = "", code } = {} } = event.body;
      const before = model.actions.get(actionId)?.status ?? "new";
      note(`${gate.name} commits ${type}: ${actionId} ${status} ${code ?? ""}`, type, code, `${before} → ${status}`);
      if (event.body.state?.wouldHave)
        note(`it would have been ${event.body.state.wouldHave}`, `would have ${event.body.state.wouldHave}`);
      if (type === "proposed" && event.body.state.votes?.length) {
        const { external, after } = event.body.state;
        note("a grant approves it", `granted ${external ? "external" : after ? "in order" : "at once"}`);
      }
      if (type === "voted" && status === "approved" && event.body.state.votes[0].requester)
        note("its stages are done", "stages done");
      model.apply(gate, event);
    }
    const rows = added.map(({ action }) => action);
    if (rows.length === 0 && needs.action) rows.push(await store.action(needs.action));
    for (const row of rows) if (row) model.compare({ ...row.state, args: row.content.args });
    return value;
  }

  #maybeFail(gate, fault, share = 1) {
    const { build, random, weather, note } = this.#world;
    if (!random.chance(weather.storeFaults * share)) return;
    note(`${gate.name}: ${fault}`, fault);
    gate.sawFault = true;
    throw new build.CountersignError("store_failed", `Simulated: ${fault}.`);
  }
}

async function eventsAfter(store, after) {
  const rows = await store.events({ after, limit: 500 });
  return rows.length === 0 ? rows : [...rows, ...(await eventsAfter(store, rows.at(-1).seq))];
}
