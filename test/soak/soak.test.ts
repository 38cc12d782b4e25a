import { expect, test } from "vitest";
import { ledgerPath, scratch } from "../support/gates.js";
import { breachesIn } from "./checks.js";
import { soak } from "./soak.js";

const breached = (evidence) => Object.entries(breachesIn(evidence)).filter(([, found]) => found.length > 0);
const run = (options) => soak({ folder: scratch(), store: ledgerPath(), seed: 1, ...options });

test("a short soak breaks no promise", { timeout: 600_000 }, async () => {
  const evidence = await run({ kills: 15 });
  expect(breached(evidence)).toEqual([]);
  expect(evidence.kills.all).toBe(15);
  expect(Math.min(evidence.kills.midAction, evidence.lapses, evidence.effects.length)).toBeGreaterThan(0);
  expect(Math.min(...Object.values(evidence.elsewhere)), JSON.stringify(evidence.elsewhere)).toBeGreaterThan(0);
  const { refusedRetries, orphanedTransfers, ruledOut } = evidence.bank;
  expect(Math.min(refusedRetries, orphanedTransfers, ruledOut), JSON.stringify(evidence.bank)).toBeGreaterThan(0);
});

test("it catches a tool whose reconcile denies its payments", { timeout: 600_000 }, async () => {
  const { "double effects": doubled } = breachesIn(await run({ kills: 6, wrongReconcile: true }));
  expect(doubled.join()).toContain("refund");
});

const effect = { tool: "wire", item: "s0-1", amount: 20, session: "s0", id: "a" };
const action = { id: "a", tool: "wire", status: "executed", votes: [{ by: "approver" }] };
const CLEAN = {
  effects: [effect],
  answers: [{ id: "a", status: "executed" }],
  actions: [action],
  verification: { problems: [] },
  faults: [],
};
const many = (count, fields) => {
  const ids = Array.from({ length: count }, (_, n) => `a${n || ""}`);
  return {
    effects: ids.map((id) => ({ ...effect, id, item: id, ...fields })),
    actions: ids.map((id) => ({ ...action, id })),
  };
};

test.each([
  [undefined, {}],
  ["double effects", { effects: [effect, effect] }],
  ["acknowledged actions lost", { answers: [{ id: "b", status: "pending" }] }],
  ["acknowledged actions lost", { actions: [{ ...action, status: "unknown" }] }],
  [undefined, many(4)],
  ["limits passed", many(5)],
  ["limits passed", many(2, { tool: "refund", amount: 61 })],
  ["effects without approval", { actions: [{ ...action, votes: [] }] }],
  ["statuses that the effects contradict", { effects: [] }],
  ["statuses that the effects contradict", { answers: [], actions: [{ ...action, status: "failed" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "running" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "unknown", tool: "refund" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "unknown", tool: "transfer" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "accepted", tool: "remit" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "unknown", tool: "remit", code: "overdue" }] }],
  ["actions left stuck", { actions: [action, { id: "b", status: "approved" }] }],
  [undefined, { actions: [action, { id: "b", status: "approved", external: true }] }],
  ["problems in the log", { verification: { problems: [{ message: "broken" }] } }],
  ["workers that ended by themselves", { faults: ["crashed"] }],
])("doctored evidence %# shows %s", (name, change) => {
  expect(breached({ ...CLEAN, ...change })).toEqual(name ? [[name, [expect.any(String)]]] : []);
});
