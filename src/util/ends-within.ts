import { clearTimeout, setTimeout } from "node:timers";
import { LONGEST_TIMER_MS } from "./duration.js";

/** Waits for the work, but no longer than this, and leaves no timer behind. Rejects if the work does so in time. */
export async function endsWithin(work: PromiseLike<unknown>, timeoutMs: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise<false>((resolve) => {
    if (timeoutMs <= LONGEST_TIMER_MS) timer = setTimeout(resolve, Math.max(timeoutMs, 0), false);
  });
  try {
    return await Promise.race([work.then(() => true), timeUp]);
  } finally {
    clearTimeout(timer);
  }
}
