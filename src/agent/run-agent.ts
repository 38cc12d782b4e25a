import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { completePrincipal } from "../core/principal.js";
import { type GateServices, servicesOf } from "../gate/index.js";
import { callerContext } from "../tools/context.js";
import { canonical } from "../util/digest.js";
import { SECOND } from "../util/duration.js";
import { type CountersignError, gateClosed, messageOf } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { randomHex } from "../util/ids.js";
import type { JsonObject } from "../util/json.js";
import { clip } from "../util/text.js";
import { currentCaller, trackCallers } from "../watch/attempt-context.js";
import { requireSubAgents } from "./delegation.js";
import { refusalOf } from "./input.js";
import { LeasedRun } from "./lease.js";
import { drive } from "./loop.js";
import type { LoopContext, PreparedRun } from "./loop-context.js";
import { checkOptions } from "./options.js";
import { providerOf } from "./providers/index.js";
import { isFinal, newRun, type RunRecord, type RunSettings, type RunSetup } from "./run.js";
import { addFollowUp, createRun, newRunId, type RunLease, readRun, takeRun } from "./run-store.js";
import { cancelHeldActions, requireOutermost, resultOf } from "./runs.js";
import { hasSecrets, Secrets } from "./secrets.js";
import { lackOfRoom, misuse, modelOf, narrowTools, scopeOf, settingsOf, strayPattern } from "./setup.js";
import type { ResumeOptions, RunOptions, RunResult, StartOptions } from "./types.js";

/** The longest that a resume waits for a process that was killed. Fencing makes a short lease safe. */
const LEASE_MS = 3 * SECOND;
const POLL_MS = 50;

trackCallers();

/** Starts a run, or resumes one, and takes it on until it is done, paused, at its limit or failed. */
export async function runAgent(options: RunOptions): Promise<RunResult> {
  checkOptions(options);
  const services = servicesOf(options.gate);
  if (services.isClosing) throw gateClosed();
  const prepared = await (options.resume === undefined ? start(services, options) : reopen(services, options));
  return "setup" in prepared ? driveWhenFree(services, options, prepared) : resultOf(prepared);
}

async function start(services: GateServices, options: StartOptions): Promise<PreparedRun | RunRecord> {
  const { entries, policy, source } = services;
  const now = services.now();
  const id = newRunId(now);
  // A run that a tool starts must meet the facts, limits and duplicates of that tool's own session.
  const parent = currentCaller();
  const { gate, system, params, onBehalfOf = parent?.onBehalfOf, session = parent?.session ?? id } = options;
  const settings = settingsOf({ model: "", maxSteps: 20, contextTokens: 100_000 }, options);
  const principal = completePrincipal(options.principal ?? parent?.principal);
  const run = newRun({ id, gate: policy.name, principal, onBehalfOf, session, settings }, now);

  const task = options.task.replace(/^\ufeff/, "");
  const reason = await refusalOf(task, options.input);
  if (reason !== undefined) {
    run.stop = { status: "failed", code: "input_refused", reason };
    await createRun(entries, run);
    return run;
  }

  const declared = gate.declarations("openai", scopeOf(run)).map((tool) => tool.function);
  const stray = options.tools && strayPattern(services, run, options.tools);
  if (stray) throw misuse(`runAgent: in tools, ${stray}`);
  const tools = options.tools ? narrowTools(services, run, declared, matcher(options.tools)) : { tools: declared };
  const overrides = source.overrides as JsonObject | undefined;
  const context = callerContext(options.context, policy.bounds, "runAgent");
  const setup = { system: system || undefined, task, ...tools, params, context, hasPolicy: source.given, overrides };
  requireRoom(setup, settings);
  const model = await modelOf(settings, options);
  await requireSubAgents(services, run, setup, options);
  if (!hasSecrets(services, scopeOf(run))) run.title = clip(task.trim(), 80);
  await createRun(entries, run, setup);
  return { run, setup, model };
}

async function reopen(services: GateServices, options: ResumeOptions): Promise<PreparedRun | RunRecord> {
  const { run, setup } = await readRun(services.entries, options.resume);
  if (run.erased) throw misuse(`Run ${run.id} was pruned, so it cannot be resumed.`);
  requireOutermost(run, "Resume");
  const message = options.message?.replace(/^\ufeff/, "");
  const notDone = (): Error => misuse(`Run ${run.id} is not done, so it cannot take a message.`);
  if (message !== undefined && run.stop?.status !== "done") throw notDone();
  if ((isFinal(run) && message === undefined) || !setup) return run;
  requireSameGate(services, run, setup);
  const settings = settingsOf(run.settings, options);
  if (providerOf(settings.model) !== providerOf(run.settings.model)) {
    throw misuse(`Run ${run.id} was begun with ${run.settings.model}, whose turns ${settings.model} cannot read.`);
  }
  const model = await modelOf(settings, options);
  const reason = message === undefined ? undefined : await refusalOf(message, options.input);
  if (reason !== undefined) return { ...run, stop: { status: "failed", code: "input_refused", reason } };
  requireRoom({ ...setup, task: setup.task + (message ?? "") }, settings);
  if (message !== undefined && !(await addFollowUp(services.entries, run, message))) throw notDone();
  return { run, setup, model };
}

