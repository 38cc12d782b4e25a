import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isDone } from "../core/lifecycle.js";
import type { Outcome } from "../core/outcome.js";
import { type GateOptions, inputs, type Proposal } from "../gate/index.js";
import { type LoadedPolicy, loadPolicy } from "../policy/load.js";
import { checkTool, type Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import { callback, parseInput, strictObject } from "../util/problems.js";
import { type Fault, MOMENTS, type Moment, NETWORK_MOMENTS, type NetworkFault } from "./moments.js";
import { withOutage } from "./outage.js";
import { type FaultRelay, Relay } from "./relay.js";
import { type Call, type Observed, runTrial } from "./trial.js";

export interface CrashTestOptions<Args>
  extends Pick<GateOptions, "policy">,
    Pick<Proposal, "principal" | "requestKey"> {
  /** It really runs, many times. Point it at a fake or a sandbox. */
  tool: Tool;
  /** What the model would send. A function is given the run's number, from 1, to make fresh arguments for each. */
  args: Args | ((run: number) => Args | PromiseLike<Args>);
  /** How often the outside world has been changed by a call with these arguments. It must be 0 before each run. */
  countEffects(args: Args): number | PromiseLike<number>;
  /** Called before each run. Use it to empty a fake when `args` is fixed. */
  reset?(): unknown;
  /** The relay that the tool's client connects to. It adds the moments that break real connections. */
  relay?: FaultRelay;
}

/** From the worst to the best. */
const VERDICTS = ["ran_twice", "false_success", "false_failure", "stuck", "not_reached", "once"] as const;
type CrashVerdict = (typeof VERDICTS)[number];

interface MomentReport {
  moment: Moment;
  verdict: CrashVerdict;
  effects: number;
  /** The last status that the agent was given. */
  status: Outcome["status"] | undefined;
  /** What went wrong, if anything did. */
  problem?: string;
}

export interface CrashReport {
  /** At every moment that it reached, the tool took effect once and the agent was told so. */
  ok: boolean;
  /** Like `ok`, but an action may be left `stuck` for a person. */
  safe: boolean;
  moments: MomentReport[];
  /** One line for each moment, to print or to use as an assertion's message. */
  summary: string;
}

const optionsSchema = strictObject({
  tool: z.unknown(),
  args: z.unknown(),
  countEffects: callback,
  reset: callback.optional(),
  relay: z.instanceof(Relay, { error: "must be what faultRelay resolves to" }).optional(),
  policy: inputs.options.shape.policy,
  principal: inputs.proposal.shape.principal,
  requestKey: inputs.proposal.shape.requestKey,
});

let lastWithRelay: Promise<unknown> = Promise.resolve();

/**
 * Crashes a tool at each dangerous moment, recovers, retries, and reports what came of it. The first run has no fault,
 * and throws `invalid_usage` unless it succeeds with one effect.
 */
export async function crashTest<Args extends object>(options: CrashTestOptions<Args>): Promise<CrashReport> {
  parseInput(optionsSchema, options, "crashTest");
  checkTool(options.tool);
  if (!options.relay) return runMoments(options);
  // They take turns: one test's requests can put another's call in doubt, which would hide a double effect.
  const report = lastWithRelay.then(() => runMoments(options));
  lastWithRelay = report.catch(() => {});
  return report;
}

async function runMoments<Args extends object>(options: CrashTestOptions<Args>): Promise<CrashReport> {
  const { tool } = options;
  const loaded = withoutBackoff(await loadPolicy(options.policy));
  const folder = await mkdtemp(join(tmpdir(), "countersign-crash-"));
  const moments: MomentReport[] = [];
  const relay = options.relay as Relay | undefined;
  const nextCalls = callMaker(options);
  const setupFor = (moment: string, calls: Call[]) => ({ loaded, calls, store: join(folder, `${moment}.db`) });
  try {
    for (const [moment, faults] of Object.entries(MOMENTS) as [Moment, readonly Fault[]][]) {
      const calls = await nextCalls(1);
      const run = () => runTrial({ ...setupFor(moment, calls), tool }, faults);
      moments.push(reportOn(moment, moment === "no_crash" ? await checkSetup(run, calls, relay) : await run()));
    }
    for (const [moment, fault] of Object.entries(NETWORK_MOMENTS) as [Moment, NetworkFault][]) {
      if (!relay || (fault.later !== undefined && !relay.isHttp)) continue;
      const calls = await nextCalls(fault.calls ?? 1);
      const outage = withOutage(tool, relay, fault, () => totalEffects(calls));
      const observed = await runTrial({ ...setupFor(moment, calls), tool: outage.tool }, []);
      for (const each of observed) each.reached = outage.wasReached();
      moments.push(reportOn(moment, observed));
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  const problems = moments.filter(({ problem }) => problem !== undefined);
  return {
    ok: problems.length === 0,
    safe: problems.every(({ verdict }) => verdict === "stuck"),
    moments,
    summary: moments.map(summarize).join("\n"),
  };
}

/** Gives a function that resets the world and makes the next calls. It gives fewer if their arguments do not differ. */
function callMaker<Args extends object>(options: CrashTestOptions<Args>): (count: number) => Promise<Call[]> {
  const { tool, principal, requestKey } = options;
  let run = 0;
  return async (count) => {
    await options.reset?.();
    const calls: Call[] = [];
    for (let index = 0; index < count; index++) {
      run += 1;
      const args = typeof options.args === "function" ? await options.args(run) : options.args;
      if (calls.some(({ proposal }) => isDeepStrictEqual(proposal.args, args))) break;
      const countEffects = async (): Promise<number> =>
        parseInput(z.int().nonnegative(), await options.countEffects(args), "crashTest: the result of countEffects");
      const before = await countEffects();
      if (before > 0) {
        throw misuse(
          `countEffects gives ${before} before run ${run} has begun. Give reset, or make args a function that returns ` +
            "fresh arguments, and count only the effects of those.",
        );
      }
      const ownKey = requestKey && index > 0 ? `crash-test-${run}` : requestKey;
      const proposal = { session: `crash-test-${run}`, tool: tool.name, args, principal, requestKey: ownKey };
      calls.push({ proposal, countEffects });
    }
    return calls;
  };
}

async function totalEffects(calls: readonly Call[]): Promise<number> {
  let total = 0;
  for (const { countEffects } of calls) total += await countEffects();
  return total;
}

// The other verdicts would mean nothing if the tool, its arguments, the count or the relay did not work at all.
async function checkSetup(run: () => Promise<Observed[]>, calls: Call[], relay?: Relay): Promise<Observed[]> {
  const before = relay?.received;
  await totalEffects(calls);
  if (relay?.received !== before) {
    throw misuse("countEffects must not go through the relay, which calls it while an answer is held back.");
  }
  const observed = await run();
  for (const { outcome, effects } of observed) {
    if (!isDone(outcome)) throw misuse(`the call must succeed when nothing goes wrong. ${outcome?.message}`);
    if (effects !== 1) throw misuse(`countEffects must give 1 after one call, but gives ${effects}.`);
  }
  if (relay && relay.received === before) {
    throw misuse("the tool sent nothing through the relay. Build its client with relay.url or relay.port.");
  }
  return observed;
}

/** Of several calls, the worst is reported. */
function reportOn(moment: Moment, observed: readonly Observed[]): MomentReport {
  const rank = ({ verdict }: MomentReport): number => VERDICTS.indexOf(verdict);
  // The policy's limits may have no room for so many calls, which is no fault of the tool.
  const admitted = observed.filter(({ outcome, effects }) => outcome?.status !== "denied" || effects > 0);
  return (admitted.length > 0 ? admitted : observed)
    .map((each): MomentReport => ({ moment, ...judge(each), effects: each.effects, status: each.outcome?.status }))
    .reduce((worst, each) => (rank(each) < rank(worst) ? each : worst));
}

function judge({ effects, outcome, misled, reached, warning }: Observed): Pick<MomentReport, "verdict" | "problem"> {
  if (effects > 1) return { verdict: "ran_twice", problem: `It took effect ${effects} times.` };
  if (misled) return { verdict: "false_success", problem: "The agent was told that it was done, and it was not." };
  if (isDone(outcome)) return { verdict: reached ? "once" : "not_reached" };
  if (effects === 1 && outcome?.status !== "unknown") {
    return { verdict: "false_failure", problem: `It took effect, but the agent was told: ${outcome?.message}` };
  }
  const ending = outcome?.status === "unknown" ? "It stays unknown until a person resolves it." : outcome?.message;
  const problem = [ending, warning, !reached && "It never met the whole of this fault."].filter(Boolean).join(" ");
  return { verdict: "stuck", problem };
}

function summarize({ moment, verdict, problem = "" }: MomentReport): string {
  return `${moment.padEnd(21)}${verdict.padEnd(15)}${problem}`.trimEnd();
}

// The pause before a blind attempt is the one wait in recovery that the clock does not govern.
function withoutBackoff(loaded: LoadedPolicy): LoadedPolicy {
  const { policy } = loaded;
  return { ...loaded, policy: { ...policy, recovery: { ...policy.recovery, backoffMs: 0 } } };
}

function misuse(message: string): CountersignError {
  return new CountersignError("invalid_usage", `crashTest: ${message}`);
}
