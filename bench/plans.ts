// A plan of 100 held steps, beside the same 100 calls proposed one by one.
import { join } from "node:path";
import { createGate, defineTool, type PolicyData } from "countersign";
import { z } from "zod";
import { freshLedger, POSTGRES_BIN, startPostgres } from "../test/support/postgres.js";
import { inScratchFolder, median, spread } from "./measure.js";

const STEPS = 100;
const ROUNDS = 15;
const WARM_UP_ROUNDS = 5;

const refund = defineTool({
  name: "refund",
  input: z.object({ orderId: z.string(), amount: z.number() }),
  tier: 3,
  key: ({ orderId }) => orderId,
  preview: ({ orderId, amount }) => ({ summary: `Refund ${amount} on ${orderId}` }),
  execute: () => ({ ok: true }),
});

const policy: PolicyData = {
  rules: [{ name: "too-large", tool: "refund", when: "args.amount > 1000", then: "deny" }],
  limits: [{ name: "daily", tool: "refund", sum: "args.amount", max: 1e12, per: "tenant", window: "24h" }],
};

let sessions = 0;

/** Milliseconds on the clock, and on this process's processor. `propose` gives the statuses that it got. */
async function time(propose: (session: string, steps: Step[]) => Promise<{ status: string }[]>): Promise<number[]> {
  const session = `s${sessions++}`;
  const steps = Array.from({ length: STEPS }, (_, n) => ({
    tool: "refund",
    args: { orderId: `${session}-${n}`, amount: 12.5 },
  }));
  const [start, usage] = [performance.now(), process.cpuUsage()];
  const outcomes = await propose(session, steps);
  const [elapsed, { user, system }] = [performance.now() - start, process.cpuUsage(usage)];
  if (outcomes.filter(({ status }) => status === "pending").length !== STEPS) throw new Error("A step was not held.");
  return [elapsed, (user + system) / 1000];
}

type Step = { tool: string; args: object };

async function measure(name: string, store: string): Promise<void> {
  const gate = await createGate({ tools: [refund], policy, store });
  const asPlan = async (session: string, steps: Step[]) => (await gate.proposePlan({ session, steps })).steps;
  const oneByOne = async (session: string, steps: Step[]) => {
    const outcomes = [];
    for (const step of steps) outcomes.push(await gate.propose({ session, ...step }));
    return outcomes;
  };
  const all: { plan: number[]; singles: number[] }[] = [];
  while (all.length < WARM_UP_ROUNDS + ROUNDS) all.push({ plan: await time(asPlan), singles: await time(oneByOne) });
  await gate.close();

  const rounds = all.slice(WARM_UP_ROUNDS);
  const row = (measure: number) => ({
    "a plan, ms": Math.round(median(rounds.map(({ plan }) => plan[measure]))),
    [`${STEPS} calls, ms`]: Math.round(median(rounds.map(({ singles }) => singles[measure]))),
    "plan ÷ calls": spread(rounds.map(({ plan, singles }) => plan[measure] / singles[measure])),
  });
  console.log(`${name}. Medians of ${ROUNDS} rounds.`);
  console.table({ elapsed: row(0), processor: row(1) });
}

export async function run(): Promise<void> {
  await inScratchFolder((folder) => measure("SQLite", join(folder, "gate.db")));
  if (!POSTGRES_BIN) return console.log("Skipped PostgreSQL: its server is not installed.");
  const server = await startPostgres();
  await measure("PostgreSQL", freshLedger(server.url)).finally(() => server.remove());
}
