import { subscribe } from "node:diagnostics_channel";
import type { ModelMessage, Tool, ToolCallPart } from "ai";
import { ownValue } from "../../util/json.js";
import { deniedCalls } from "./history.js";

type Listener = (call: ToolCallPart, messages: ModelMessage[]) => void;

interface Start {
  type?: string;
  event?: { messages?: ModelMessage[]; tools?: Record<string, Tool> };
}

/** By a tool's `execute`, which a copy of the tool shares. */
const listeners = new WeakMap<object, Listener>();
let isSubscribed = false;

/**
 * Calls `listener` when a request begins with `approved: false` for a call of the tool. AI SDK calls none of the tool's
 * hooks then, so this listens on its diagnostics channel.
 */
export function onDenial(execute: object, listener: Listener): void {
  listeners.set(execute, listener);
  if (!isSubscribed) subscribe("tracing:ai:telemetry:start", (start) => notify(start as Start));
  isSubscribed = true;
}

function notify({ type, event: { messages, tools } = {} }: Start): void {
  if ((type !== "generateText" && type !== "streamText") || !Array.isArray(messages) || !tools) return;
  for (const call of deniedCalls(messages)) {
    const execute = ownValue(tools, call.toolName)?.execute;
    if (execute) listeners.get(execute)?.(call, messages);
  }
}
