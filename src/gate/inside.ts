import { CountersignError } from "../util/errors.js";
import type { Context } from "./context.js";
import type { Gate } from "./types.js";

// Registered, so that it is the same symbol where a loader has made a second copy of this file.
export const INSIDE = Symbol.for("countersign.gate");

/**
 * For the package's own doors, which keep tokens, runs and deliveries in the ledger and read the policy. They never
 * change an action through it. `policy` is replaced at each reload, so read it when it is needed.
 */
export function insideOf(gate: Gate): Context {
  const context = (gate as { [INSIDE]?: Context } | undefined)?.[INSIDE];
  if (context) return context;
  throw new CountersignError("invalid_usage", "This takes a gate from createGate.");
}

/** Once `signal` aborts, the gate starts no tool, even for a call that it has already taken. All else goes on. */
export function stopClaimingOn(signal: AbortSignal, gate: Gate): void {
  const stop = (): void => {
    insideOf(gate).ledger.mayClaim = false;
  };
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
}
