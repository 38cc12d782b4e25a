import { AsyncLocalStorage } from "node:async_hooks";
import type { Principal } from "../core/action.js";
import type { Sender } from "./request-watch.js";

/** For whom a tool is running. */
export interface Caller {
  session: string;
  principal: Principal;
  onBehalfOf?: string;
}

/** What a tool's async context holds. */
interface Attempt {
  sender?: Sender;
  /** Absent once the tool has returned, since a context that lives on belongs to something shared, such as a queue. */
  caller?: Caller;
}

interface Callers {
  isTracked: boolean;
  readers: (() => Caller | undefined)[];
}

const context = new AsyncLocalStorage<Attempt>();
let users = 0;

// The gate and the agent loop may come from two copies of the package.
const CALLERS = Symbol.for("countersign.callers");
const shared = globalThis as { [CALLERS]?: Callers };
shared[CALLERS] ??= { isTracked: false, readers: [] };
const callers = shared[CALLERS];
callers.readers.push(() => context.getStore()?.caller);

/** Keeps the context tracked until the result is called. On Node 20, tracking slows every promise of the process. */
export function retainContext(): () => void {
  users += 1;
  return () => {
    if (--users === 0) context.disable();
  };
}

export function currentSender(): Sender | undefined {
  return context.getStore()?.sender;
}

/** The caller of the tool that is running here, if one is. */
export function currentCaller(): Caller | undefined {
  return callers.readers.map((read) => read()).find(Boolean);
}

/** From now on a read has a caller too. A watched write always has, since its context is tracked anyway. */
export function trackCallers(): void {
  callers.isTracked = true;
}

/** Calls a tool so that `currentCaller` works inside it. With `own`, the requests that it sends are that sender's. */
export function runAsCaller(
  { session, principal, onBehalfOf }: Caller,
  own: Sender | undefined,
  call: () => unknown,
): unknown {
  const sender = own ?? currentSender();
  if (!sender?.watch && !callers.isTracked) return call();
  const attempt: Attempt = { sender, caller: { session, principal, onBehalfOf } };
  // A tool may go on past its timeout, when the watch has stopped.
  const release = callers.isTracked ? retainContext() : undefined;
  return context.run(attempt, async () => {
    try {
      // A query builder sends nothing until it is awaited, so that must happen inside the context too.
      return await call();
    } finally {
      attempt.caller = undefined;
      if (own) own.hasReturned = true;
      release?.();
    }
  });
}

/** For a door that runs a tool in another async context: call the result there, and it is still the same attempt. */
export function carryWatch(): <T>(call: () => T) => T {
  const attempt = context.getStore();
  // Entering a context turns tracking on, and once the attempt is over nothing would turn it off.
  return (call) =>
    attempt && users > 0 && (attempt.sender?.watch || attempt.caller) ? context.run(attempt, call) : call();
}
