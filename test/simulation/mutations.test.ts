import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { ledgerPath, scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";
import { APPROVED, CLOSED, LIMITED, LOGGED, ONCE, ORDERED, STUCK, UNCHECKED } from "./model.js";
import { PLANNED } from "./plan-model.js";
import { loadBuild, simulate } from "./simulate.js";

const MOST_SEEDS = 200;

/** Each replaces one exported function of the build. `real` is the function that it replaces. */
const MUTATIONS = [
  {
    guarantee: UNCHECKED,
    flaw: "a deny rule is skipped",
    target: "core/verdict.js applyRules",
    code: `(...args) => real(...args).filter(({ name }) => name !== "banned")`,
  },
  {
    guarantee: UNCHECKED,
    flaw: "a pause is ignored",
    target: "core/pause.js pauseOver",
    code: "() => undefined",
  },
  {
    guarantee: APPROVED,
    flaw: "one vote makes any quorum",
    target: "core/approvers.js stillNeeded",
    code: "(approvers, votes) => (votes.length > 0 ? [] : real(approvers, votes))",
  },
  {
    guarantee: APPROVED,
    flaw: "a vote counts for a version that the voter never saw",
    target: "core/steps/vote.js requireDigest",
    code: "() => {}",
  },
  {
    guarantee: APPROVED,
    flaw: "a vote with no digest counts for a version that was held again",
    target: "core/steps/vote.js requireDigest",
    code: "(state, ballot) => real({ ...state, reopenings: undefined, code: null }, ballot)",
  },
  {
    guarantee: ONCE,
    flaw: "a repeat runs unasked at tier 3",
    target: "core/same-action.js findPrecedent",
    code: `(...args) => {
      const found = real(...args);
      return found.warning?.detail.includes("already run") ? { kind: "new" } : found;
    }`,
  },
  {
    guarantee: LIMITED,
    flaw: "a held action is claimed under the limit that it was held under",
    target: "core/verdict.js judgeAtClaim",
    code: `(world, rulebook, call) =>
      real(world, world.action.state.status === "approved" ? { ...rulebook, limits: [] } : rulebook, call)`,
  },
  {
    guarantee: ONCE,
    flaw: "not_executed is believed while the request may still arrive",
    target: "core/steps/lapse.js quietTime",
    code: "(action) => action.dueAt ?? 0",
  },
  {
    guarantee: ONCE,
    flaw: "a lost connection counts as a failure",
    target: "core/doubt.js judgeFailure",
    code: `() => ({ status: "failed" })`,
  },
  {
    guarantee: ONCE,
    flaw: "a call is no longer recognised once its schema has changed",
    target: "core/identity.js sentDigest",
    code: "() => undefined",
  },
  {
    guarantee: ONCE,
    flaw: "a person may rule an attempt out while it can still arrive",
    target: "core/steps/ruling.js resolveByHand",
    code: `(ruling) => (world) => {
      const { quietAt = 0 } = world.action.state;
      return real(ruling)(ruling.ending ? world : { ...world, now: Math.max(world.now, quietAt) });
    }`,
  },
  {
    guarantee: LIMITED,
    flaw: "an action in doubt gives back its share of a limit",
    target: "core/charges.js chargeOwed",
    code: `(meter, action, ...rest) => (action.state.status === "unknown" ? undefined : real(meter, action, ...rest))`,
  },
  {
    guarantee: LIMITED,
    flaw: "a limit with by keeps one count for every value",
    target: "core/charges.js groupOf",
    code: `() => real("any")`,
  },
  {
    guarantee: LIMITED,
    flaw: "a period never ends",
    target: "policy/calendar.js calendarFor",
    code: `(...args) => ({ ...real(...args), periodAt: () => "2030-01-01" })`,
  },
  {
    guarantee: LIMITED,
    flaw: "a period forgets the actions that are held",
    target: "core/limits.js applyLimits",
    code: `(world, limits, ...rest) =>
      real(world, limits.map((limit) => (limit.definition.period ? { ...limit, heldMeterKey: "" } : limit)), ...rest)`,
  },
  {
    guarantee: LIMITED,
    flaw: "a window stays where a clock that was ahead has left it",
    target: "core/charges.js isMeterMisdated",
    code: "() => false",
  },
  {
    guarantee: ONCE,
    flaw: "a jump of the clock counts as time that has passed",
    target: "core/steps/lapse.js ruleOutAt",
    code: "(state) => real(state, -Infinity)",
  },
  {
    guarantee: STUCK,
    flaw: "leases and holds stay where a clock that was ahead has left them",
    target: "core/steps/lapse.js isMisdated",
    code: "() => false",
  },
  {
    guarantee: CLOSED,
    flaw: "a rule that errors is skipped",
    target: "core/verdict.js applyRules",
    code: `(...args) => real(...args).filter(({ code }) => code !== "rule_error")`,
  },
  {
    guarantee: CLOSED,
    flaw: "a broken policy falls back to the defaults",
    target: "policy/load.js policyFromData",
    code: "(...args) => { try { return real(...args); } catch { return real({}); } }",
  },
  {
    guarantee: LOGGED,
    flaw: "a rejection leaves no event",
    target: "core/record.js record",
    code: `(world, change, ...rest) => {
      const { value, writes } = real(world, change, ...rest);
      return { value, writes: change.type === "rejected" ? { ...writes, events: [], session: undefined } : writes };
    }`,
  },
  {
    guarantee: STUCK,
    flaw: "a lease never lapses",
    target: "core/steps/lapse.js lapse",
    code: `(world) => (world.action.state.status === "running" ? undefined : real(world))`,
  },
  {
    guarantee: ONCE,
    flaw: "every worker that asks gets the claim",
    target: "core/steps/claim.js claimApproved",
    code: `(claiming) => (world) => {
      const { value, writes } = real(claiming)(world);
      const { status, external } = value.action.state;
      return { value: { ...value, won: value.won || (external && status === "running") }, writes };
    }`,
  },
  {
    guarantee: ONCE,
    flaw: "work that was accepted runs again when reconcile cannot find it",
    target: "core/steps/restart.js mayRunAgain",
    code: "(state) => real(state, true)",
  },
  {
    guarantee: ORDERED,
    flaw: "an action in doubt counts as ended",
    target: "core/order.js firstUnended",
    code: `(state, earlier) => real(state, earlier.map((each) => each.status === "unknown" ? { ...each, status: "failed" } : each))`,
  },
  {
    guarantee: APPROVED,
    flaw: "a grant is used past its end",
    target: "core/grants.js endingOf",
    code: "(granted, rulebook) => real(granted, rulebook, granted.grant.createdAt)",
    everyNthSeed: 5,
  },
  {
    guarantee: LIMITED,
    flaw: "a grant is used past its max",
    target: "core/grants.js passesBound",
    code: "(world, grant, amount) => real(world, { ...grant, max: undefined }, amount)",
    everyNthSeed: 5,
  },
  {
    guarantee: APPROVED,
    flaw: "a person is counted in two stages",
    target: "core/approvers.js tally",
    code: "(approvers, votes) => real(approvers, approvers.some(({ stage }) => stage) ? votes.flatMap((vote) => [vote, vote]) : votes)",
    everyNthSeed: 5,
  },
  {
    guarantee: PLANNED,
    flaw: "a step runs before its plan is approved",
    target: "core/steps/vote.js statusWithVotes",
    code: "(state) => real({ ...state, awaitsPlan: false })",
  },
  {
    guarantee: ORDERED,
    flaw: "a plan's steps run out of order",
    target: "core/order.js firstUnended",
    code: "(action, earlier) => (action.plan ? undefined : real(action, earlier))",
  },
];

let compiled: string;

// The package's own build is bundled, so the source is compiled again with a file for each module.
beforeAll(() => {
  compiled = mkdtempSync(join(tmpdir(), "countersign-"));
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--noCheck", "--declaration", "false"];
  execFileSync(process.execPath, [...tsc, "--outDir", compiled], { cwd: ROOT });
  return () => rmSync(compiled, { recursive: true });
});

/** A copy of the build with the mutation. It lies under `node_modules`, so that Node loads it and Vitest does not. */
function mutatedBuild({ target, code }) {
  const [file, name] = target.split(" ");
  const copy = join(scratch(), "node_modules/countersign");
  cpSync(compiled, join(copy, "dist"), { recursive: true });
  cpSync(join(ROOT, "package.json"), join(copy, "package.json"));
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"), "junction");
  const path = join(copy, "dist", file);
  const parts = readFileSync(path, "utf8").split(`export function ${name}(`);
  if (parts.length !== 2) throw new Error(`dist/${file} no longer exports a function ${name}. Move this mutation.`);
  writeFileSync(path, parts.join(`export const ${name} = ${code};\nfunction real(`));
  return loadBuild((module) => import(/* @vite-ignore */ pathToFileURL(join(copy, "dist", module)).href));
}

async function firstBreach(build, step = 1) {
  for (let seed = step; seed <= MOST_SEEDS * step; seed += step) {
    const { breach } = await simulate(build, await ledgerPath(), seed);
    if (breach) return { ...breach, what: `Seed ${seed}: ${breach.what}` };
  }
  return { what: `${MOST_SEEDS} seeds noticed nothing` };
}

test.each(MUTATIONS)("the simulation names $guarantee when $flaw", async (mutation) => {
  const { guarantee, what } = await firstBreach(await mutatedBuild(mutation), mutation.everyNthSeed);
  expect(guarantee, what).toBe(mutation.guarantee);
});
