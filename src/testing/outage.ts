import type { Tool } from "../tools/define.js";
import type { NetworkFault } from "./moments.js";
import type { Interceptor, Relay } from "./relay.js";

/**
 * Wraps a tool so that it meets one network fault in a relay. The answer to break is found by counting effects before
 * each one is passed on, so any protocol will do. The outage lasts until the attempts that it affected have ended.
 */
export function withOutage(
  tool: Tool,
  relay: Relay,
  { answer, later, calls }: NetworkFault,
  countEffects: () => Promise<number>,
): { tool: Tool; wasReached(): boolean } {
  /** The actions whose tool is running into the fault. */
  const running = new Set<string>();
  const tried = new Set<string>();
  const waiting: (() => void)[] = [];
  let hasBegun = false;
  let hasRefused = false;
  let failure: { error: unknown } | undefined;

  const interceptor: Interceptor = {
    onRequest() {
      if (!hasBegun || later === undefined) return "pass";
      hasRefused = true;
      return later;
    },
    async onAnswer() {
      // While new requests are refused, any answer is to one that was already under way.
      if (hasBegun) return later === undefined ? "pass" : answer;
      try {
        if ((await countEffects()) < (calls ?? 1) / 2 || running.size === 0) return "pass";
      } catch (error) {
        failure = { error };
        return "pass";
      }
      hasBegun = true;
      return answer;
    },
  };

  /** Recovery waits for the outage to end, so that it does not spend its attempts while other calls still run. */
  async function untilOver(): Promise<void> {
    if (running.size > 0) await new Promise<void>((resolve) => waiting.push(resolve));
  }

  async function leave(actionId: string): Promise<void> {
    if (!running.delete(actionId) || running.size > 0) return;
    relay.interceptor = undefined;
    await relay.listen().catch((error: unknown) => {
      failure = { error };
    });
    for (const resume of waiting.splice(0)) resume();
  }

  const wrapped: Tool = {
    ...tool,
    async execute(args, context) {
      const { actionId, signal } = context;
      if (tried.has(actionId)) {
        await untilOver();
        return tool.execute(args, context);
      }
      tried.add(actionId);
      if (hasBegun && running.size === 0) return tool.execute(args, context);
      running.add(actionId);
      relay.interceptor = interceptor;
      signal.addEventListener("abort", () => void leave(actionId));
      try {
        return await tool.execute(args, context);
      } finally {
        await leave(actionId);
      }
    },
  };
  const reconcile = tool.reconcile?.bind(tool);
  if (reconcile) wrapped.reconcile = (args, context) => untilOver().then(() => reconcile(args, context));

  /** Whether the tool met the whole fault. Throws whatever `countEffects` threw inside the relay. */
  function wasReached(): boolean {
    if (failure) throw failure.error;
    return hasBegun && (hasRefused || later === undefined || calls !== undefined);
  }
  return { tool: wrapped, wasReached };
}
