import type { Outcome } from "../core/outcome.js";
import type { Gate, Proposal } from "../gate/index.js";
import { openGate } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import type { Store } from "../store/store.js";
import type { Tool } from "../tools/define.js";
import { resolveSettings } from "../tools/settings.js";
import { SECOND } from "../util/duration.js";
import { fakeClock } from "./clock.js";
import { FaultInjector, type Host } from "./fault-injector.js";
import type { Fault } from "./moments.js";

/** Enough for two crashes, each followed by a lease and a timeout, and for a fresh proposal after them. */
const ROUNDS_OF_RECOVERY = 4;

export interface Call {
  proposal: Proposal;
  countEffects(): Promise<number>;
}

interface Setup {
  tool: Tool;
  loaded: LoadedPolicy;
  /** They are proposed at once. */
  calls: readonly Call[];
  /** A ledger that does not exist yet. */
  store: string;
}

export interface Observed {
  effects: number;
  /** The last thing that the agent was told. */
  outcome: Outcome | undefined;
  /** Whether it was told that the action was done while there was no effect. */
  misled: boolean;
  /** False if the tool never got as far as one of the faults. */
  reached: boolean;
  /** The gates' last warning, such as a `reconcile` that threw. */
  warning: string | undefined;
}

type Progress = Call & Pick<Observed, "outcome" | "misled">;

export function isDone(outcome: Outcome | undefined): boolean {
  return outcome?.status === "executed" || outcome?.status === "duplicate";
}

/** Calls, from their proposal through the faults to recovery, with an agent that retries until it hears "done". */
export class Trial {
  readonly #setup: Setup;
  readonly #injector: FaultInjector;
  readonly #timeoutMs: number;
  readonly #leaseMs: number;
  readonly #clock = fakeClock();
  readonly #stores: Store[] = [];
  readonly #halted: { host: Host; work: Promise<void> }[] = [];
  readonly #calls: Progress[];
  #warning: string | undefined;
  #process: { gate: Gate; host: Host } | undefined;

  constructor(setup: Setup, faults: readonly Fault[]) {
    this.#setup = setup;
    this.#calls = setup.calls.map((call) => ({ ...call, outcome: undefined, misled: false }));
    this.#injector = new FaultInjector(faults);
    this.#timeoutMs = resolveSettings(setup.tool, setup.loaded.policy.settingsFor(setup.tool.name)).timeoutMs;
    // A lease that lapses before the timeout leaves a gap in which a request can still arrive.
    this.#leaseMs = Math.ceil(Math.min(30 * SECOND, this.#timeoutMs / 2));
  }

  async run(): Promise<Observed[]> {
    try {
      await this.#inProcess((gate) => this.#proposeUnfinished(gate));
      await this.#recoverAfter(this.#leaseMs);
      await this.#injector.deliverLateRequest();
      await this.#recoverAfter(this.#timeoutMs);
      this.#injector.thaw();
      for (const { host, work } of this.#halted) if (host.state === "frozen") await work;
      for (let round = 0; round < ROUNDS_OF_RECOVERY; round++) await this.#recoverAfter(this.#timeoutMs);
      const shared = { reached: this.#injector.hasInjectedAll, warning: this.#warning };
      const observed: Observed[] = [];
      for (const { outcome, misled, countEffects } of this.#calls) {
        observed.push({ ...shared, outcome, misled, effects: await countEffects() });
      }
      return observed;
    } finally {
      for (const { host } of this.#halted) host.state = "crashed";
      this.#injector.thaw();
      await Promise.all(this.#stores.map((store) => store.close()));
    }
  }

  async #recoverAfter(ms: number): Promise<void> {
    this.#clock.advance(ms);
    await this.#inProcess(async (gate) => {
      await gate.recover();
      await this.#proposeUnfinished(gate);
    });
  }

  /** Resolves when the job ends or its process halts. The next job then gets a new process. */
  async #inProcess(job: (gate: Gate) => Promise<void>): Promise<void> {
    this.#process ??= await this.#start();
    const { gate, host } = this.#process;
    const halted = new Promise<void>((resolve) => {
      host.onHalt = resolve;
    });
    const work = job(gate).catch((error: unknown) => {
      if (error !== this.#injector.storeFault) throw error;
    });
    await Promise.race([work, halted]);
    if (host.state === "alive") return;
    this.#halted.push({ host, work });
    this.#process = undefined;
  }

  async #start(): Promise<{ gate: Gate; host: Host }> {
    const { tool, loaded, store } = this.#setup;
    const host: Host = { state: "alive", onHalt() {} };
    const onWarning = (message: string): void => {
      this.#warning = message;
    };
    const wrapStore = (opened: Store): Store => {
      this.#stores.push(opened);
      return this.#injector.wrapStore(opened, host);
    };
    const tools = [this.#injector.wrapTool(tool, host)];
    const options = { tools, store, leaseMs: this.#leaseMs, clock: this.#clock, onWarning };
    return { gate: await openGate(loaded, options, { wrapStore, upkeep: false, spotChecks: false }), host };
  }

  async #proposeUnfinished(gate: Gate): Promise<void> {
    await Promise.all(this.#calls.filter(({ outcome }) => !isDone(outcome)).map((call) => propose(gate, call)));
  }
}

// No `callId`: a model that tries again makes a new call, so only the tool's own identity can catch the repeat.
async function propose(gate: Gate, call: Progress): Promise<void> {
  const proposed = await gate.propose(call.proposal);
  const outcome = proposed.status === "pending" ? await approveInFull(gate, proposed) : proposed;
  if (isDone(call.outcome)) return;
  call.outcome = outcome;
  call.misled = isDone(outcome) && (await call.countEffects()) === 0;
}

async function approveInFull(gate: Gate, held: Outcome): Promise<Outcome> {
  const { approvers = [] } = await gate.get(held.actionId);
  const roles = approvers.flatMap(({ role }) => role ?? []);
  const people = Math.max(...approvers.map(({ quorum }) => quorum));
  let outcome = held;
  for (let person = 1; person <= people && outcome.status === "pending"; person++) {
    outcome = await gate.approve(held.actionId, { by: `crash-test-approver-${person}`, roles });
  }
  return outcome;
}
