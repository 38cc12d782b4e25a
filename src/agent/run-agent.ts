import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { completePrincipal } from "../core/principal.js";
import { type GateServices, servicesOf } from "../gate/index.js";
import type { ToolScope } from "../tools/registry.js";
import { canonical } from "../util/digest.js";
import { SECOND } from "../util/duration.js";
import { CountersignError, gateClosed, messageOf } from "../util/errors.js";
import { randomHex } from "../util/ids.js";
import { type JsonObject, merge } from "../util/json.js";
import { clip } from "../util/text.js";
import { currentCaller, trackCallers } from "../watch/attempt-context.js";
import { refusalOf } from "./input.js";
import { LeasedRun } from "./lease.js";
import { drive } from "./loop.js";
import type { LoopContext } from "./loop-context.js";
import type { Model } from "./model.js";
import { checkOptions } from "./options.js";
import { openModel, providerOf } from "./providers/index.js";
import { isFinal, type RunRecord, type RunSettings, type RunSetup } from "./run.js";
import { createRun, newRunId, type RunLease, readRun, takeRun } from "./run-store.js";
import { ContextWindow } from "./run-window.js";
import { cancelHeldActions, resultOf } from "./runs.js";
import { hasSecrets, Secrets } from "./secrets.js";
import type { ResumeOptions, RunOptions, RunResult, StartOptions } from "./types.js";

/** The longest that a resume waits for a process that was killed. Fencing makes a short lease safe. */
const LEASE_MS = 3 * SECOND;
const POLL_MS = 50;

trackCallers();

interface Prepared {
  run: RunRecord;
  setup: RunSetup;
  model: Model;
}

/** Starts a run, or resumes one, and takes it on until it is done, paused, at its limit or failed. */
export async function runAgent(options: RunOptions): Promise<RunResult> {
  checkOptions(options);
  const services = servicesOf(options.gate);
  if (services.isClosing) throw gateClosed();
  const prepared = await (options.resume === undefined ? start(services, options) : reopen(services, options));
  return "setup" in prepared ? driveWhenFree(services, options, prepared) : resultOf(prepared);
}

async function start(services: GateServices, options: StartOptions): Promise<Prepared | RunRecord> {
  const { entries, policy, source } = services;
  const now = services.now();
  const id = newRunId(now);
  // A run that a tool starts must meet the facts, limits and duplicates of that tool's own session.
  const parent = currentCaller();
  const { gate, system, params, session = parent?.session ?? id } = options;
  const settings = settingsOf({ model: "", maxSteps: 20, contextTokens: 100_000 }, options);
  const principal = completePrincipal(options.principal ?? parent?.principal);
  const run: RunRecord = {
    version: 1,
    id,
    gate: policy.name,
    principal,
    session,
    settings,
    steps: 0,
    tokens: 0,
    createdAt: now,
    updatedAt: now,
  };

  const task = options.task.replace(/^\ufeff/, "");
  const reason = await refusalOf(task, options.input);
  if (reason !== undefined) {
    run.stop = { status: "failed", code: "input_refused", reason };
    await createRun(entries, run);
    return run;
  }

  const tools = gate.declarations("openai", scopeOf(run)).map((tool) => tool.function);
  const overrides = source.overrides as JsonObject | undefined;
  const setup = { system: system || undefined, task, tools, params, hasPolicy: source.given, overrides };
  requireRoom(setup, settings);
  const model = await modelOf(settings, options);
  if (!hasSecrets(services, scopeOf(run))) run.title = clip(task.trim(), 80);
  await createRun(entries, run, setup);
  return { run, setup, model };
}

async function reopen(services: GateServices, options: ResumeOptions): Promise<Prepared | RunRecord> {
  const { run, setup } = await readRun(services.entries, options.resume);
  if (run.erased) throw unusable(`Run ${run.id} was pruned, so it cannot be resumed.`);
  if (isFinal(run) || !setup) return run;
  requireSameGate(services, run, setup);
  const settings = settingsOf(run.settings, options);
  if (providerOf(settings.model) !== providerOf(run.settings.model)) {
    throw unusable(`Run ${run.id} was begun with ${run.settings.model}, whose turns ${settings.model} cannot read.`);
  }
  requireRoom(setup, settings);
  return { run, setup, model: await modelOf(settings, options) };
}

