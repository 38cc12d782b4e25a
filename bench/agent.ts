// The loop's own time for a step, early and late in a run, and how the ledger grows. The model answers at once, so a
// step is one stored turn, one write through the gate, and its stored result. Nothing is trimmed.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGate, defineTool, type Gate } from "countersign";
import { type Model, runAgent } from "countersign/agent";
import { z } from "zod";
import { median } from "./measure.js";

const ROUNDS = 5;
const [EARLY, LATE] = [10, 1000];
/** A step's time is the median of the steps this near to it. */
const NEAR = 5;

const write = defineTool({
  name: "write",
  input: z.object({ step: z.number() }),
  tier: 2,
  execute: () => "x".repeat(200),
});

/** In milliseconds. Waiting for the disk could hide a growing cost, so processor time is taken too. */
const CLOCKS: Record<string, () => number> = {
  "wall clock": () => performance.now(),
  processor: () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000,
};

/** Gives the time from each request to the next, by each clock. */
async function timeSteps(gate: Gate, steps: number): Promise<number[][]> {
  const askedAt: number[][] = [];
  const model: Model = {
    name: "instant",
    async respond({ step }) {
      askedAt.push(Object.values(CLOCKS).map((read) => read()));
      const calls = [{ tool: "write", args: { step } }];
      return { native: { calls }, text: "", calls, ending: "complete", stopReason: "calls" };
    },
  };
  const result = await runAgent({ gate, model, task: "Write.", maxSteps: steps, contextTokens: 1_000_000 });
  if (result.status !== "step_limit") throw new Error(result.reason);
  return askedAt.slice(1).map((times, index) => times.map((at, clock) => at - askedAt[index][clock]));
}

async function onLedger<T>(store: string, use: (gate: Gate) => Promise<T>): Promise<T> {
  const gate = await createGate({ tools: [write], store });
  return use(gate).finally(() => gate.close());
}

export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const sizeAfter = async (steps: number): Promise<number> => {
    const store = join(folder, `size-${steps}.db`);
    await onLedger(store, (gate) => timeSteps(gate, steps));
    return statSync(store).size;
  };
  // These also warm the process up, so that step 10 is not slow for being early.
  const empty = await sizeAfter(1);
  const growth: Record<string, object> = {};
  for (const steps of [250, 500, 1000]) {
    growth[`${steps} steps`] = { "ledger bytes a step": Math.round(((await sizeAfter(steps)) - empty) / (steps - 1)) };
  }

  const rounds: number[][][] = [];
  while (rounds.length < ROUNDS) {
    rounds.push(await onLedger(join(folder, `round-${rounds.length}.db`), (gate) => timeSteps(gate, LATE + NEAR + 1)));
  }
  const table: Record<string, object> = {};
  for (const [clock, name] of Object.keys(CLOCKS).entries()) {
    const near = (times: number[][], step: number): number =>
      median(times.slice(step - 1 - NEAR, step + NEAR).map((each) => each[clock]));
    const figure = (of: (times: number[][]) => number): number => Number(median(rounds.map(of)).toFixed(2));
    table[name] = {
      [`step ${EARLY}, ms`]: figure((times) => near(times, EARLY)),
      [`step ${LATE}, ms`]: figure((times) => near(times, LATE)),
      ratio: figure((times) => near(times, LATE) / near(times, EARLY)),
    };
  }
  console.table(table);
  console.table(growth);
  rmSync(folder, { recursive: true });
}
