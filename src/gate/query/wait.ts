import { clearTimeout, setTimeout } from "node:timers";
import type { ActionRecord } from "../../core/action.js";
import type { Status } from "../../core/lifecycle.js";
import type { Context } from "../context.js";
import { current } from "../maintain/sweep.js";

/** How soon a change by another process is noticed. */
const POLL_MS = 100;

export interface Patience {
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The action once `waiting` no longer holds for its status, or as it stands when the time is up. */
export async function waitWhile(
  context: Context,
  seen: ActionRecord,
  waiting: (status: Status) => boolean,
  { timeoutMs = Infinity, signal }: Patience = {},
): Promise<ActionRecord> {
  if (!waiting(seen.state.status)) return seen;
  const deadline = performance.now() + timeoutMs;
  let wake = (): void => {};
  const onChange = (): void => wake();
  const unwatch = context.ledger.watch(seen.state.id, onChange);
  signal?.addEventListener("abort", onChange);
  try {
    for (;;) {
      signal?.throwIfAborted();
      // Set up before the read, so that a change during the read is not missed.
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const action = await current(context, await context.ledger.find(seen.state.id));
      const left = deadline - performance.now();
      if (!waiting(action.state.status) || left <= 0) return action;
      const timer = setTimeout(onChange, Math.min(left, POLL_MS));
      await woken;
      clearTimeout(timer);
    }
  } finally {
    unwatch();
    signal?.removeEventListener("abort", onChange);
  }
}
