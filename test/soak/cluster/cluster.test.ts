import { expect, test } from "vitest";
import { scratch } from "../../support/gates.js";
import { clusterBreachesIn, soakCluster } from "./cluster.js";

const breached = (evidence) =>
  Object.keys(clusterBreachesIn(evidence)).filter((name) => clusterBreachesIn(evidence)[name].length > 0);

test("three servers break no promise while they are killed and PostgreSQL restarts and fails over", {
  timeout: 900_000,
}, async () => {
  const evidence = await soakCluster({ folder: scratch(), kills: 3, seed: 1, skipWait: true });
  expect(Object.values(clusterBreachesIn(evidence)).flat()).toEqual([]);
  expect(evidence.restarts).toEqual({ immediate: 1, failover: 1, fast: 1 });
  expect(Math.min(evidence.effects.length, evidence.budget.used, ...Object.values(evidence.elsewhere))).toBeGreaterThan(
    0,
  );

  expect(breached({ ...evidence, budget: { max: 0, used: -1 } })).toEqual(["limits passed", "counters that are off"]);
});
