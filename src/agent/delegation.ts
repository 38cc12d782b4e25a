// A call to a sub-agent: an `accepted` action, and a child run that the parent's loop drives and then reports on.
import type { Outcome } from "../core/outcome.js";
import type { GateServices } from "../gate/index.js";
import { messageOf } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import type { LoopContext, PreparedRun } from "./loop-context.js";
import { openModel, providerOf } from "./providers/index.js";
import { childIdOf, newRun, type RunRecord, type RunSetup, type RunStop } from "./run.js";
import { createRunOnce } from "./run-store.js";
import { lackOfRoom, misuse, modelOf, narrowTools, settingsOf, strayPattern, subAgentOf } from "./setup.js";
import type { ResumeOptions, RunOptions, SubAgent } from "./types.js";

/** The child stopped without an answer. Its parent stops in the same way, so one resume takes both on. */
export class ChildStopped extends Error {
  readonly stop: RunStop;

  constructor(stop: RunStop) {
    super(stop.reason);
    this.stop = stop;
  }
}

/** Whether the delegation has started, and has no answer on record. After a kill or a long pause it is `unknown`. */
export function awaitsChild({ status, code }: Outcome): boolean {
  return status === "accepted" || code === "overdue" || code === "lease_lapsed";
}

/** Takes the child as far as it goes, and gives the delegation's outcome. It throws `ChildStopped` if there is none yet. */
export async function delegate(context: LoopContext, actionId: string, subAgent: SubAgent): Promise<Outcome> {
  const { gate, run, signal } = context;
  const by = run.record.principal.id;
  const { tool, args } = await gate.get(actionId, { reveal: true });
  const options = childOptions(context, childIdOf(actionId), subAgent);
  const draft = draftChild(context, options, { tool, task: String(args.task), subAgent });
  const error = lackOfRoom(draft.setup, draft.run.settings);
  const child = await createRunOnce(context.services.entries, draft.run, error ? undefined : draft.setup);
  if (!child) return gate.settle(actionId, { by, status: "failed", error });

  const prepared: PreparedRun = { ...child, model: await modelOf(settingsOf(child.run.settings, options), options) };
  await run.advance({ lazy: true });
  const { tokens, settings } = run.record;
  // The parent's count includes the child's, so the child may spend what is left beyond what it has spent.
  const tokenBudget = settings.tokenBudget && settings.tokenBudget - tokens + child.run.tokens;
  const { status, code, reason, text, pending } = await context.driveChild({ ...options, tokenBudget }, prepared);
  await run.advance({ lazy: true });
  if (status === "done") return gate.settle(actionId, { by, status: "executed", result: text });
  signal.throwIfAborted();
  throw new ChildStopped({ status, code, pending, reason: reason && `The sub-agent ${tool} stopped. ${reason}` });
}

/** Throws, naming the sub-agent, if one that the run is offered has a model that cannot be used. It makes no request. */
export async function requireSubAgents(
  services: GateServices,
  run: RunRecord,
  { tools }: Pick<RunSetup, "tools">,
  { apiKey }: RunOptions,
): Promise<void> {
  for (const { name } of tools) {
    const subAgent = subAgentOf(services, run, name);
    if (typeof subAgent?.model !== "string") continue;
    try {
      await openModel(subAgent.model, connectionOf(subAgent, { ...run.settings, apiKey }));
    } catch (error) {
      throw misuse(`The sub-agent ${name} cannot run. ${messageOf(error)}`);
    }
  }
}

type Connection = Pick<SubAgent, "baseUrl" | "apiKey">;

/** A child of the same provider stays on its parent's server, and a key goes only to the server that it was given for. */
function connectionOf({ model, baseUrl, apiKey }: SubAgent, parent: Connection & { model: string }): Connection {
  const isAlike = typeof model === "string" && providerOf(model) === providerOf(parent.model) && baseUrl === undefined;
  if (!isAlike) return { baseUrl, apiKey };
  if (apiKey !== undefined && parent.baseUrl !== undefined) {
    throw misuse("Its apiKey may be for its parent's server or for the provider's own. Give it a baseUrl too.");
  }
  return { baseUrl: parent.baseUrl, apiKey: apiKey ?? parent.apiKey };
}

function childOptions(context: LoopContext, resume: string, subAgent: SubAgent): ResumeOptions {
  const { gate, onHold, maxRetries, idleTimeoutMs, apiKey, signal, emit } = context;
  const parent = context.run.record.settings;
  return {
    gate,
    resume,
    model: subAgent.model,
    ...connectionOf(subAgent, { ...parent, apiKey }),
    maxSteps: parent.maxSteps,
    maxOutputTokens: parent.maxOutputTokens,
    onHold,
    maxRetries,
    idleTimeoutMs,
    signal,
    // The child's text is not the run's answer, and its retries void none of the parent's text.
    onEvent: emit && ((event) => void ((event.type === "call" || event.type === "result") && emit(event))),
  };
}

function draftChild(
  { services, run: { record: parent }, setup: parentSetup }: LoopContext,
  options: ResumeOptions,
  { tool, task, subAgent }: { tool: string; task: string; subAgent: SubAgent },
): { run: RunRecord; setup: RunSetup } {
  const { gate, principal, onBehalfOf, session } = parent;
  const ancestors = [...(parent.ancestors ?? []), parent.id];
  const { maxSteps, contextTokens } = parent.settings;
  const settings = settingsOf({ model: "", maxSteps, contextTokens }, options);
  const title = `${tool}, for ${parent.id}`;
  const id = options.resume;
  const run = newRun({ id, ancestors, gate, principal, onBehalfOf, session, settings, title }, services.now());
  const stray = strayPattern(services, run, subAgent.tools);
  if (stray) services.warn(`In the tools of the sub-agent ${tool}, ${stray}`);
  // Each level lacks the tool that started it, so delegation has no cycle, and is no deeper than there are sub-agents.
  const isListed = matcher(subAgent.tools);
  const tools = narrowTools(services, run, parentSetup.tools, (name) => name !== tool && isListed(name));
  const { context, hasPolicy, overrides } = parentSetup;
  return { run, setup: { system: subAgent.system || undefined, task, ...tools, context, hasPolicy, overrides } };
}
