import { subscribe } from "node:diagnostics_channel";
import type { ModelMessage, Tool } from "ai";
import { ownValue } from "../../util/json.js";
import { type Denial, denialsIn } from "./history.js";

type Listener = (denial: Denial, messages: ModelMessage[]) => void;

interface Start {
  type?: string;
  event?: { messages?: ModelMessage[]; tools?: Record<string, Tool> };
}

/** By a tool's `execute`, which a copy of the tool shares. */
const listeners = new WeakMap<object, Listener>();
let isSubscribed = false;

/**
 * Calls `listener` when a request's history has `approved: false` for a call of the tool. AI SDK calls none of the
 * tool's hooks then, so this listens on its diagnostics channel.
 */
export function onDenial(execute: object, listener: Listener): void {
  listeners.set(execute, listener);
  if (!isSubscribed) subscribe("tracing:ai:telemetry:start", (start) => notify(start as Start));
  isSubscribed = true;
}

function notify({ type, event: { messages, tools } = {} }: Start): void {
  if ((type !== "generateText" && type !== "streamText") || !Array.isArray(messages) || !tools) return;
  for (const denial of denialsIn(messages)) {
    const execute = ownValue(tools, denial.call.toolName)?.execute;
    if (execute) listeners.get(execute)?.(denial, messages);
  }
}
