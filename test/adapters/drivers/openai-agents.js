import { Agent, RunContext, Runner, RunState, setTraceProcessors, tool, Usage } from "@openai/agents";
import { currentAction, gateTools, toolForAction } from "countersign/openai-agents";
import { script, textOf } from "./model.js";

export { currentAction, gateTools, toolForAction };

// With no processor, no trace is exported even by a test that turns tracing on.
setTraceProcessors([]);

export function toolsOf(specs) {
  return specs.map(({ name, schema, execute, needsApproval, ...rest }) =>
    tool({
      ...rest,
      name,
      description: name,
      parameters: schema,
      needsApproval: typeof needsApproval === "function" ? async (_, args) => needsApproval(args) : needsApproval,
      execute: (args, runContext, details) => execute(args, { user: runContext.context?.user, signal: details.signal }),
    }),
  );
}

function itemOf({ type, callId, output, role, content }) {
  if (type === "function_call") return { call: callId };
  if (type === "function_call_result") return { result: callId, text: textOf(output.text ?? output) };
  return role === "user" ? { user: textOf(content) } : {};
}

async function turn(inputFor, { tools, calls, user, signal, tracing = false }) {
  const { next, seen } = script(calls);
  const getResponse = async ({ input }) => {
    const made = next(input.map(itemOf));
    const output = made.map(({ id, name, namespace, args }) => ({
      type: "function_call",
      callId: id,
      name,
      namespace,
      arguments: textOf(args),
    }));
    const text = {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Noted." }],
    };
    return { usage: new Usage(), output: output.length > 0 ? output : [text] };
  };
  const agent = new Agent({ name: "support", model: { getResponse }, tools });
  const restore = (state) => RunState.fromStringWithContext(agent, state, new RunContext({ user }));
  const runner = new Runner({ tracingDisabled: !tracing });
  const result = await runner.run(agent, await inputFor(restore), { context: { user }, signal });
  return { ...seen, paused: result.interruptions.length > 0, state: result.state.toString() };
}

function woken(state) {
  for (const interruption of state.getInterruptions()) state.approve(interruption);
  return state;
}

export function say({ state, text = "Refund me.", ...rest }) {
  return turn(async (restore) => {
    const message = { type: "message", role: "user", content: text };
    const earlier = state && (await restore(state));
    if (!earlier?.getInterruptions().length) return [...(earlier?.history ?? []), message];
    earlier.addInput([message]);
    return woken(earlier);
  }, rest);
}

export function wake({ state, ...rest }) {
  return turn(async (restore) => woken(await restore(state)), rest);
}
