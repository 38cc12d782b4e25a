import type { Needs } from "../core/step.js";
import type { Store, StoreStep } from "../store/store.js";
import type { Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import type { Fault, Mishap, Point } from "./moments.js";

/** One stand-in for a process. Once it has crashed, it reaches neither its ledger nor the outside world. */
export interface Life {
  state: "alive" | "frozen" | "crashed";
  /** Called when it crashes or freezes. */
  onHalt(): void;
}

const COMMIT_POINTS: Record<string, [before: Point, after: Point] | undefined> = {
  running: ["before_claim", "after_claim"],
  executed: ["before_record", "after_record"],
};

const never = (): Promise<never> => new Promise(() => {});

/** Stands between gates and their store and tool, and makes one moment's faults happen. */
export class Saboteur {
  /** What a failed commit throws. */
  readonly storeFault = new CountersignError("store_failed", "The crash test failed this commit.");
  readonly #faults: Fault[];
  #lateRequest: (() => unknown) | undefined;
  #thaw: (() => void) | undefined;

  constructor(faults: readonly Fault[]) {
    this.#faults = [...faults];
  }

  get hasStruckAll(): boolean {
    return this.#faults.length === 0;
  }

  /** Its sender is gone, so nobody hears how it ends. */
  async deliverLateRequest(): Promise<void> {
    const request = this.#lateRequest;
    this.#lateRequest = undefined;
    await (async () => request?.())().catch(() => {});
  }

  thaw(): void {
    this.#thaw?.();
  }

  wrapTool(tool: Tool, life: Life): Tool {
    // A dead process throws here instead of hanging, which would leave the timer of the tool's timeout running.
    const connectionLost = Object.assign(new Error("The crash test cut the connection."), { code: "ECONNRESET" });
    const pass = (point: Point): Promise<void> => this.#suffer(this.#take(point), life, connectionLost);
    const wrapped: Tool = {
      ...tool,
      execute: async (args, context) => {
        const mishap = this.#take("before_call");
        if (mishap?.startsWith("late")) this.#lateRequest = () => tool.execute(args, context);
        await this.#suffer(mishap, life, connectionLost);
        const result = await tool.execute(args, context);
        await pass("after_effect");
        return result;
      },
    };
    const reconcile = tool.reconcile?.bind(tool);
    if (!reconcile) return wrapped;
    return {
      ...wrapped,
      async reconcile(args, context) {
        const found = await reconcile(args, context);
        await pass("after_reconcile");
        return found;
      },
    };
  }

  wrapStore(store: Store, life: Life): Store {
    const transact = <T>(needs: Needs, step: StoreStep<T>): Promise<T> =>
      this.#transact(store, life, needs, step).catch((error: unknown) =>
        life.state === "crashed" ? never() : Promise.reject(error),
      );
    return new Proxy(store, {
      get(_, name: keyof Store) {
        if (life.state === "crashed" && name !== "now") return never;
        return name === "transact" ? transact : store[name]?.bind(store);
      },
    });
  }

  async #transact<T>(store: Store, life: Life, needs: Needs, step: StoreStep<T>): Promise<T> {
    let points: [before: Point, after: Point] | undefined;
    const value = await store.transact(needs, (snapshot, now) => {
      const decided = step(snapshot, now);
      points = decided.writes?.events && COMMIT_POINTS[decided.writes.action?.state.status ?? ""];
      this.#strike(points && this.#take(points[0]), life, this.storeFault);
      return decided;
    });
    await this.#suffer(points && this.#take(points[1]), life, this.storeFault);
    return value;
  }

  #take(point: Point): Mishap | undefined {
    return this.#faults[0]?.[0] === point ? this.#faults.shift()?.[1] : undefined;
  }

  async #suffer(mishap: Mishap | undefined, life: Life, error: Error): Promise<void> {
    if (mishap !== "freeze") return this.#strike(mishap, life, error);
    await new Promise<void>((resolve) => {
      this.#thaw = resolve;
      halt(life, "frozen");
    });
  }

  #strike(mishap: Mishap | undefined, life: Life, error: Error): void {
    if (mishap?.endsWith("crash")) halt(life, "crashed");
    if (mishap || life.state === "crashed") throw error;
  }
}

function halt(life: Life, state: Life["state"]): void {
  life.state = state;
  life.onHalt();
}
