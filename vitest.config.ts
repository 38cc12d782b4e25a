import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Timeouts only stop a hang. Speed is measured in bench/.
const patience = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 60_000 } } };

/** The folders whose tests run on both stores. A file named *.sqlite.test.ts is SQLite's alone. */
const ON_BOTH = "gate,released,recovery,audit,scenarios,simulation,soak,server,store";

/** Each has a command of its own, `npm run test:NAME`, so that `npm test` stays under five minutes on two cores. */
const SLOW_SUITES = {
  cli: ["test/{cli,replay,learn}/**/*.test.ts", "test/*/command.test.ts", "test/check/tools.test.ts"],
  mcp: ["test/{mcp,conformance,transparency}/**/*.test.ts", "test/{server/mcp,adapters/mcp-clients}.test.ts"],
  docs: ["test/{docs,examples}/**/*.test.ts", "test/server/manual.test.ts", "test/adapters/programs.test.ts"],
  bundles: ["test/bundles/*.test.ts"],
  inbox: ["test/inbox/**/*.test.ts"],
  simulation: ["test/simulation/**/*.test.ts"],
  soak: ["test/soak/**/*.test.ts", "test/{agent/kill,adapters/scenarios,testing/relay,testing/crash-test}.test.ts"],
};

// `--mode NAME` narrows the project `unit` to one slow suite, and `--mode quick` to all the rest.
export default defineConfig(({ mode }) => ({
  test: {
    // The tests mostly wait for processes and disks, so there is one more worker than there are cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          name: "unit",
          include: SLOW_SUITES[mode] ?? ["test/**/*.test.ts"],
          exclude: [
            "test/package/**",
            "test/postgres/**",
            "test/soak/cluster/**",
            ...(mode === "quick" ? Object.values(SLOW_SUITES).flat() : []),
          ],
          ...patience,
        },
      },
      {
        test: {
          name: "postgres",
          include: [
            `test/{postgres,${ON_BOTH}}/**/*.test.ts`,
            "test/policy/{facts,budget}.test.ts",
            "test/replay/ledger.test.ts",
            "test/agent/{loop,kill}.test.ts",
          ],
          // Mutations test the simulation itself, which is the same on any store.
          exclude: ["**/*sqlite.test.ts", "test/simulation/mutations.test.ts"],
          globalSetup: "test/postgres/global-setup.ts",
          setupFiles: "test/postgres/setup.ts",
          env: { SIMULATION_SEEDS: process.env.SIMULATION_SEEDS ?? "1-7" },
          ...patience,
        },
      },
      { test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 900_000, hookTimeout: 900_000 } },
    ],
  },
}));
