// These test the simulation itself, so one store is enough.
import { expect, test } from "vitest";
import { ledgerPath } from "../support/gates.js";
import { loadBuild, simulate } from "./simulate.js";

const build = await loadBuild((path) => import(/* @vite-ignore */ `../../src/${path}`));

test("a seed replays line for line, and another seed tells another story", async () => {
  const traceOf = async (seed) => (await simulate(build, await ledgerPath(), seed)).trace;
  for (const seed of [1, 2, 3]) expect(await traceOf(seed)).toEqual(await traceOf(seed));
  expect(await traceOf(4)).not.toEqual(await traceOf(5));
});

test("the seeds reach the states and faults that the guarantees are about", async () => {
  const missing = new Set([
    ...["edited", "reopened", "rejected", "expired", "undone", "paused", "resolved", "reconciled", "duplicate"],
    ...["limit", "rule_error", "key_conflict", "lease_lapsed", "timeout", "not_started", "unknown → running"],
    ...["killed", "frozen", "a commit fails", "a commit's answer is lost", "a read fails", "answer lost", "hung up"],
    ...[
      "granted at once",
      "granted external",
      "granted in order",
      "revoked",
      "grant_ended",
      "out_of_turn",
      "stages done",
    ],
    ...["clock ahead", "clock back", "redated"],
    ...["would have asked", "would have denied", "would have duplicate", "policy_changed"],
    ...["new → approved", "running → accepted", "unknown → accepted", "accepted → executed", "overdue"],
  ]);
  for (let seed = 1; seed <= 100 && missing.size > 0; seed++) {
    for (const kind of (await simulate(build, await ledgerPath(), seed)).seen) missing.delete(kind);
  }
  expect([...missing]).toEqual([]);
});
