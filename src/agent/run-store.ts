import { Collection } from "../core/collection.js";
import type { EntryChange } from "../core/step.js";
import type { Entries, EntryUpdate } from "../store/entries.js";
import { CountersignError } from "../util/errors.js";
import { newActionId } from "../util/ids.js";
import { clip } from "../util/text.js";
import {
  eraseRun,
  hasEnded,
  INTERRUPTED,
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
const placeOf = (step: number): string => String(step).padStart(10, "0");

/** One process's lease on a run. */
export interface RunLease {
  runId: string;
  holder: string;
  leaseMs: number;
  ancestors?: string[];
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

/** Gives the run of this id, which it first creates if it is missing and there is a setup. */
export function createRunOnce(
  entries: Entries,
  run: RunRecord,
  setup: RunSetup | undefined,
): Promise<{ run: RunRecord; setup: RunSetup } | undefined> {
  const { id } = run;
  return entries.update([RUNS.key(id), SETUPS.key(id)], (loaded) => {
    const stored = RUNS.read(loaded, id);
    if (!stored) return { value: setup && { run, setup }, writes: setup && saving(run, [SETUPS.put(id, setup)]) };
    const storedSetup = SETUPS.read(loaded, id);
    if (!storedSetup) throw new CountersignError("invalid_usage", `Run ${id} was pruned, so it cannot be resumed.`);
    return { value: { run: checked(id, stored), setup: storedSetup } };
  });
}

/** Adds the user's message to a run that is done, and so makes it one that can be resumed. False for any other run. */
export function addFollowUp(entries: Entries, { id, steps }: RunRecord, followUp: string): Promise<boolean> {
  const [turns, place] = [turnsIn(id), placeOf(steps)];
  return entries.update([RUNS.key(id), turns.key(place)], (loaded, now) => {
    const run = checked(id, RUNS.read(loaded, id));
    const turn = turns.read(loaded, place);
    if (run.stop?.status !== "done" || run.steps !== steps || !turn) return { value: false };
    const reopened = { ...run, stop: INTERRUPTED, updatedAt: now };
    return { value: true, writes: saving(reopened, [turns.put(place, { ...turn, followUp })]) };
  });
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
  { runId, holder, leaseMs, ancestors = [] }: RunLease,
  { turn, tokens = 0, contextTokens, stop, lazy }: Advance,
): Promise<RunRecord | undefined> {
  const text = turn ? [turnsIn(runId).put(placeOf(turn.step), turn)] : [];
  const payers = tokens > 0 ? ancestors : [];
  const keys = [runId, ...payers].map((id) => RUNS.key(id));
  const step = (loaded: ReadonlyMap<string, string>, now: number): EntryUpdate<RunRecord | undefined> => {
    const run = checked(runId, RUNS.read(loaded, runId));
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
    const charged = payers.map((id) => {
      const payer = checked(id, RUNS.read(loaded, id));
      return RUNS.put(id, { ...payer, tokens: payer.tokens + tokens });
    });
    return { value: next, writes: saving(next, [...text, ...charged]) };
  };
  return entries.update(keys, step, lazy);
}

/** Ends a run for good, unless it has so ended. Whoever holds it can write no more. */
export function endRun(entries: Entries, id: string, stop: RunStop): Promise<RunRecord> {
  return change(entries, id, (run, now) => {
    if (isFinal(run)) return { value: run };
    const ended = { ...run, stop, lease: undefined, updatedAt: now };
    return { value: ended, writes: saving(ended) };
  });
}

/**
 * Erases the prompt, turns and answer of runs that have ended. One that is running or paused is kept, and so is a
 * child for as long as its parent may need it.
 */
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
  const resumable = new Set<string>();
  const children: RunRecord[] = [];
  const prune = async (run: RunRecord, isNeeded: boolean): Promise<void> => {
    const erased = matches(run) && !isNeeded && hasEnded(run) && (dryRun || (await change(entries, run.id, erase)));
    if (matches(run)) pruned[erased ? "erased" : "kept"] += 1;
    // A run that is done may take a follow-up, whose text is masked by what its children's turns hold.
    if (!erased && !run.erased && (!isFinal(run) || run.stop?.status === "done")) resumable.add(run.id);
  };
  for await (const run of runsIn(entries)) {
    if (!run.ancestors) await prune(run, false);
    else if (matches(run)) children.push(run);
  }
  for (const child of children) await prune(child, resumable.has(child.ancestors?.[0] ?? ""));
  return pruned;
}

function change<T>(entries: Entries, id: string, step: (run: RunRecord, now: number) => EntryUpdate<T>): Promise<T> {
  return entries.update([RUNS.key(id)], (loaded, now) => step(checked(id, RUNS.read(loaded, id)), now));
}

function saving(run: RunRecord, text: EntryChange[] = []): { entries: EntryChange[] } {
  return { entries: [RUNS.put(run.id, run), ...text] };
}

/** Throws if the run is missing, or has a newer format. */
function checked(id: string, run: RunRecord | undefined): RunRecord {
  if (!run) throw noSuchRun(id);
  if (run.version === 1) return run;
  throw new CountersignError("ledger_too_new", `Run ${id} was written by a newer version of Countersign.`);
}

function noSuchRun(id: string): CountersignError {
  return new CountersignError("not_found", `The ledger has no run ${clip(JSON.stringify(id), 100)}.`);
}