/** Drives the run whenever it is free, until it has stopped here or in the process that had it. */
async function driveWhenFree(
  services: GateServices,
  options: RunOptions,
  { run, setup, model }: Prepared,
): Promise<RunResult> {
  const { gate, onHold, maxRetries, signal } = options;
  const emit = emitterOf(services, options);
  emit?.({ type: "start", runId: run.id });
  for (let waited = false; ; waited = true) {
    const lease: RunLease = { runId: run.id, holder: randomHex(), leaseMs: Math.min(services.leaseMs, LEASE_MS) };
    // If the run failed in the process that this one waited for, that failure is returned and not retried.
    const record = await takeRun(services.entries, lease, ({ stop, settings }) =>
      waited && stop?.status === "failed" ? undefined : settingsOf(settings, options),
    );
    if (record.lease?.holder === lease.holder) {
      const leased = new LeasedRun(services, lease, record);
      const secrets = new Secrets(services, scopeOf(run));
      const either = AbortSignal.any(signal ? [signal, leased.lost] : [leased.lost]);
      // Each of a turn's parallel reads may listen to it.
      setMaxListeners(0, either);
      try {
        await drive({ gate, services, run: leased, setup, model, secrets, signal: either, emit, onHold, maxRetries });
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

function settingsOf(earlier: RunSettings, options: RunOptions): RunSettings {
  const { model, baseUrl, maxSteps, contextTokens, tokenBudget, maxOutputTokens } = options;
  const name = typeof model === "object" ? model.name : model;
  return merge(earlier, { model: name, baseUrl, maxSteps, contextTokens, tokenBudget, maxOutputTokens });
}

async function modelOf(
  { model: name, baseUrl }: RunSettings,
  { model, apiKey, idleTimeoutMs }: RunOptions,
): Promise<Model> {
  return typeof model === "object" ? model : openModel(name, { baseUrl, apiKey, idleTimeoutMs });
}

function scopeOf({ principal, session }: RunRecord): ToolScope {
  return { tenant: principal.tenant, session };
}

function requireRoom(setup: RunSetup, settings: RunSettings): void {
  const { tokens } = new ContextWindow(setup, settings);
  if (tokens < settings.contextTokens) return;
  throw unusable(
    `The system prompt, task and tools alone take about ${tokens} tokens, so a context of ${settings.contextTokens} is too small.`,
  );
}

/** A resume from the wrong place must not judge the run's calls by looser rules, or refuse them for want of tools. */
function requireSameGate({ policy, source, tools, warn }: GateServices, run: RunRecord, setup: RunSetup): void {
  const refuse = (why: string): CountersignError => unusable(`Run ${run.id} cannot be resumed here: ${why}.`);
  if (setup.hasPolicy && !source.given) throw refuse("it was begun under a policy, and none is loaded");
  if (run.gate !== policy.name) throw refuse(`it belongs to the policy "${run.gate}", and this is "${policy.name}"`);
  for (const [key, value] of Object.entries(setup.overrides ?? {})) {
    const here = (policy.data as JsonObject)[key] ?? null;
    if (canonical(here) !== canonical(value)) throw refuse(`it was begun with the ${key} ${JSON.stringify(value)}`);
  }
  const missing = setup.tools.map(({ name }) => name).filter((name) => !tools.find(name, scopeOf(run)));
  if (missing.length === 0) return;
  const names = clip(missing.join(", "), 200);
  if (missing.length === setup.tools.length) throw refuse(`the gate has none of its tools (${names})`);
  warn(`Run ${run.id} was begun with tools that the gate no longer has, and calls to them will be denied: ${names}.`);
}

function emitterOf({ warn }: GateServices, { onEvent }: RunOptions): LoopContext["emit"] {
  if (!onEvent) return undefined;
  const report = (error: unknown): void => warn(`A run's onEvent failed: ${messageOf(error)}`);
  return (event) => void (async () => onEvent(event))().catch(report);
}

function unusable(message: string): CountersignError {
  return new CountersignError("invalid_usage", message);
}
