import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { record } from "../../src/core/record.js";
import { Jobs } from "../../src/gate/maintain/jobs.js";
import { Pool } from "../../src/util/pool.js";
import { deferred } from "../support/time.js";

test("a transition that the table lacks is never recorded", () => {
  const state = { id: "act_1", tenant: "t", session: "s", status: "executed" };
  const world = { action: { state, content: { salt: "" }, charges: [] }, meters: [], now: 0 };
  expect(() => record(world, { type: "started", state: { status: "running" } })).toThrow("from executed to running");
});

test("all who ask for a job during one round share the next, even if that round fails", async () => {
  const rounds = [];
  const jobs = new Jobs(() => {});
  jobs.add("sweep", () => rounds[rounds.push(deferred()) - 1].promise);
  const first = jobs.run("sweep");
  await nextTurn();
  const later = [jobs.run("sweep"), jobs.run("sweep")];
  rounds[0].reject(new Error("The ledger is away."));
  await expect(first).rejects.toThrow("away");
  await nextTurn();
  rounds[1].resolve();
  await Promise.all(later);
  expect(rounds).toHaveLength(2);
});

test("a pool keeps its bounds, runs every job, and starts each lane's in order", async () => {
  const KIB = 1024;
  const job = fc.record({ lane: fc.constantFrom("a", "b", "c"), size: fc.constantFrom(0, 20, 40, 90, 300) });
  const property = fc.asyncProperty(fc.array(job, { maxLength: 30 }), fc.scheduler(), async (given, scheduler) => {
    const pool = new Pool({ jobs: 5, jobsPerLane: 3, bytes: 200 * KIB });
    const running = new Set();
    const started = [];
    const fits = (jobs, count, size) => {
      const large = jobs.filter((each) => each.size > 0);
      return jobs.length <= count && (large.length <= 1 || large.reduce((sum, each) => sum + each.size, 0) <= size);
    };
    const runs = given.map((each, index) =>
      pool.run(each.lane, each.size * KIB, async () => {
        running.add(each);
        started.push(index);
        const inLane = [...running].filter(({ lane }) => lane === each.lane);
        expect([fits([...running], 5, 200), fits(inLane, 3, 100)]).toEqual([true, true]);
        await scheduler.schedule(Promise.resolve());
        running.delete(each);
      }),
    );
    await scheduler.waitFor(Promise.all(runs));
    const byLane = (indexes) => indexes.toSorted((left, right) => given[left].lane.localeCompare(given[right].lane));
    expect(byLane(started)).toEqual(byLane([...given.keys()]));
  });
  await fc.assert(property, { seed: 13, numRuns: 50 });
});
