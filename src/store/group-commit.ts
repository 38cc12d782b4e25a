// What the two stores' group commits share. Each runs its queued steps in order, under one commit.
import type { Decided, Needs, Snapshot, Writes } from "../core/step.js";
import type { StoreStep } from "./store.js";

/** Bounds how long one commit holds its locks and the event loop. */
export const MOST_STEPS_PER_COMMIT = 64;
/** Bounds its memory: no step joins a commit whose steps have read and written more text than this. */
export const MOST_COMMIT_SIZE = 4 * 1024 * 1024;

export interface QueuedStep {
  needs: Needs;
  step: StoreStep<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** Gives a step's caller its value or its error. Call it only once the commit is durable. */
export type Answer = () => void;

/** A step that throws writes nothing, and fails alone. An error from `write` is thrown. */
export function runStep(
  { step, resolve, reject }: QueuedStep,
  snapshot: Snapshot,
  now: number,
  target: { write(writes: Writes, snapshot: Snapshot): void },
): Answer {
  let decided: Decided<unknown>;
  try {
    decided = step(snapshot, now);
  } catch (error) {
    return () => reject(error);
  }
  const { value, writes } = decided;
  for (const part of writes?.sequence ?? (writes ? [{ writes, snapshot }] : []))
    target.write(part.writes, part.snapshot);
  return () => resolve(value);
}

/** For bulk work with a step for each item. It leaves room in every commit, so other callers never queue behind it. */
export async function inGroups<Item, T>(items: readonly Item[], run: (item: Item) => T | Promise<T>): Promise<T[]> {
  const size = MOST_STEPS_PER_COMMIT / 2;
  const results: T[] = [];
  while (results.length < items.length) {
    results.push(...(await Promise.all(items.slice(results.length, results.length + size).map(run))));
  }
  return results;
}
