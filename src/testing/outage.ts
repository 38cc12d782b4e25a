import type { Tool } from "../tools/define.js";
import type { NetworkFault } from "./moments.js";
import type { Handling, Interceptor, Relay } from "./relay.js";

/**
 * Makes one network fault happen in a relay. It finds the answer to break by counting effects before it passes each one
 * on, so it needs to know no protocol. It lasts until the attempts that it affected have ended.
 */
export class Outage implements Interceptor {
  readonly #relay: Relay;
  readonly #fault: NetworkFault;
  readonly #countEffects: () => Promise<number>;
  /** The actions whose tool is running into the fault. */
  readonly #running = new Set<string>();
  readonly #tried = new Set<string>();
  readonly #waiting: (() => void)[] = [];
  #hasBegun = false;
  #hasRefused = false;
  #failure: { error: unknown } | undefined;

  constructor(relay: Relay, fault: NetworkFault, countEffects: () => Promise<number>) {
    this.#relay = relay;
    this.#fault = fault;
    this.#countEffects = countEffects;
  }

  /** Whether the tool met the whole fault. Throws whatever `countEffects` threw inside the relay. */
  wasReached(): boolean {
    if (this.#failure) throw this.#failure.error;
    const { later, calls } = this.#fault;
    return this.#hasBegun && (this.#hasRefused || later === undefined || calls !== undefined);
  }

  onRequest(): Handling {
    const { later } = this.#fault;
    if (!this.#hasBegun || later === undefined) return "pass";
    this.#hasRefused = true;
    return later;
  }

  async onAnswer(): Promise<Handling> {
    const { answer, later, calls = 1 } = this.#fault;
    // While new requests are refused, any answer is to one that was already under way.
    if (this.#hasBegun) return later === undefined ? "pass" : answer;
    try {
      if ((await this.#countEffects()) < calls / 2 || this.#running.size === 0) return "pass";
    } catch (error) {
      this.#failure = { error };
      return "pass";
    }
    this.#hasBegun = true;
    return answer;
  }

  /** Recovery waits for the outage to end, so that it does not spend its attempts while other calls still run. */
  wrapTool(tool: Tool): Tool {
    const wrapped: Tool = {
      ...tool,
      execute: async (args, context) => {
        const { actionId, signal } = context;
        if (this.#tried.has(actionId)) {
          await this.#untilOver();
          return tool.execute(args, context);
        }
        this.#tried.add(actionId);
        if (this.#hasBegun && this.#running.size === 0) return tool.execute(args, context);
        this.#running.add(actionId);
        this.#relay.interceptor = this;
        signal.addEventListener("abort", () => void this.#leave(actionId));
        try {
          return await tool.execute(args, context);
        } finally {
          await this.#leave(actionId);
        }
      },
    };
    const reconcile = tool.reconcile?.bind(tool);
    if (!reconcile) return wrapped;
    return { ...wrapped, reconcile: (args, context) => this.#untilOver().then(() => reconcile(args, context)) };
  }

  async #untilOver(): Promise<void> {
    if (this.#running.size > 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  async #leave(actionId: string): Promise<void> {
    if (!this.#running.delete(actionId) || this.#running.size > 0) return;
    this.#relay.interceptor = undefined;
    await this.#relay.listen().catch((error: unknown) => {
      this.#failure = { error };
    });
    for (const resume of this.#waiting.splice(0)) resume();
  }
}
