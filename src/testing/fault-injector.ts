import type { Needs } from "../core/step.js";
import type { Store, StoreStep } from "../store/store.js";
import type { Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import type { Fault, FaultKind, Point } from "./moments.js";

/** A simulated process. Once it has crashed, it reaches neither its ledger nor the outside world. */
export interface Host {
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
export class FaultInjector {
  /** What a failed commit throws. */
  readonly storeFault = new CountersignError("store_failed", "The crash test failed this commit.");
  readonly #faults: Fault[];
  #lateRequest: (() => unknown) | undefined;
  #thaw: (() => void) | undefined;

  constructor(faults: readonly Fault[]) {
    this.#faults = [...faults];
  }

  get hasInjectedAll(): boolean {
    return this.#faults.length === 0;
  }

  /** The process that sent it has crashed or given up, so its result is ignored. */
  async deliverLateRequest(): Promise<void> {
    const request = this.#lateRequest;
    this.#lateRequest = undefined;
    await (async () => request?.())().catch(() => {});
  }

  thaw(): void {
    this.#thaw?.();
  }

  wrapTool(tool: Tool, host: Host): Tool {
    // A dead process throws here instead of hanging, which would leave the timer of the tool's timeout running.
    const connectionLost = Object.assign(new Error("The crash test cut the connection."), { code: "ECONNRESET" });
    const pass = (point: Point): Promise<void> => this.#inject(this.#take(point), host, connectionLost);
    const wrapped: Tool = {
      ...tool,
      execute: async (args, context) => {
        const kind = this.#take("before_call");
        if (kind?.startsWith("late")) this.#lateRequest = () => tool.execute(args, context);
        await this.#inject(kind, host, connectionLost);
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

  wrapStore(store: Store, host: Host): Store {
    const transact = <T>(needs: Needs, step: StoreStep<T>): Promise<T> =>
      this.#transact(store, host, needs, step).catch((error: unknown) =>
        host.state === "crashed" ? never() : Promise.reject(error),
      );
    return new Proxy(store, {
      get(_, name: keyof Store) {
        if (host.state === "crashed" && name !== "now") return never;
        return name === "transact" ? transact : store[name]?.bind(store);
      },
    });
  }

  async #transact<T>(store: Store, host: Host, needs: Needs, step: StoreStep<T>): Promise<T> {
    let points: [before: Point, after: Point] | undefined;
    // The store may run a step again, and its fault must not be used up by a run that does not count.
    let fault: FaultKind | undefined;
    const value = await store.transact(needs, (snapshot, now) => {
      const decided = step(snapshot, now);
      points = decided.writes?.events && COMMIT_POINTS[decided.writes.action?.state.status ?? ""];
      fault ??= points && this.#take(points[0]);
      this.#throwIfFaulty(fault, host, this.storeFault);
      return decided;
    });
    await this.#inject(points && this.#take(points[1]), host, this.storeFault);
    return value;
  }

  #take(point: Point): FaultKind | undefined {
    return this.#faults[0]?.[0] === point ? this.#faults.shift()?.[1] : undefined;
  }

  async #inject(kind: FaultKind | undefined, host: Host, error: Error): Promise<void> {
    if (kind !== "freeze") return this.#throwIfFaulty(kind, host, error);
    await new Promise<void>((resolve) => {
      this.#thaw = resolve;
      halt(host, "frozen");
    });
  }

  #throwIfFaulty(kind: FaultKind | undefined, host: Host, error: Error): void {
    if (kind?.endsWith("crash")) halt(host, "crashed");
    if (kind || host.state === "crashed") throw error;
  }
}

function halt(host: Host, state: Host["state"]): void {
  host.state = state;
  host.onHalt();
}
