import { clearTimeout, setTimeout } from "node:timers";
import { gateClosed } from "../util/errors.js";

/** What a gate has under way, so that `close` can wait for it. */
export class Work {
  /** From the start of `close`: no new call or background job begins. */
  closing = false;
  /** From the end of `close`: the ledger is gone. */
  closed = false;
  #underWay = 0;
  #onIdle: (() => void) | undefined;
  readonly #byAction = new Map<string, Promise<unknown>>();

  requireOpen(): void {
    if (this.closing) throw gateClosed();
  }

  async track<T>(job: () => Promise<T>): Promise<T> {
    this.#underWay += 1;
    try {
      return await job();
    } finally {
      this.#underWay -= 1;
      if (this.#underWay === 0) this.#onIdle?.();
    }
  }

  /** Starts the job, or joins the one that this gate already has for that action. */
  share<T>(actionId: string, job: () => Promise<T>): Promise<T> {
    const shared = this.#byAction.get(actionId) ?? this.track(job).finally(() => this.#byAction.delete(actionId));
    this.#byAction.set(actionId, shared);
    return shared as Promise<T>;
  }

  jobFor(actionId: string): Promise<unknown> | undefined {
    return this.#byAction.get(actionId);
  }

  /** Refuses new work, and resolves when the rest has ended or the time is up. */
  async finish(timeoutMs: number): Promise<void> {
    this.closing = true;
    if (this.#underWay === 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.#onIdle = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
