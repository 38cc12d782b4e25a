import type { Decided, Writes } from "../core/step.js";
import { newActionId } from "../gate/ids.js";
import { pruneScope } from "../gate/maintain/prune-scope.js";
import type { Pruned, PruneOptions } from "../gate/types.js";
import { entriesUnder, type Store } from "../store/store.js";
import { CountersignError } from "../util/errors.js";
import { clip } from "../util/text.js";
import {
  eraseRun,
  hasEnded,
  isFinal,
  isLeased,
  type RunRecord,
  type RunSetup,
  type RunStop,
  type TurnRecord,
} from "./run.js";

// A run is one small entry, which is also its lock. Its text is under another prefix, so that a list never reads it.
const RUNS = "run/";
const runKey = (id: string): string => RUNS + id;
const textPrefix = (id: string): string => `run-text/${id}/`;
const setupKey = (id: string): string => `${textPrefix(id)}setup`;
const turnPrefix = (id: string): string => `${textPrefix(id)}turn/`;
const turnKey = (id: string, step: number): string => turnPrefix(id) + String(step).padStart(10, "0");

/** One process's right to advance a run. */
export interface Tenure {
  runId: string;
  holder: string;
  leaseMs: number;
}

/** What one commit adds to a run. With `stop`, the lease is given up. */
export interface Advance {
  turn?: TurnRecord;
  tokens?: number;
  stop?: RunStop;
  /** It can be worked out again from the actions, so it need not wait for the disk. */
  lazy?: boolean;
}

export function newRunId(now: number): string {
  return newActionId(now).replace("act_", "run_");
}

/** A run whose input was refused has no setup. */
export function createRun(store: Store, run: RunRecord, setup?: RunSetup): Promise<void> {
  const text = setup ? [{ key: setupKey(run.id), text: JSON.stringify(setup) }] : [];
  return store.transact({ entries: [runKey(run.id)] }, () => ({ value: undefined, writes: saving(run, text) }));
}

export async function readRun(store: Store, id: string): Promise<{ run: RunRecord; setup: RunSetup | undefined }> {
  if (!/^run_[0-9a-z]{1,64}$/.test(id)) throw noSuchRun(id);
  return store.transact({ entries: [runKey(id), setupKey(id)], lazy: true }, ({ entries }) => {
    const setup = entries.get(setupKey(id));
    return { value: { run: parseRun(id, entries.get(runKey(id))), setup: setup && JSON.parse(setup) } };
  });
}

/** Oldest first. */
export async function* runsIn(store: Store): AsyncGenerator<RunRecord> {
  for await (const { key, text } of entriesUnder(store, RUNS)) yield parseRun(key.slice(RUNS.length), text);
}

export async function* turnsOf(store: Store, id: string): AsyncGenerator<TurnRecord> {
  for await (const { text } of entriesUnder(store, turnPrefix(id))) yield JSON.parse(text);
}

/** Takes the lease, unless someone holds it or `wanted` says no. Gives the run as it then stands. */
export function takeRun(
  store: Store,
  { runId, holder, leaseMs }: Tenure,
  wanted: (run: RunRecord) => RunRecord["settings"] | undefined,
): Promise<RunRecord> {
  return change(store, runId, (run, now) => {
    const settings = isLeased(run, now) || isFinal(run) ? undefined : wanted(run);
    if (!settings) return { value: run };
    const taken = { ...run, settings, stop: undefined, updatedAt: now, lease: { holder, until: now + leaseMs } };
    return { value: taken, writes: saving(taken) };
  });
}

/** Renews the lease as well. Undefined, with nothing written, if the run has passed to someone else. */
export function advanceRun(
  store: Store,
  { runId, holder, leaseMs }: Tenure,
  { turn, tokens = 0, stop, lazy }: Advance,
): Promise<RunRecord | undefined> {
  const text = turn ? [{ key: turnKey(runId, turn.step), text: JSON.stringify(turn) }] : [];
  const step = (run: RunRecord, now: number): Decided<RunRecord | undefined> => {
    if (run.lease?.holder !== holder) return { value: undefined };
    const lease = stop ? undefined : { holder, until: now + leaseMs };
    const next = { ...run, steps: turn?.step ?? run.steps, tokens: run.tokens + tokens, updatedAt: now, stop, lease };
    return { value: next, writes: saving(next, text) };
  };
  return change(store, runId, step, lazy);
}

/** Ends a run for good, unless it has so ended. Whoever holds it can write no more. */
export function endRun(store: Store, id: string, stop: RunStop): Promise<RunRecord> {
  return change(store, id, (run, now) => {
    if (isFinal(run)) return { value: run };
    const ended = { ...run, stop, lease: undefined, updatedAt: now };
    return { value: ended, writes: saving(ended) };
  });
}

/** Erases the prompt, turns and answer of runs that have ended. One that is running or paused is kept. */
export async function pruneRuns(store: Store, options: Omit<PruneOptions, "by">): Promise<Pruned> {
  const { session, tenant, cutOff } = pruneScope(options);
  const matches = (run: RunRecord): boolean =>
    !run.erased &&
    run.updatedAt < cutOff &&
    (session === undefined || run.session === session) &&
    (tenant === undefined || run.principal.tenant === tenant);
  const erase = (run: RunRecord): Decided<boolean> =>
    matches(run) && hasEnded(run)
      ? { value: true, writes: { ...saving(eraseRun(run)), dropEntries: [textPrefix(run.id)] } }
      : { value: false };

  const pruned = { erased: 0, kept: 0 };
  for await (const run of runsIn(store)) {
    if (!matches(run)) continue;
    const erased = hasEnded(run) && (options.dryRun || (await change(store, run.id, erase)));
    pruned[erased ? "erased" : "kept"] += 1;
  }
  return pruned;
}

function change<T>(
  store: Store,
  id: string,
  step: (run: RunRecord, now: number) => Decided<T>,
  lazy?: boolean,
): Promise<T> {
  return store.transact({ entries: [runKey(id)], lazy }, ({ entries }, now) =>
    step(parseRun(id, entries.get(runKey(id))), now),
  );
}

function saving(run: RunRecord, text: NonNullable<Writes["entries"]> = []): Writes {
  return { entries: [{ key: runKey(run.id), text: JSON.stringify(run) }, ...text] };
}

function parseRun(id: string, text: string | undefined): RunRecord {
  if (text === undefined) throw noSuchRun(id);
  const run: RunRecord = JSON.parse(text);
  if (run.version === 1) return run;
  throw new CountersignError("ledger_too_new", `Run ${id} was written by a newer version of Countersign.`);
}

function noSuchRun(id: string): CountersignError {
  return new CountersignError("not_found", `The ledger has no run ${clip(JSON.stringify(id), 100)}.`);
}
