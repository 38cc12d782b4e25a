// What the two stores' group commits share. Each runs its queued steps in order, under one commit.
import type { Decided, Needs, Snapshot, Writes } from "../core/step.js";
import type { StoreStep } from "./store.js";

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
  if (writes) target.write(writes, snapshot);
  return () => resolve(value);
}
