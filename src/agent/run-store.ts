import { Collection } from "../core/collection.js";
import type { EntryChange } from "../core/step.js";
import type { Entries, EntryUpdate } from "../store/entries.js";
import { CountersignError } from "../util/errors.js";
import { newActionId } from "../util/ids.js";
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
const RUNS = new Collection<RunRecord>("run/");
const TEXT = "run-text/";
const SETUPS = new Collection<RunSetup>(TEXT, "/setup");
const turnsIn = (runId: string): Collection<TurnRecord> => new Collection(`${TEXT}${runId}/turn/`);

/** One process's lease on a run. */
export interface RunLease {
  runId: string;
  holder: string;
  leaseMs: number;
}

/** What one commit adds to a run. With `stop`, the lease is given up. */
export interface Advance {
  turn?: TurnRecord;
  tokens?: number;
  /** Replaces the run's setting. */
  contextTokens?: number;
  stop?: RunStop;
  /** It can be worked out again from the actions, so it need not wait for the disk. */
  lazy?: boolean;
}

export function newRunId(now: number): string {
  return newActionId(now).replace("act_", "run_");
}

/** A run whose input was refused has no setup. */
export function createRun(entries: Entries, run: RunRecord, setup?: RunSetup): Promise<void> {
  const text = setup ? [SETUPS.put(run.id, setup)] : [];
  return entries.write([RUNS.put(run.id, run), ...text]);
}

export async function readRun(entries: Entries, id: string): Promise<{ run: RunRecord; setup: RunSetup | undefined }> {
  if (!/^run_[0-9a-z]{1,64}$/.test(id)) throw noSuchRun(id);
  return entries.update(
    [RUNS.key(id), SETUPS.key(id)],
    (loaded) => ({ value: { run: checked(id, RUNS.read(loaded, id)), setup: SETUPS.read(loaded, id) } }),
    true,
  );
}

/** Oldest first. */
export async function* runsIn(entries: Entries): AsyncGenerator<RunRecord> {
  for await (const [id, run] of entries.list(RUNS)) yield checked(id, run);
}

export async function* turnsOf(entries: Entries, id: string): AsyncGenerator<TurnRecord> {
  for await (const [, turn] of entries.list(turnsIn(id))) yield turn;
}

/** Takes the lease, unless someone holds it or `wanted` says no. Gives the run as it then stands. */
export function takeRun(
  entries: Entries,
  { runId, holder, leaseMs }: RunLease,
  wanted: (run: RunRecord) => RunRecord["settings"] | undefined,
): Promise<RunRecord> {
  return change(entries, runId, (run, now) => {
    const settings = isLeased(run, now) || isFinal(run) ? undefined : wanted(run);
    if (!settings) return { value: run };
    const taken = { ...run, settings, stop: undefined, updatedAt: now, lease: { holder, until: now + leaseMs } };
    return { value: taken, writes: saving(taken) };
  });
}

/** Renews the lease as well. Undefined, with nothing written, if the run has passed to someone else. */
export function advanceRun(
  entries: Entries,
  { runId, holder, leaseMs }: RunLease,
  { turn, tokens = 0, contextTokens, stop, lazy }: Advance,
): Promise<RunRecord | undefined> {
  const text = turn ? [turnsIn(runId).put(String(turn.step).padStart(10, "0"), turn)] : [];
  const step = (run: RunRecord, now: number): EntryUpdate<RunRecord | undefined> => {
    if (run.lease?.holder !== holder) return { value: undefined };
    const lease = stop ? undefined : { holder, until: now + leaseMs };
    const settings = { ...run.settings, contextTokens: contextTokens ?? run.settings.contextTokens };
    const next = {
      ...run,
      settings,
      steps: turn?.step ?? run.steps,
      tokens: run.tokens + tokens,
      updatedAt: now,
      stop,
      lease,
    };
    return { value: next, writes: saving(next, text) };
  };
  return change(entries, runId, step, lazy);
}

/** Ends a run for good, unless it has so ended. Whoever holds it can write no more. */
export function endRun(entries: Entries, id: string, stop: RunStop): Promise<RunRecord> {
  return change(entries, id, (run, now) => {
    if (isFinal(run)) return { value: run };
    const ended = { ...run, stop, lease: undefined, updatedAt: now };
    return { value: ended, writes: saving(ended) };
  });
}

/** Erases the prompt, turns and answer of runs that have ended. One that is running or paused is kept. */
export async function pruneRuns(
  entries: Entries,
  { session, tenant, cutOff, dryRun }: { session?: string; tenant?: string; cutOff: number; dryRun?: boolean },
): Promise<{ erased: number; kept: number }> {
  const matches = (run: RunRecord): boolean =>
    !run.erased &&
    run.updatedAt < cutOff &&
    (session === undefined || run.session === session) &&
    (tenant === undefined || run.principal.tenant === tenant);
  const erase = (run: RunRecord): EntryUpdate<boolean> =>
    matches(run) && hasEnded(run)
      ? { value: true, writes: { ...saving(eraseRun(run)), dropEntries: [`${TEXT}${run.id}/`] } }
      : { value: false };

  const pruned = { erased: 0, kept: 0 };
  for await (const run of runsIn(entries)) {
    if (!matches(run)) continue;
    const erased = hasEnded(run) && (dryRun || (await change(entries, run.id, erase)));
    pruned[erased ? "erased" : "kept"] += 1;
  }
  return pruned;
}

function change<T>(
  entries: Entries,
  id: string,
  step: (run: RunRecord, now: number) => EntryUpdate<T>,
  lazy?: boolean,
): Promise<T> {
  return entries.update([RUNS.key(id)], (loaded, now) => step(checked(id, RUNS.read(loaded, id)), now), lazy);
}

function saving(run: RunRecord, text: EntryChange[] = []): { entries: EntryChange[] } {
  return { entries: [RUNS.put(run.id, run), ...text] };
}

function checked(id: string, run: RunRecord | undefined): RunRecord {
  if (!run) throw noSuchRun(id);
  if (run.version === 1) return run;
  throw new CountersignError("ledger_too_new", `Run ${id} was written by a newer version of Countersign.`);
}

function noSuchRun(id: string): CountersignError {
  return new CountersignError("not_found", `The ledger has no run ${clip(JSON.stringify(id), 100)}.`);
}
