import { basename, dirname } from "node:path";
import { LRUCache } from "lru-cache";
import { DEFAULT_LEASE_MS } from "../core/action.js";
import { type LoadedPolicy, loadPolicyOrDefault } from "../policy/load.js";
import { DATA_FOLDER, ignoreInGit } from "../policy/project.js";
import { openStore } from "../store/open.js";
import type { Store } from "../store/store.js";
import { isPool } from "../store/url.js";
import type { AnyTool } from "../tools/define.js";
import { Registry } from "../tools/registry.js";
import { MINUTE } from "../util/duration.js";
import { environmentHider } from "../util/environment.js";
import { CountersignError, messageOf } from "../util/errors.js";
import { isFileStore } from "../util/location.js";
import { parseInput } from "../util/problems.js";
import type { Context } from "./context.js";
import { buildGate } from "./gate.js";
import { inputs } from "./inputs.js";
import { processUptime, type Uptime } from "./ledger/clock-watch.js";
import { Ledger } from "./ledger/ledger.js";
import { chooseLedgerToUse } from "./ledger/location.js";
import { addJobs } from "./maintain/background.js";
import { Backlog } from "./maintain/backlog.js";
import { Jobs } from "./maintain/jobs.js";
import { Leases } from "./maintain/leases.js";
import { watchPolicy } from "./maintain/reload.js";
import { redateAll, settleAllOverdue } from "./maintain/sweep.js";
import { Listeners } from "./query/listeners.js";
import { addTools, applicationResolver, declareTools } from "./tools.js";
import type { ResultsOf, TypedGate } from "./typed.js";
import type { Gate, GateOptions } from "./types.js";
import { Work } from "./work.js";

/** Opens a gate, which never keeps a process alive. A bad policy, tool or ledger throws, and no gate opens. */
export function createGate<const Tools extends readonly AnyTool[] = []>(
  options?: GateOptions & { tools?: Tools | undefined },
): Promise<TypedGate<ResultsOf<Tools>>>;
export async function createGate(options: GateOptions = {}): Promise<Gate> {
  parseInput(inputs.options, options, "createGate");
  if (options.background === false && options.watchPolicy) {
    const why = "watchPolicy needs a timer, which background: false rules out. Call gate.reload instead.";
    throw new CountersignError("invalid_usage", `createGate: ${why}`);
  }
  return openGate(await loadPolicyOrDefault(options.policy), options);
}

/** What the package's own doors and test tools replace. */
export interface Seams {
  /** Stands between the gate and its store. */
  wrapStore?(store: Store): Store;
  /** The ledger is left as it is. What is overdue is settled only in memory, and no limit can be applied. */
  readOnly?: boolean;
  /** False leaves all upkeep to `recover`, so that nothing happens on a timer. `leases` only renews its own. */
  upkeep?: boolean | "leases";
  /** False switches `spotCheck` off, so that the same calls always get the same verdicts. */
  spotChecks?: boolean;
  /** For a scratch gate: the real ledger, which no path argument may reach there either. It adds its own tools. */
  standsInFor?: string;
  /** What shows a jump of the clock. A gate with a `clock` of its own has none by default. */
  uptime?: Uptime;
}

/** For the package's own doors. `store: ""` is a scratch ledger. */
export async function openGate(
  loaded: LoadedPolicy,
  options: Omit<GateOptions, "policy">,
  {
    wrapStore = (store) => store,
    readOnly = false,
    upkeep = options.background === false ? "leases" : true,
    spotChecks = true,
    standsInFor,
    uptime = options.clock ? undefined : processUptime,
  }: Seams = {},
): Promise<Gate> {
  const { policy, ...source } = loaded;
  const store = isPool(options.store) ? options.store : await chooseLedgerToUse(loaded, options.store);
  // Like a URL, a pool has no file to guard.
  const location = isPool(store) ? "postgres://" : store;
  const { tools = [], clock, leaseMs = DEFAULT_LEASE_MS, resolveTool, onWarning = emitWarning } = options;
  const { background = true } = options;
  const warn = (words: string): void => {
    const message = environmentHider().hide(words);
    try {
      onWarning(message);
    } catch {
      emitWarning(message);
    }
  };
  const setup = { policy, source, location: standsInFor ?? location, tools: new Registry(), warn };
  addTools(setup, tools, {});
  if (standsInFor === undefined) declareTools(setup);

  const opened = await openStore(store, clock && (() => Math.floor(clock.now())), warn, { readOnly });
  const ledger = new Ledger(wrapStore(opened), { uptime, background });
  if (isFileStore(location) && basename(dirname(location)) === DATA_FOLDER) ignoreInGit(dirname(location));
  const work = new Work();
  const told = new LRUCache<string, true>({ maxSize: 1024 * 1024, ttl: 10 * MINUTE });
  const warnOnce = (fault: unknown): void => {
    const message = messageOf(fault);
    if (!work.closing && !told.has(message)) warn(message);
    told.set(message, true, { size: message.length + 1 });
  };
  const context: Context = {
    ...setup,
    ledger,
    resolvers: resolveTool ? [applicationResolver(resolveTool)] : [],
    work,
    warnOnce,
    jobs: new Jobs(warnOnce, background),
    leases: new Leases(),
    backlog: new Backlog(),
    listeners: new Listeners(),
    leaseMs,
    background,
    claimUntil: Infinity,
    spotChecks,
  };
  try {
    // Without background work, each call settles what it reads, and no limit may be left to fill between calls.
    if (!background) await ledger.meters.ensure(policy);
    else if (tools.length > 0) {
      await redateAll(context);
      await settleAllOverdue(context);
      if (!readOnly) await ledger.meters.open(policy);
    }
  } catch (error) {
    await ledger.store.close();
    throw error;
  }
  addJobs(context, upkeep);
  if (options.watchPolicy) watchPolicy(context);
  return buildGate(context);
}

/** Where a warning goes when there is no `onWarning`. */
export function emitWarning(message: string): void {
  process.emitWarning(message, "CountersignWarning");
}
