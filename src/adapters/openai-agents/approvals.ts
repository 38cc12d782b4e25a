// The SDK's own approvals: a tool's `needsApproval`, and what `state.approve` and `state.reject` leave in a run.
import {
  Agent,
  type Model,
  NoopTrace,
  type RunContext,
  Runner,
  RunState,
  Usage,
  withTraceContext,
} from "@openai/agents";
import { ownValue } from "../../util/json.js";
import type { ToolProxy } from "../tool-proxy.js";
import { type AnyTool, PLAIN } from "./errors.js";

/** Whether the tool's own `needsApproval` asks for a person. `input` is the call's JSON text. */
export async function asksForPerson(
  tool: AnyTool,
  input: string,
  runContext: RunContext,
  callId?: string,
): Promise<boolean> {
  if (tool.needsApproval === PLAIN.needsApproval) return false;
  try {
    return await tool.needsApproval(runContext, (await approvalInput(tool, input)) as never, callId);
  } catch {
    // The gate may yet repair arguments that failed here, and then nothing has said that no person is needed.
    return true;
  }
}

/**
 * The arguments as the SDK gives them to `needsApproval`, after the schema's transforms. Only a run can reach that
 * schema, so this makes one, with a scripted model, that pauses before the tool.
 */
async function approvalInput(tool: AnyTool, input: string): Promise<unknown> {
  let parsed: unknown = JSON.parse(input);
  // By its text, since the SDK makes a new function for each tool whose setting is a plain yes or no.
  if (String(tool.needsApproval) === String(PLAIN.needsApproval)) return parsed;
  const needsApproval = async (_: RunContext, value: unknown): Promise<boolean> => {
    parsed = value;
    return true;
  };
  const output = [{ type: "function_call", name: PLAIN.name, callId: "parse", arguments: input }];
  const model = { getResponse: async () => ({ usage: new Usage(), output }) } as unknown as Model;
  const agent = new Agent({ name: "parse", model, tools: [{ ...PLAIN, invoke: tool.invoke, needsApproval }] });
  await withTraceContext({ trace: new NoopTrace() }, () =>
    new Runner({ tracingDisabled: true }).run(agent, "", { maxTurns: 1 }),
  );
  return parsed;
}

// `isToolApproved` does not find a tool that is deferred or in a namespace.
export function wasResumed(runContext: RunContext, fullName: string, callId: string): boolean {
  const approved = ownValue(runContext.toJSON().approvals, fullName)?.approved;
  return Array.isArray(approved) ? approved.includes(callId) : approved === true;
}

export function isAlwaysRejected(runContext: RunContext, fullName: string): boolean {
  return ownValue(runContext.toJSON().approvals, fullName)?.rejected === true;
}

/** By a tool's `invoke`, which a copy in a namespace shares. */
const listeners = new WeakMap<object, (runContext: RunContext) => Promise<void>>();
let isListening = false;

/**
 * Awaits `listener` before a run goes on from a pause of the tool's agent. This wraps `Runner.run`, since the SDK calls
 * no hook of a rejected tool, does not await its events, and emits none if the run throws or pauses again.
 */
export function beforeResume({ invoke }: AnyTool, listener: (runContext: RunContext) => Promise<void>): void {
  listeners.set(invoke, listener);
  if (isListening) return;
  isListening = true;
  const { run } = Runner.prototype;
  Runner.prototype.run = async function (this: Runner, ...given: Parameters<typeof run>) {
    const [, state] = given;
    if (state instanceof RunState) {
      const tools = new Set(state.getInterruptions().flatMap(({ agent }) => agent.tools as AnyTool[]));
      for (const tool of tools) await listeners.get(tool.invoke)?.(state._context);
    }
    return run.apply(this, given);
  } as typeof run;
}

/** Cancels the held actions of this tool's calls that `state.reject` turned down. */
export async function withdrawRejected<Native>(
  runContext: RunContext,
  name: string,
  proxy: ToolProxy<Native>,
): Promise<void> {
  for (const [fullName, { rejected }] of Object.entries(runContext.toJSON().approvals)) {
    const isRejected = (callId: string): boolean =>
      Array.isArray(rejected) ? rejected.includes(callId) : rejected && !wasResumed(runContext, fullName, callId);
    const isThisTool = fullName === name || fullName.endsWith(`.${name}`);
    if (isThisTool && [rejected].flat().some(Boolean)) await proxy.named(fullName).withdrawById(isRejected);
  }
}
