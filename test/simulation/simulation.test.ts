import { expect, test } from "vitest";
import { ledgerPath } from "../support/gates.js";
import { loadBuild, simulate } from "./simulate.js";

const SEEDS_PER_TEST = 20;

const build = await loadBuild((path) => import(/* @vite-ignore */ `../../src/${path}`));
const [first, last = first] = (process.env.SIMULATION_SEEDS ?? "1-40").split("-").map(Number);
if (!Number.isInteger(first) || !(last >= first)) throw new Error("SIMULATION_SEEDS must be like 17 or 1-5000.");

const batches = [];
for (let from = first; from <= last; from += SEEDS_PER_TEST)
  batches.push([from, Math.min(from + SEEDS_PER_TEST - 1, last)]);

test.each(batches)("every guarantee holds for the seeds %i to %i", (from, to) => checkSeeds(from, to));

// Every fifth seed has stages and grants, and every seventh has plans.
test.skipIf(process.env.SIMULATION_SEEDS)("plans mixed with stages and grants break no guarantee", () =>
  checkSeeds(70, 280, 35),
);

async function checkSeeds(from, to, step = 1) {
  const failures = [];
  for (let seed = from; seed <= to; seed += step) {
    const { breach, trace } = await simulate(build, await ledgerPath(), seed);
    if (first === last) console.log(trace.join("\n"));
    if (!breach) continue;
    failures.push(
      `Seed ${seed} breaks "${breach.guarantee}": ${breach.what}.`,
      `Replay it, with its trace: SIMULATION_SEEDS=${seed} npx vitest run test/simulation/simulation -t holds`,
    );
  }
  if (failures.length > 0) expect.fail(failures.join("\n"));
}