/** Drives the run whenever it is free, until it has stopped here or in the process that had it. */
async function driveWhenFree(
  services: GateServices,
  options: RunOptions,
  { run, setup, model }: PreparedRun,
  parentSecrets?: Secrets,
): Promise<RunResult> {
  const { gate, onHold, maxRetries, apiKey, idleTimeoutMs, signal } = options;
  const emit = emitterOf(services, options);
  emit?.({ type: "start", runId: run.id });
  for (let waited = false; ; waited = true) {
    const lease: RunLease = {
      runId: run.id,
      holder: randomHex(),
      leaseMs: Math.min(services.leaseMs, LEASE_MS),
      ancestors: run.ancestors,
    };
    // If the run failed in the process that this one waited for, that failure is returned and not retried.
    const record = await takeRun(services.entries, lease, ({ stop, settings }) =>
      waited && stop?.status === "failed" ? undefined : settingsOf(settings, options),
    );
    if (record.lease?.holder === lease.holder) {
      const leased = new LeasedRun(services, lease, record);
      const secrets = parentSecrets ?? new Secrets(services, scopeOf(run));
      const either = AbortSignal.any(signal ? [signal, leased.lost] : [leased.lost]);
      // Each of a turn's parallel reads may listen to it.
      setMaxListeners(0, either);
      try {
        await drive({
          gate,
          services,
          run: leased,
          setup,
          model,
          secrets,
          signal: either,
          emit,
          onHold,
          maxRetries,
          apiKey,
          idleTimeoutMs,
          driveChild: (...child) => driveWhenFree(services, ...child, secrets),
        });
        return resultOf(leased.record);
      } catch (error) {
        if (!leased.lost.aborted) throw error;
      }
    } else if (record.stop?.code === "cancelled") {
      // `cancelRun` cannot see a proposal that was still on its way to the ledger.
      await cancelHeldActions(gate, record, record.principal.id);
      return resultOf(record);
    } else if (record.stop || signal?.aborted) return resultOf(record);
    if (!waited) emit?.({ type: "waiting" });
    await sleep(POLL_MS);
  }
}

function requireRoom(setup: RunSetup, settings: RunSettings): void {
  const lack = lackOfRoom(setup, settings);
  if (lack) throw misuse(lack);
}

/** A resume from the wrong place must not judge the run's calls by looser rules, or refuse them for want of tools. */
function requireSameGate(
  { policy, source, tools, warn, isPlanCall }: GateServices,
  run: RunRecord,
  setup: RunSetup,
): void {
  const refuse = (why: string): CountersignError => misuse(`Run ${run.id} cannot be resumed here: ${why}.`);
  if (setup.hasPolicy && !source.given) throw refuse("it was begun under a policy, and none is loaded");
  if (run.gate !== policy.name) throw refuse(`it belongs to the policy "${run.gate}", and this is "${policy.name}"`);
  for (const [key, value] of Object.entries(setup.overrides ?? {})) {
    const here = (policy.data as JsonObject)[key] ?? null;
    if (canonical(here) !== canonical(value)) throw refuse(`it was begun with the ${key} ${JSON.stringify(value)}`);
  }
  const offered = setup.tools.map(({ name }) => name).filter((name) => !isPlanCall(name, scopeOf(run)));
  const missing = offered.filter((name) => !tools.find(name, scopeOf(run)));
  if (missing.length === 0) return;
  const names = clip(missing.join(", "), 200);
  if (missing.length === offered.length) throw refuse(`the gate has none of its tools (${names})`);
  warn(`Run ${run.id} was begun with tools that the gate no longer has, and calls to them will be denied: ${names}.`);
}

function emitterOf({ warn }: GateServices, { onEvent }: RunOptions): LoopContext["emit"] {
  if (!onEvent) return undefined;
  const report = (error: unknown): void => warn(`A run's onEvent failed: ${messageOf(error)}`);
  return (event) => void (async () => onEvent(event))().catch(report);
}
