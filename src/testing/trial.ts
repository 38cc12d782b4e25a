import { isDone } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { mostVotes, nextVoter } from "../core/stand-ins.js";
import { type Gate, openGate, type Proposal } from "../gate/index.js";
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

/** Takes calls from their proposal through the faults to recovery, with an agent that retries until it hears "done". */
export async function runTrial(setup: Setup, faults: readonly Fault[]): Promise<Observed[]> {
  const { tool, loaded, store } = setup;
  const calls = setup.calls.map((call): Progress => ({ ...call, outcome: undefined, misled: false }));
  const injector = new FaultInjector(faults);
  const { timeoutMs } = resolveSettings(tool, loaded.policy.settingsFor(tool.name));
  // A lease that lapses before the timeout leaves a gap in which a request can still arrive.
  const leaseMs = Math.ceil(Math.min(30 * SECOND, timeoutMs / 2));
  const clock = fakeClock();
  const stores: Store[] = [];
  const halted: { host: Host; work: Promise<void> }[] = [];
  let warning: string | undefined;
  let current: { gate: Gate; host: Host } | undefined;

  async function startProcess(): Promise<{ gate: Gate; host: Host }> {
    const host: Host = { state: "alive", onHalt() {} };
    const onWarning = (message: string): void => {
      warning = message;
    };
    const wrapStore = (opened: Store): Store => {
      stores.push(opened);
      return injector.wrapStore(opened, host);
    };
    const options = { tools: [injector.wrapTool(tool, host)], store, leaseMs, clock, onWarning };
    return { gate: await openGate(loaded, options, { wrapStore, upkeep: false, spotChecks: false }), host };
  }

  /** Resolves when the job ends or its process halts. The next job then gets a new process. */
  async function inProcess(job: (gate: Gate) => Promise<void>): Promise<void> {
    current ??= await startProcess();
    const { gate, host } = current;
    const halting = new Promise<void>((resolve) => {
      host.onHalt = resolve;
    });
    const work = job(gate).catch((error: unknown) => {
      if (error !== injector.storeFault) throw error;
    });
    await Promise.race([work, halting]);
    if (host.state === "alive") return;
    halted.push({ host, work });
    current = undefined;
  }

  async function proposeUnfinished(gate: Gate): Promise<void> {
    await Promise.all(calls.filter(({ outcome }) => !isDone(outcome)).map((call) => propose(gate, call)));
  }

  async function recoverAfter(ms: number): Promise<void> {
    clock.advance(ms);
    await inProcess(async (gate) => {
      await gate.recover();
      await proposeUnfinished(gate);
    });
  }

  try {
    await inProcess(proposeUnfinished);
    await recoverAfter(leaseMs);
    await injector.deliverLateRequest();
    await recoverAfter(timeoutMs);
    injector.thaw();
    for (const { host, work } of halted) if (host.state === "frozen") await work;
    for (let round = 0; round < ROUNDS_OF_RECOVERY; round++) await recoverAfter(timeoutMs);
    const shared = { reached: injector.hasInjectedAll, warning };
    const observed: Observed[] = [];
    for (const { outcome, misled, countEffects } of calls) {
      observed.push({ ...shared, outcome, misled, effects: await countEffects() });
    }
    return observed;
  } finally {
    for (const { host } of halted) host.state = "crashed";
    injector.thaw();
    await Promise.all(stores.map((opened) => opened.close()));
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
  let outcome = held;
  for (let person = 1; outcome.status === "pending"; person++) {
    const action = await gate.get(held.actionId);
    if (person > mostVotes(action)) break;
    outcome = await gate.approve(held.actionId, nextVoter(action, `crash-test-approver-${person}`));
  }
  return outcome;
}
